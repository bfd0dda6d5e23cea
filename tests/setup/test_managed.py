"""The daemon that qwenctl starts, and when it starts one."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from qwenctl.client.connection import Connection
from qwenctl.client.session_handle import SessionHandle
from qwenctl.flows.install import TESTED_VERSION
from qwenctl.flows.supervisor import LOG_LIMIT
from tests.rig.command import finish
from tests.rig.daemon import NODE_MODULES, eventually
from tests.rig.model import script, shell


def processes_of(user):
    """The id and command line of each process that has the user's home."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if f"HOME={user.home}".encode() in (folder / "environ").read_bytes().split(b"\0"):
                found[int(folder.name)] = (folder / "cmdline").read_bytes().decode()
        except OSError:
            continue
    return found


def records_of(user):
    return list((user.home / "state").rglob("daemon.json"))


def path_with(folder, **scripts):
    """A PATH of these shell scripts and the few programs that they need."""
    folder.mkdir()
    for name in ("node", "sleep", "sh"):
        (folder / name).symlink_to(shutil.which(name))
    for name, text in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (folder / name).chmod(0o755)
    return str(folder)


def test_parallel_first_prompts_share_one_daemon_that_stops_whole(local_user, model):
    user = local_user
    settings = user.home / ".qwen" / "settings.json"
    kept = json.loads(settings.read_text())
    settings.write_text(json.dumps({key: kept[key] for key in ("privacy", "general", "ui", "memory")}))
    user.env |= {"OPENAI_API_KEY": "unused", "OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_MODEL": "of-ci"}
    user.env["QWEN_SERVER_TOKEN"] = "meant-for-another-daemon"
    assert user("prompt", "hi", "--no-start").code == 3
    idle = user("doctor")
    assert idle.code == 3 and "daemon start`, as a first prompt" in idle.out and not records_of(user)

    waiting = user.start("daemon", "wait")
    started = [user.start("prompt", script("hello"), cwd=user.cwd / "src") for _ in range(3)]
    runs = [finish(process).ok() for process in started]  # to the end of their pipes
    assert [ran.out for ran in runs] == ["hello\n"] * 3
    assert "".join(ran.err for ran in runs).count("Started a daemon") == 1
    # The model is in no provider's list, since only the variables name it.
    assert user("model", "list").ok().out.startswith("of-ci(openai)\tyes\t")
    assert user("session", "model", "last", "of-ci").ok().out.endswith(" now uses of-ci(openai).\n")

    local = ("--provider", "custom-openai-compatible", "--base-url", f"{model.url}/v1", "--model", "mine")
    user("auth", "login", *local, "--with-key", input="unused").ok()
    assert "stops when idle" in user("schedule", "add", "0 9 1 1 *", "hi").ok().err
    assert user("daemon", "stop", "--all", "--url", user.dead_url).code == 2

    (path,) = records_of(user)
    record = json.loads(path.read_text())
    assert record["url"] in finish(waiting).ok().out
    assert path.stat().st_mode & 0o777 == 0o600 and record["project"] == str(user.cwd)
    assert Connection(record["url"]).request("GET", "/health", check=False).status == 401
    status = user("daemon", "status", "--json").ok()
    assert status.json["daemon"]["pid"] == status.json["managed"]["pid"] == record["pid"]
    again, listed = user("daemon", "start", "--json").ok(), user("daemon", "list")
    assert again.json["started"] is False and record["url"] in listed.out
    user("auth", "status", "--url", record["url"], cwd=user.home).ok()
    elsewhere = user("daemon", "status", cwd=user.home)
    assert elsewhere.code == 3 and "daemon start" in elsewhere.err
    assert user("daemon", "start", "--idle-timeout", "1h").code == 1

    following = user.start("daemon", "logs", "--follow")
    assert b"\n" in following.stdout.readline()
    commands = "".join(processes_of(user).values())
    assert f"Stopped the daemon for {user.cwd}" in user("daemon", "stop").ok().out
    assert "stopped on request" in finish(following).ok().out
    assert not processes_of(user) and not records_of(user)
    log = user("daemon", "logs").ok().out
    assert log.count("listening on") >= 1
    assert record["token"] not in log + commands + status.out + again.out
    assert user("daemon", "logs", "-n", "1", "--json").json["lines"] == ["qwenctl: stopped on request"]
    assert user("daemon", "stop", "--json").ok().json == {"stopped": []}


def test_it_stops_when_idle_and_not_while_anything_uses_it(local_user, tmp_path):
    user, idle = local_user, 1.0
    holder = user.start(
        "auth",
        "login",
        "--provider",
        "deepseek",
        "--with-key",
        stdin=subprocess.PIPE,
        env={"QWENCTL_IDLE_TIMEOUT": str(idle)},
    )
    (path,) = eventually(lambda: records_of(user), 60)
    record = json.loads(path.read_text())
    conn = Connection(record["url"], token=record["token"])

    def outlives_the_period():
        until = time.monotonic() + idle * 1.6
        eventually(lambda: time.monotonic() > until or not path.exists())
        return path.exists()

    assert outlives_the_period(), "a command is running"
    session, gate = SessionHandle.create(conn), tmp_path / "gate"
    session.prompt([{"type": "text", "text": script(shell("touch made", gate=str(gate)))}])
    holder.terminate()
    assert outlives_the_period(), "a turn is running"
    gate.touch()
    eventually(lambda: conn.call("GET", "/health?deep=1")["pendingPermissions"])
    assert outlives_the_period(), "a permission is pending"
    stream = conn.stream("GET", f"/session/{session.id}/events")
    session.cancel()
    assert outlives_the_period(), "a stream is open"
    stream.close()
    eventually(lambda: not processes_of(user))
    assert "idle" in user("daemon", "logs", "-n", "1").out


