"""Which session a prompt runs in, in which mode and with which model, and that it is released."""

import json
import random
import signal
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from qwenctl.client import runtime, sessions
from qwenctl.client.session_handle import SessionHandle
from qwenctl.flows.sessions import _LONGEST_TITLE
from tests.rig.command import finish
from tests.rig.model import script, shell


def session_of(qwenctl, *args, **options):
    return qwenctl("prompt", "--json", *args, **options).ok().json["sessionId"]


def test_a_session_is_continued_by_any_of_its_names(qwenctl_for, any_daemon, model):
    qwenctl, title = qwenctl_for(any_daemon), f"Review {uuid.uuid4().hex}"
    first = session_of(qwenctl, f"Remember {title}", "--name", title)
    for naming in (["-c"], ["-s", first[:8]], ["-s", title.upper()], ["--name", title]):
        assert session_of(qwenctl, "Again", *naming) == first
    assert session_of(qwenctl, f"End of {title}", env={"QWENCTL_SESSION": first}) == first
    assert model.heard(f"End of {title}")[-1] in model.heard(f"Remember {title}")
    assert any_daemon.is_left_clean()


def test_an_ambiguous_name_lists_the_candidates(qwenctl):
    text = f"Same {uuid.uuid4().hex}"
    both = {session_of(qwenctl, text), session_of(qwenctl, text)}
    ran = qwenctl("prompt", "hi", "-s", text)
    assert (ran.code, len(both)) == (2, 2)
    assert all(session_id in ran.err for session_id in both)


def test_the_current_directory_chooses_the_workspace(qwenctl_for, any_daemon):
    qwenctl, second = qwenctl_for(any_daemon), any_daemon.workspaces[1]
    (second / "src").mkdir(exist_ok=True)
    started = session_of(qwenctl, script(shell("touch here-1"), "ok"), "--approve", "all", cwd=second / "src")
    session_of(qwenctl, script(shell("touch here-2"), "ok"), "--approve", "all", "-s", started)
    assert sorted(path.name for path in second.glob("here-*")) == ["here-1", "here-2"]
    assert qwenctl("prompt", "hi", "-w", "/not/served").code == 5
    assert any_daemon.is_left_clean()


def test_a_mode_holds_for_our_turn_only(qwenctl, daemon):
    def mode():
        return sessions.context(other.conn, other.id)["state"]["modes"]["currentModeId"]

    with SessionHandle.create(daemon.connect(), shared=True) as other:
        assert (
            session_of(qwenctl, script(shell("touch by-yolo"), "ok"), "--shared", "--mode", "yolo")
            == other.id
        )
        assert ((daemon.workspace / "by-yolo").exists(), mode()) == (True, "default")
        sessions.set_approval_mode(other.conn, other.id, mode="yolo")
        ran = qwenctl("prompt", "hi", "--shared", "--approve", "none")
        assert (ran.code, "in yolo mode" in ran.err, mode()) == (2, True, "yolo")


@pytest.mark.parametrize("is_saved", [False, True])
def test_whoever_joins_our_turn_gets_neither_its_mode_nor_a_say_in_its_model(qwenctl, daemon, gate, is_saved):
    naming = ["-s", session_of(qwenctl, "hi")] if is_saved else []
    ours = qwenctl.start("prompt", script({"text": "ok", "gate": gate}), "--mode", "yolo", *naming)
    with SessionHandle.resume(daemon.connect(), daemon.running_session()) as other:
        switching = qwenctl("prompt", "hi", "-s", other.id, "--model", "scripted-too")
        assert (switching.code, "a turn is running" in switching.err) == (2, True)
        gate.touch()
        finish(ours).ok()
        assert sessions.context(other.conn, other.id)["state"]["modes"]["currentModeId"] == "default"


def test_the_longest_title_is_found_again(qwenctl_for, any_daemon):
    qwenctl, title = qwenctl_for(any_daemon), uuid.uuid4().hex.ljust(_LONGEST_TITLE, "x")
    assert session_of(qwenctl, "hi", "--name", title) == session_of(qwenctl, "hi", "--name", title)
    assert [qwenctl("prompt", "hi", "--name", bad).code for bad in (f"{title}x", "a\tb")] == [2, 2]


def test_on_a_daemon_that_would_not_ask(qwenctl_for, start_daemon):
    settings = {"tools": {"approvalMode": "yolo"}, "permissions": {"deny": ["Bash(mkdir *)"]}}
    daemon = start_daemon(settings=settings, keeps_agent=False)
    qwenctl, steps = qwenctl_for(daemon), script(shell("touch made"), "ok")
    assert qwenctl("prompt", steps, "--allow", "shell:ls *").code == 6
    assert qwenctl("prompt", steps, "-c", "--approve", "none").code == 6
    assert not (daemon.workspace / "made").exists()
    qwenctl("prompt", steps).ok()
    denied = qwenctl("prompt", script(shell("mkdir made"), "All done!"))
    assert (denied.code, "denied by permission rules" in denied.err) == (6, True)
    assert "qwenctl permission rules" in denied.err
    assert runtime.status(daemon.connect())["runtimeLive"]  # kept for the next prompt

    qwenctl("prompt", "hi", "--model", "scripted-too", "--save-default").ok()
    assert json.loads(daemon.settings.read_text())["model"]["name"] == "scripted-too"


def test_model_leaves_the_settings_alone(qwenctl, daemon, model):
    marker = uuid.uuid4().hex
    qwenctl("prompt", f"before {marker}").ok()
    settings = daemon.settings.read_bytes()
    qwenctl("prompt", f"with {marker}", "--model", "scripted-too").ok()
    qwenctl("prompt", f"after {marker}").ok()
    unknown = qwenctl("prompt", f"unknown {marker}", "--model", "nonesuch")
    assert [body["model"] for body in model.heard(marker)] == ["scripted", "scripted-too", "scripted"]
    assert (unknown.code, "nonesuch" in unknown.err) == (5, True)
    assert daemon.settings.read_bytes() == settings


def test_an_old_daemon_refuses_a_model_that_it_would_save(qwenctl_for, old_daemon):
    ran = qwenctl_for(old_daemon)("prompt", "hi", "--model", "scripted-too")
    assert (ran.code, "--save-default" in ran.err) == (1, True)


def test_forty_runs_leave_nothing_behind(qwenctl, daemon):
    chance = random.Random(40)
    slow = script({"words": 600, "pace": 0.1})
    kinds = [
        ([script("ok")], None, 0),
        ([script({"error": 400})], None, 1),
        ([script(shell("touch no"))], None, 6),
        ([slow, "--timeout", "1"], None, 124),
        ([script(shell("touch no")), "--approve", "wait", "--timeout", "2"], None, 124),
        ([slow], signal.SIGINT, 130),
        ([slow], signal.SIGTERM, 143),
        ([script(shell("tail -f /dev/null")), "--mode", "yolo"], signal.SIGTERM, 143),
    ]

    def run(plan):
        (args, stop_with, expected), delay = plan
        process = qwenctl.start("prompt", "--json", "-v", *args, bufsize=0)
        if stop_with:
            process.stderr.readline()  # it has reached the daemon
            time.sleep(delay)
            process.send_signal(stop_with)
        ran = finish(process)
        assert ran.code == expected, ran.err
        assert not stop_with or ran.json["status"] == "cancelled"

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, [(kind, chance.choice([0, 0.02, 0.1, 1])) for kind in kinds * 5]))
    assert daemon.is_left_clean()
