"""The answer is exact whatever happens to the stream."""

import random
import uuid

import pytest

from qwenctl.client import prompts
from qwenctl.client.session_handle import SessionHandle
from tests.rig.command import finish
from tests.rig.daemon import CURRENT, OLDEST, eventually
from tests.rig.model import counted, script, shell, subagent

SMALL_RING = (
    "--event-ring-size",
    "20",
)


@pytest.fixture(scope="module", params=[CURRENT, OLDEST], ids=["current", "oldest"])
def small_ring(request, start_module_daemon):
    return start_module_daemon(*SMALL_RING, entry=request.param)


@pytest.fixture(scope="module")
def forgetful(start_module_daemon):
    journal = ("--max-journal-bytes", "20000", "--max-journal-events", "50")
    return start_module_daemon(*SMALL_RING, *journal, "--compacted-replay-max-bytes", "2000")


def has_said(daemon, session_id, text):
    """Whether the daemon has produced `text`, whatever reached the client."""
    with SessionHandle.load(daemon.connect(), session_id) as session:
        return text in str(
            [frame["data"] for frame in session.grant["compactedReplay"] + session.grant["liveJournal"]]
        )


def start_and_cut_off(qwenctl, proxy, *args):
    """A streaming prompt whose daemon became unreachable after the first words."""
    process = qwenctl.start("prompt", "--stream", *args, bufsize=0)
    first = process.stdout.read(3)
    proxy.go_down()
    return process, first.decode()


def test_a_stream_cut_at_any_byte_gives_each_word_once(qwenctl_for, any_daemon, proxy_for):
    proxy, chance = proxy_for(any_daemon), random.Random(7)
    proxy.cut_after = lambda: chance.randrange(1, 4000)
    steps = script(shell("touch cut", chunks=["世界", "🎉"]), {"words": 300, "pace": 0.005})
    ran = qwenctl_for(proxy)("prompt", steps, "--stream", "--approve", "all").ok()
    assert ran.out == f"世界🎉\n{counted(300)}\n"
    assert proxy.count("/events") > 5
    assert any_daemon.is_left_clean()


def test_a_path_that_carries_no_stream_at_all(qwenctl_for, daemon, proxy_for):
    proxy = proxy_for(daemon)
    proxy.cut_after = lambda: 20
    steps = script(shell("touch cut"), {"words": 200, "pace": 0.005})
    assert qwenctl_for(proxy)("prompt", steps, "--stream", "--approve", "all").ok().out == counted(200) + "\n"
    assert daemon.is_left_clean()


def test_a_passing_502(qwenctl_for, daemon, proxy_for):
    proxy = proxy_for(daemon)
    for route in ("/capabilities", "/events", "/permission/", "/turns/", "/detach"):
        proxy.answer(route, 502, b"<h1>Bad Gateway</h1>", content_type="text/html", times=2)
    steps = script(shell("touch cut"), {"words": 50})
    assert qwenctl_for(proxy)("prompt", steps, "--approve", "all").ok().out == counted(50) + "\n"
    assert daemon.is_left_clean()


def test_an_outage_longer_than_the_ring(qwenctl_for, small_ring, proxy_for):
    proxy = proxy_for(small_ring)
    steps = script(
        {**subagent({"words": 40}), "words": 100, "pace": 0.01},
        shell("touch hole"),
        {"words": 120, "pace": 0.002},
    )
    process, first = start_and_cut_off(qwenctl_for(proxy), proxy, steps, "--mode", "yolo")
    session_id = proxy.session_id
    eventually(lambda: has_said(small_ring, session_id, "end_turn"))
    proxy.is_down = False
    ran = finish(process).ok()
    assert first + ran.out == f"{counted(100)}\n{counted(120)}\n"
    assert "✓ Shell" in ran.err
    assert small_ring.is_left_clean()


def test_a_permission_raised_in_the_hole_is_answered(qwenctl_for, small_ring, proxy_for):
    proxy = proxy_for(small_ring)
    steps = script(shell("touch asked", words=100, pace=0.01), {"words": 30})
    process, first = start_and_cut_off(qwenctl_for(proxy), proxy, steps, "--allow", "shell:touch *")
    session_id = proxy.session_id
    eventually(lambda: has_said(small_ring, session_id, "proceed_once"))
    proxy.is_down = False
    assert first + finish(process).ok().out == f"{counted(100)}\n{counted(30)}\n"
    assert small_ring.is_left_clean()


