"""The examples in the README and the manual really run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import qwenctl as package
from tests.rig.command import QWENCTL
from tests.rig.identity import GRANTED, Identity
from tests.rig.mcp_server import McpServer
from tests.rig.model import shell, text_of

ROOT = Path(__file__).parents[2]


def examples(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    assert found
    return found


def sensible(body):
    asked = text_of(body["messages"][-1])
    if "one JSON value" in asked:
        return '{"verdict": "pass", "reason": "It is fine."}'
    return shell("rm -r build") if "Delete the build folder" in asked else "A sensible answer."


@pytest.fixture(scope="module")
def identity():
    with Identity(GRANTED) as identity:
        yield identity


@pytest.fixture(scope="module")
def project(start_module_daemon, identity, tmp_path_factory):
    """A daemon on a repository with two commits and an edit."""
    server = McpServer(tmp_path_factory.mktemp("mcp")).config
    daemon = start_module_daemon(
        settings={"mcpServers": {"github": server}}, env={"RIG_IDENTITY_URL": identity.url}
    )
    steps = """
        git init -q . && git config user.name Test && git config user.email test@example.com
        echo '# A project' > README.md && git add . && git commit -qm First && git tag base
        echo 'print(1)' > main.py && git add . && git commit -qm Second && echo 'print(2)' >> main.py
    """
    subprocess.run(["sh", "-ec", steps], cwd=daemon.workspace, env=daemon.env, check=True)
    return daemon


@pytest.fixture
def run(qwenctl_for, project, model, monkeypatch, tmp_path):
    monkeypatch.setattr(model, "unscripted", sensible)
    env = qwenctl_for(project).env
    env |= {"PATH": f"{Path(QWENCTL).parent}:{env['PATH']}", "BASE": "base"}

    def run(*command):
        ran = subprocess.run(
            command, cwd=project.workspace, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert ran.returncode == 0, (command, ran.stderr)
        return ran.stdout

    yield run
    assert project.is_left_clean()


def test_the_ci_recipes(run, project):
    github, gitlab = map(yaml.safe_load, examples("docs/scripting.md", "yaml"))
    steps = [step["run"] for step in github["jobs"]["review"]["steps"][2:]]
    steps += [line for job in gitlab.values() for line in job.get("script", [])]
    assert len(steps) == 6
    for step in steps:
        run("bash", "-eo", "pipefail", "-c", step)
    wanted = {
        "review.json": "pass",
        "notes.md": "sensible",
        "conversation.html": "release notes",
        "bugs.jsonl": '"status":"completed"',
    }
    assert all(text in (project.workspace / name).read_text() for name, text in wanted.items())
    assert (project.workspace / "audit.jsonl").read_text().count('"status":"completed"') == 3


def test_the_readme(run, project):
    (project.workspace / "verdict.json").write_text('{"required": ["verdict"]}')
    (project.workspace / "prompts.txt").write_text("One\nTwo\n")
    _install, first_run, _make, one_liners = examples("README.md", "sh")
    assert "A sensible answer." in run("bash", "-eo", "pipefail", "-c", first_run)
    without_jq = "command -v jq > /dev/null || jq() { cat; }\n"  # a fresh machine need not have it
    assert '"verdict": "pass"' in run("bash", "-eo", "pipefail", "-c", without_jq + one_liners)
    assert "Fix the failing test" in (project.workspace / "fix.html").read_text()


def test_the_python_page(run, identity):
    prompting, following, logging_in, routes = examples("docs/python.md", "python")
    assert re.fullmatch(
        r"A sensible answer.\npass\n.*permission.request\n.*Not allowed: rm -r build\n",
        run(sys.executable, "-c", prompting),
        re.DOTALL,
    )
    assert run(sys.executable, "-c", following).startswith("completed\n['user', 'assistant']\n")
    assert run(sys.executable, "-c", logging_in).endswith("authorized\n")
    assert run(sys.executable, "-c", routes).endswith(" sessions\n12 bytes\n")


def test_the_public_names():
    assert package.__all__ == [
        "Connection",
        "QwenctlError",
        "Session",
        "connect",
        "log_in",
        "normalize",
        "open_session",
        "reduce",
        "render",
    ]
    assert all(callable(getattr(package, name)) for name in package.__all__)


def test_the_readme_lists_every_page_and_no_link_is_dead():
    assert all(f"(docs/{page.name})" in (ROOT / "README.md").read_text() for page in ROOT.glob("docs/*.md"))
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
        assert [target for target in targets if not (page.parent / target).exists()] == [], page


def test_the_demo():
    env = {name: value for name, value in os.environ.items() if not name.startswith("OPENAI_")}
    ran = subprocess.run(
        [sys.executable, "-m", "tests.rig.demo"], cwd=ROOT, env=env, capture_output=True, text=True
    )
    assert (ran.returncode, "Using a scripted model" in ran.stderr, "✓ ReadFile" in ran.stderr) == (
        0,
        True,
        True,
    )
    assert ran.stdout.endswith("- Handle empty input\n- Document the exit codes\n")
