"""Bursts, large answers and slow readers."""

import time

from qwenctl.client import prompts
from tests.rig.command import finish
from tests.rig.daemon import eventually
from tests.rig.model import counted, script

MEGABYTE = "0123456789 世界 " * 60_000


def test_a_burst_to_a_reader_that_sleeps(qwenctl_for, any_daemon):
    process = qwenctl_for(any_daemon).start("prompt", script({"words": 30_000}), "--stream", bufsize=0)
    first = process.stdout.read(3).decode()
    time.sleep(10)
    assert first + finish(process).ok().out == counted(30_000) + "\n"
    assert any_daemon.is_left_clean()


def test_a_megabyte_answer_in_bounded_memory(qwenctl, model, monkeypatch):
    chunks = [MEGABYTE[at : at + 1000] for at in range(0, len(MEGABYTE), 1000)]
    monkeypatch.setattr(model, "unscripted", lambda body: {"chunks": chunks})
    ran = qwenctl("prompt", "Say a lot", measured=True).ok()
    assert ran.out == MEGABYTE + "\n"
    assert ran.megabytes < 80
    assert qwenctl("wait", "last").ok().out == MEGABYTE + "\n"


def test_a_replay_over_the_daemons_budget(qwenctl_for, daemon, proxy_for, model, monkeypatch):
    chunks = [f"{number:04}" * 2500 for number in range(900)]
    monkeypatch.setattr(model, "unscripted", lambda body: {"thought": chunks, "text": "Thought it over."})
    proxy = proxy_for(daemon)

    def open_late(request):
        session_id = request.path.split("/")[2]
        eventually(lambda: not prompts.pending(daemon.connect(), session_id)["pendingPrompts"], 60)
        proxy.forward(request)

    proxy.on("/events", open_late)
    *events, result = qwenctl_for(proxy)("prompt", "Think a lot", "--events").ok().lines
    assert "".join(event["text"] for event in events if event["type"] == "thought.text.delta") == "".join(
        chunks
    )
    assert result["result"] == "Thought it over."
    assert proxy.count("/events") > 1