def test_a_hole_with_other_prompts_in_it(qwenctl_for, small_ring, proxy_for, gate):
    proxy = proxy_for(small_ring)
    process, first = start_and_cut_off(
        qwenctl_for(proxy), proxy, script({"words": 150, "pace": 0.01, "gate": gate})
    )
    with SessionHandle.resume(small_ring.connect(), proxy.session_id) as other:
        other.cancel(other.prompt([{"type": "text", "text": "Withdrawn"}])["promptId"])
        other.prompt([{"type": "text", "text": script("Not ours.")}])
        gate.touch()
        eventually(lambda: not prompts.pending(other.conn, other.id)["pendingPrompts"])
    proxy.is_down = False
    assert first + finish(process).ok().out == counted(150) + "\n"


def test_a_turn_that_outgrows_the_journal(qwenctl_for, forgetful, proxy_for):
    daemon = forgetful
    proxy = proxy_for(daemon)
    steps = script(
        shell("touch first", words=400, pace=0.003), shell("touch second", words=300), {"words": 30}
    )
    process, first = start_and_cut_off(qwenctl_for(proxy), proxy, steps, "--allow", "shell:touch *")
    session_id = proxy.session_id
    eventually(lambda: has_said(daemon, session_id, "proceed_once"))
    assert has_said(daemon, session_id, "live_journal")
    proxy.is_down = False
    assert first + finish(process).ok().out == f"{counted(400)}\n{counted(300)}\n{counted(30)}\n"
    assert daemon.is_left_clean()


def test_a_turn_that_has_left_the_daemons_memory_is_read_from_disk(qwenctl_for, forgetful, proxy_for):
    daemon = forgetful
    proxy = proxy_for(daemon)
    process, first = start_and_cut_off(qwenctl_for(proxy), proxy, script({"words": 200, "pace": 0.005}))
    with SessionHandle.resume(daemon.connect(), proxy.session_id) as other:
        other.prompt([{"type": "text", "text": script({"words": 600})}])
        eventually(lambda: not prompts.pending(other.conn, other.id)["pendingPrompts"])
        assert not has_said(daemon, other.id, "w199.")
    proxy.is_down = False
    assert first + finish(process).ok().out == counted(200) + "\n"


@pytest.mark.parametrize("words", [3, 9000], ids=["short", "longer than the daemon's summary"])
def test_a_retried_model_call_gives_only_the_kept_attempt(qwenctl_for, any_daemon, words):
    def steps():
        first = {"text": counted(words)[:-1] + uuid.uuid4().hex, "finish": None}
        return script({"text": counted(words), "first": first})

    qwenctl = qwenctl_for(any_daemon)
    assert qwenctl("prompt", input=steps()).ok().out == counted(words) + "\n"
    if words == 3:
        streamed = qwenctl("prompt", steps(), "--stream")
        assert (streamed.code, "was repeated" in streamed.err) == (1, True)


def test_an_answer_that_never_gets_past_the_length_limit(qwenctl):
    pieces = [{"text": f"Piece {number}. ", "finish": "length"} for number in range(6)]
    ran = qwenctl("prompt", script(*pieces), "--json")
    assert (ran.code, ran.json["error"]["code"]) == (1, "answer_cut_short")
    assert qwenctl("prompt", script(pieces[0], "The end.")).ok().out == "Piece 0. The end.\n"


def test_a_stalled_stream_is_noticed(qwenctl_for, daemon, proxy_for):
    proxy = proxy_for(daemon)
    process = qwenctl_for(proxy).start("prompt", script({"words": 100, "pace": 0.01}), "--stream", bufsize=0)
    first = process.stdout.read(3).decode()
    proxy.stalled.set()
    assert first + finish(process).ok().out == counted(100) + "\n"
    assert (proxy.count("/events"), daemon.is_left_clean()) == (2, True)