def test_on_a_small_machine_the_agent_gets_one_background_thread(local_user):
    two_cores = sorted(os.sched_getaffinity(0))[:2]
    local_user("prompt", "hi", preexec_fn=lambda: os.sched_setaffinity(0, two_cores)).ok()
    [agent] = [command for command in processes_of(local_user).values() if "--acp" in command]
    assert "--v8-pool-size=1" in agent.split("\0")


def test_the_default_daemon_serves_only_its_own_repository(local_user, daemon):
    user = local_user
    user.env |= {"QWENCTL_DEFAULT_URL": daemon.url, "QWEN_SERVER_TOKEN": daemon.token}
    for place in (daemon.workspace, user.home):
        user("session", "list", cwd=place).ok()
    user("session", "list", "-w", daemon.workspace).ok()
    assert user("daemon", "status", "--json").json["url"] == daemon.url
    assert user("session", "list", env={"QWEN_SERVER_TOKEN": "wrong"}).code == 4
    assert user("session", "list", "--url", user.dead_url).code == 3
    assert user("session", "list", "--no-start").code == 3
    assert user("daemon", "stop", "--url", daemon.url).code == 1
    assert not records_of(user)


def test_a_named_project_gets_a_daemon_that_goes_with_its_killed_supervisor(local_user, daemon):
    user = local_user
    default = {"QWENCTL_DEFAULT_URL": daemon.url, "QWEN_SERVER_TOKEN": daemon.token}
    first = user("session", "list", "-w", user.cwd / "src", cwd=user.home, env=default).ok()
    assert "Started a daemon" in first.err
    assert user("daemon", "status", "--json", env=default).json["managed"]["project"] == str(user.cwd)

    (supervisor,) = [pid for pid, command in processes_of(user).items() if "flows.supervisor" in command]
    os.kill(supervisor, signal.SIGKILL)
    eventually(lambda: not processes_of(user))

    (path,) = records_of(user)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as bystander:
        path.write_text(json.dumps({**json.loads(path.read_text()), "pid": bystander.pid}))
        assert "No managed daemon" in user("daemon", "stop").ok().out
        assert user.dead_url in user("daemon", "status").err
        assert bystander.poll() is None


@pytest.mark.parametrize(("args", "code"), [((), 130), (("--timeout", "3"), 124)])
def test_a_start_that_is_given_up_leaves_nothing(local_user, tmp_path, args, code):
    user = local_user
    path = path_with(tmp_path / "bin", qwen="sleep 600 & sleep 600")
    process = user.start("daemon", "start", *args, env={"PATH": path})
    if not args:
        eventually(lambda: any("600" in command.split("\0") for command in processes_of(user).values()))
        process.send_signal(signal.SIGINT)
    assert finish(process).code == code
    eventually(lambda: not processes_of(user), 2)
    assert not records_of(user)


def test_a_failed_start_shows_the_end_of_a_bounded_log(local_user, tmp_path):
    user = local_user
    noise = "process.stdout.write(('x'.repeat(999) + '\\n').repeat(4000))"
    path = path_with(tmp_path / "bin", qwen=f'node -e "{noise}"; echo "bad token $QWEN_SERVER_TOKEN"; exit 7')
    ran = user("daemon", "start", env={"PATH": path})
    assert ran.code == 3 and "bad token [token]" in ran.err and "status 7" in ran.err
    assert LOG_LIMIT < len(user("daemon", "logs").ok().stdout) < 2.1 * LOG_LIMIT


def test_without_qwen_it_says_what_to_run(local_user, tmp_path):
    user = local_user
    env = {"PATH": path_with(tmp_path / "bin", npm="echo 'npm error no such registry'; exit 1")}
    for command in (("session", "list"), ("doctor",)):
        ran = user(*command, env=env)
        assert ran.code == 3 and "qwenctl daemon install" in ran.out + ran.err
    failed = user("daemon", "install", env=env)
    assert failed.code == 1 and "no such registry" in failed.err
    assert [path.name for path in (user.home / "data" / "qwenctl" / "qwen-code").iterdir()] == [
        "install.lock"
    ]
    assert user("daemon", "logs").code == 5


def test_install_gets_the_tested_release_which_then_stands_in_for_a_broken_qwen(local_user, tmp_path):
    user = local_user
    rig = json.loads((NODE_MODULES.parent / "package.json").read_text())
    assert rig["dependencies"]["@qwen-code/qwen-code"] == TESTED_VERSION
    machine = {
        name: value
        for name, value in os.environ.items()
        if any(part in name.upper() for part in ("NPM_", "CERT", "PROXY"))
    }
    npm = {
        "npm_config_userconfig": str(Path.home() / ".npmrc"),
        "npm_config_cache": str(Path.home() / ".npm"),
    }
    env = {**npm, **machine, "NODE_OPTIONS": None}
    changes = [user("daemon", "install", "--json", env=env).ok().json["changed"] for _ in range(2)]
    assert changes == [True, False]

    started = user("daemon", "start", "--json", env={"PATH": path_with(tmp_path / "bin", qwen="exit 1")}).ok()
    assert started.json["program"].startswith(str(user.home / "data")) and "did not start" in started.err
    assert f"version\t{TESTED_VERSION}\n" in user("daemon", "status").out
