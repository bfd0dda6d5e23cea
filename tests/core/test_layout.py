"""Who may import what, and what a command loads."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import qwenctl as package
from qwenctl.cli.options import parse_duration

ROOT = Path(package.__file__).parent
MAY_USE = {
    "cli": {"flows", "client", "transcript", "config"},
    "flows": {"client", "transcript", "config"},
    "client": set(),
    "transcript": set(),
    "config": set(),
}
ONLY_IN = {
    "typer": "cli/",
    "rich": "cli/",
    "requests": "client/connection.py",
    "urllib3": "client/connection.py",
}
NOT_IN_TRANSCRIPT = {"os", "sys", "time", "socket", "subprocess", "pathlib", "threading"}
POSIX_ONLY = {"fcntl", "termios", "pty", "pwd", "grp", "resource", "tty"}
HEAVY = {"rich", "pydantic", "keyring", "jsonschema", "markdown_it", "pygments", "tomllib", "tomli_w"}


def imported_by(nodes):
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_run_one_way():
    wrong = []
    for path in ROOT.rglob("*.py"):
        name, tree = path.relative_to(ROOT).as_posix(), ast.parse(path.read_text())
        layer = name.split("/")[0]
        for module in imported_by(ast.walk(tree)):
            top, _, rest = module.partition(".")
            used = rest.split(".")[0] if top == "qwenctl" else None
            if (
                (layer in MAY_USE and used in MAY_USE.keys() - MAY_USE[layer] - {layer})
                or not name.startswith(ONLY_IN.get(top, ""))
                or (layer == "transcript" and top in NOT_IN_TRANSCRIPT)
            ):
                wrong.append((name, module))
        wrong += [(name, module) for module in imported_by(tree.body) if module.split(".")[0] in POSIX_ONLY]
        if layer != "cli" and any(
            isinstance(node, ast.Name) and node.id == "print" for node in ast.walk(tree)
        ):
            wrong.append((name, "print"))
    assert wrong == []


def loaded(ran):
    return set(re.findall(r"^import time:.*\| +(\S+)$", ran.ok().err, re.MULTILINE))


@pytest.mark.parametrize(
    ("args", "needed", "unneeded"),
    [
        (["--help"], "typer", {"requests"}),
        (["render"], "qwenctl.transcript.normalize", {"requests", "sseclient"}),
        (
            ["prompt", "hi", "--approve", "none", "--timeout", "1m"],
            "sseclient",
            {"qwenctl.transcript.normalize"},
        ),
        (["batch", "-j", "4"], "qwenctl.flows.batch", {"qwenctl.transcript.normalize"}),
        (
            ["session", "list", "--json", "--limit", "5"],
            "requests",
            {"qwenctl.flows.turn", "qwenctl.transcript.normalize"},
        ),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_command_loads_only_what_it_uses(qwenctl, args, needed, unneeded):
    is_batch = args[0] == "batch"
    modules = loaded(qwenctl(*args, input="hi" if is_batch else None, env={"PYTHONPROFILEIMPORTTIME": "1"}))
    assert needed in modules
    assert modules & (HEAVY | POSIX_ONLY - {"fcntl", "pwd", "grp"} | unneeded) == set()


def test_the_library_loads_no_command_line():
    code = "import sys, qwenctl; [getattr(qwenctl, name) for name in qwenctl.__all__]; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "requests" in modules
    assert {"typer", "rich", "qwenctl.cli"}.isdisjoint(modules)


def test_global_options_go_anywhere_and_the_last_wins(qwenctl, daemon):
    bare = {"QWEN_DAEMON_URL": None}
    dead, alive = ["--url", qwenctl.dead_url], ["--url", daemon.url]
    assert isinstance(qwenctl(*dead, "session", "--json", *dead, "list", *alive, env=bare).ok().json, list)
    assert qwenctl(*alive, "session", *dead, "list", env=bare).code == 3
    assert qwenctl("prompt", "--", "--json").ok().out == "ok\n"


@pytest.mark.parametrize("number", ["0", "-1", "51", "2.5", "9" * 5000, "²"], ids=lambda text: text[:4])
def test_a_number_that_an_option_does_not_take_is_bad_usage(qwenctl_for, number):
    ran = qwenctl_for()("session", "search", "word", "--limit", number)
    assert (ran.code, "--limit" in ran.err) == (2, True), ran.err


def test_bad_usage_is_exit_2_and_json_on_request(qwenctl_for):
    ran = qwenctl_for()("promt", "--json")
    assert (ran.code, ran.json["error"]["code"], "Did you mean 'prompt'?" in ran.err) == (
        2,
        "bad_usage",
        True,
    )
    assert "Choose from: " in qwenctl_for()("session").err


@pytest.mark.parametrize(
    ("text", "seconds"), [("90", 90), ("1.5S", 1.5), ("10m", 600), ("1h30m", 5400), ("0", 0)]
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


def test_a_signal_that_lands_in_a_finalizer_is_not_lost():
    program = """
import io, signal, time
from qwenctl.__main__ import main
from qwenctl.cli import tree

class Response(io.IOBase):
    def close(self):
        signal.raise_signal(signal.SIGTERM)

def dispatch(app, args):
    Response()
    time.sleep(20)
    return 0

tree.dispatch = dispatch
main()
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 143
