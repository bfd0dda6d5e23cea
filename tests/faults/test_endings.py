"""The session, its agent or the daemon goes away in the middle of a turn."""

import os
import signal
import subprocess
from contextlib import suppress

import pytest

from qwenctl.client import sessions
from tests.rig.command import answer_text, finish, read_events_until
from tests.rig.daemon import CURRENT, OLDEST
from tests.rig.model import script


def kill_agent(daemon):
    """Kill those of this daemon's descendants that run the agent."""
    table = subprocess.run(
        ["ps", "-Aww", "-o", "pid=,ppid=,args="], capture_output=True, text=True, check=True
    )
    rows = [line.split(maxsplit=2) for line in table.stdout.splitlines()]
    family = {str(daemon.process.pid)}
    for _ in range(4):
        family |= {pid for pid, parent, _ in rows if parent in family}
    agents = [int(pid) for pid, _, args in rows if pid in family and "--acp" in args]
    assert agents
    for pid in agents:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def start_turn_and_watcher(qwenctl, daemon, gate):
    qwenctl("prompt", script("Before.")).ok()
    turn = qwenctl.start("prompt", "-c", script({"text": "Partial", "gate": gate}), "--events", bufsize=0)
    read_events_until(turn, "Partial")
    watcher = qwenctl.start("events", daemon.running_session(), "--json", bufsize=0)
    assert answer_text(read_events_until(watcher, "Partial")) == "Before.Partial"
    return turn, watcher


def test_another_client_closes_the_session(qwenctl_for, any_daemon, gate):
    turn, watcher = start_turn_and_watcher(qwenctl_for(any_daemon), any_daemon, gate)
    sessions.close(any_daemon.connect(), any_daemon.running_session())
    ran = finish(turn)
    assert (ran.code, ran.lines[-1]["result"]) == (1, "Partial")
    assert "closed" in finish(watcher).ok().lines[-1]["text"].lower()
    assert any_daemon.is_left_clean()


@pytest.mark.timeout(240)
@pytest.mark.parametrize("entry", [CURRENT, OLDEST], ids=["current", "oldest"])
def test_a_prompt_ends_with_its_partial_result_and_events_resume(qwenctl_for, start_daemon, gate, entry):
    daemon = start_daemon(entry=entry)
    qwenctl = qwenctl_for(daemon)
    for ending, code in [(None, 1), (signal.SIGTERM, 3), (signal.SIGKILL, 3)]:
        turn, watcher = start_turn_and_watcher(qwenctl, daemon, gate)
        if ending:
            daemon.stop(ending)
        else:
            kill_agent(daemon)
        turn.wait(30)
        ran = finish(turn)
        assert (ran.code, ran.lines[-1]["result"]) == (code, "Partial")
        if ending:
            daemon.start()
        assert qwenctl("wait", "last").code != 0
        qwenctl("prompt", "-c", script("After.")).ok()
        later = read_events_until(watcher, "After.")
        assert answer_text(later) == "After."
        assert any(event["type"] == "error" and not event["recoverable"] for event in later)
        watcher.terminate()
        assert (watcher.wait(), daemon.is_left_clean()) == (143, True)
