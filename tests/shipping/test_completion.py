"""The bash script in a real bash, and the look-up of names that all four scripts share."""

import os
import shlex
import socket
import subprocess
from pathlib import Path

import pytest

from qwenctl.cli.reference.shells import SHELLS
from qwenctl.flows import session_control
from tests.rig.command import QWENCTL, Qwenctl

COMPLETIONS = Path(__file__).parents[2] / "completions"
TITLES = ['fix: the "big" bug', "it's $(touch ran) `touch ran` *!", "glob [a]* \\n back\\", "héllo a=b"]
# Calls the script as readline would.
TAB = r"""source "$0"; COMP_LINE=$1 COMP_POINT=${#1}; _qwenctl; printf '%s\n' "${COMPREPLY[@]}" """


def bash(user, *args, **env):
    """Here `qwenctl` notes that it was started, and is patient enough for a loaded machine."""
    wrapper = user.home / "bin/qwenctl"
    wrapper.parent.mkdir(exist_ok=True)
    wrapper.write_text(f'#!/bin/sh\n: > ~/started\nexec {shlex.quote(QWENCTL)} --timeout 60 "$@"\n')
    wrapper.chmod(0o755)
    env = {**user.env, "PATH": f"{wrapper.parent}{os.pathsep}{user.env['PATH']}", **env}
    env = {name: value for name, value in env.items() if value is not None}
    ran = subprocess.run(["bash", "-c", *args], env=env, cwd=user.cwd, capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")
    return ran.stdout


def offers(user, line, **env):
    replies = bash(user, TAB, COMPLETIONS / "qwenctl.bash", line, **env)
    return sorted(filter(None, replies.splitlines()))


def names(user, request, *options, **env):
    return user("completion", "bash", "--names", request, "--timeout", "60", *options, env=env)


@pytest.fixture(scope="module")
def busy_daemon(start_module_daemon):
    servers = {"git hub": {"command": "true"}, "docs": {"command": "true"}}
    return start_module_daemon(workspaces=("project", "second"), settings={"mcpServers": servers})


@pytest.fixture(scope="module")
def owner(busy_daemon, tmp_path_factory):
    owner = Qwenctl(tmp_path_factory.mktemp("owner"), busy_daemon)
    for title in [*TITLES, "twin", "twin", "stored"]:
        session_control.create(busy_daemon.connect(), title)
    owner("session", "archive", "stored").ok()
    session_control.create(busy_daemon.connect(workspace=str(busy_daemon.workspaces[1])), "elsewhere")
    yield owner
    owner.kill_leftovers()


@pytest.mark.parametrize("shell", SHELLS)
def test_the_command_prints_the_shipped_script(qwenctl_for, shell):
    shipped = (COMPLETIONS / SHELLS[shell].file_name).read_text("utf-8")
    assert qwenctl_for()("completion", shell).ok().out == shipped, "run `make generate`"


def test_commands_flags_choices_and_paths_need_no_python(qwenctl_for):
    user = qwenctl_for()
    (user.home / "sub dir").mkdir()
    (user.home / "sub dir/x.json").touch()
    (user.home / "summary.txt").touch()
    expected = {
        "qwenctl sess": ["session"],
        "qwenctl --timeout 5 -v session --color=never ren": ["rename"],
        "qwenctl --token session auth token ": ["clear", "set"],
        "qwenctl --vers": ["--version"],
        "qwenctl prompt --ver": ["--verbose"],
        "qwenctl prompt 'a b' --appr": ["--approve"],
        "qwenctl prompt --approve a": ["all", "ask"],
        "qwenctl prompt --mode=y": ["yolo"],
        "qwenctl session list --color al": ["always"],
        "qwenctl session mode --url http://a:1 'two words' pl": ["plan"],
        "qwenctl completion ": sorted(SHELLS),
        "qwenctl completion --na": [],
        "qwenctl prompt su": [],
        "qwenctl prompt --model su": [],
        "qwenctl prompt -- --appr": [],
        "qwenctl prompt -nf su": ["sub\\ dir/", "summary.txt"],
        "qwenctl prompt --schema=sub\\ dir/": ["sub\\ dir/x.json"],
        "qwenctl file put 'sub dir/": ["sub dir/x.json"],
        "qwenctl file put ~/sum": ["~/summary.txt"],
        "qwenctl file put summary.txt su": [],
        "qwenctl session list > sum": ["summary.txt"],
        "qwenctl -w su": ["sub\\ dir/", "sub\\ dir/."],
    }
    assert {line: offers(user, line) for line in expected} == expected
    assert not (user.home / "started").exists()


@pytest.mark.parametrize("quote", ["", "'", '"'])
def test_titles_stay_text(owner, quote):
    replies = offers(owner, f"qwenctl session show {quote}")
    # Readline closes the quote, unless the reply has.
    words = [quote + reply + ("" if reply.endswith(quote) else quote) for reply in replies]
    received = bash(owner, f"printf '%s\\n' {' '.join(words)}").splitlines()
    twins = [
        row["sessionId"] for row in owner("session", "list", "--json").json if row["displayName"] == "twin"
    ]
    assert sorted(received) == sorted(["last", *TITLES, *twins])
    assert not (owner.cwd / "ran").exists()


def test_names_by_kind(owner):
    assert offers(owner, "qwenctl prompt --session=fix:\\ the") == ['\\ the\\ \\"big\\"\\ bug']
    assert offers(owner, "qwenctl session unarchive ") == ["stored"]
    assert offers(owner, "qwenctl mcp restart docs ") == ["docs", "git\\ hub"]
    session_id = owner("session", "show", TITLES[0], "--json").json["sessionId"]
    assert offers(owner, f"qwenctl wait {session_id[:8]}") == [session_id]


def test_options_already_typed_choose_the_daemon(owner, busy_daemon, qwenctl_for):
    user, second = qwenctl_for(), shlex.quote(str(busy_daemon.workspaces[1]))
    user("profile", "add", "work", "--url", busy_daemon.url).ok()
    assert offers(user, "qwenctl session list -p ") == ["work"]
    assert (user.home / "started").exists()
    for line in [
        f"qwenctl --url={busy_daemon.url} wait --token {busy_daemon.token} --workspace {second} e",
        f'qwenctl -vpwork --token "$SECRET" -w{second} wait e',
    ]:
        assert offers(user, line, SECRET=busy_daemon.token, QWEN_DAEMON_URL=user.dead_url) == ["elsewhere"]


def test_a_failed_look_up_prints_nothing_and_starts_nothing(busy_daemon, qwenctl_for):
    user = qwenctl_for()
    failures = [
        names(user, "session:"),
        names(user, "server:", "--url", busy_daemon.url, "--json"),
        names(user, "session:", "--profile", "unknown"),
    ]
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        failures.append(user("completion", "bash", "--names", "session:", "--url", url))
    assert [(ran.code, ran.out + ran.err) for ran in failures] == [(3, ""), (4, ""), (5, ""), (124, "")]
    assert not any(user.home.iterdir())


def test_a_look_up_leaves_the_keyring_closed(busy_daemon, qwenctl_for):
    user = qwenctl_for()
    opened = user.home / "opened"
    (user.home / "spy.py").write_text(
        "import pathlib, keyring.backends.null\n"
        "class Keyring(keyring.backends.null.Keyring):\n"
        "    def get_password(self, service, name):\n"
        f"        pathlib.Path({str(opened)!r}).touch()\n"
        f"        return {busy_daemon.token!r}\n"
    )
    user.env |= {"PYTHONPATH": str(user.home), "PYTHON_KEYRING_BACKEND": "spy.Keyring"}
    user("auth", "token", "set", "--url", busy_daemon.url, input=busy_daemon.token).ok()
    opened.unlink()
    assert names(user, "session:", "--url", busy_daemon.url).code == 4
    assert not opened.exists()
