import copy
import time
from datetime import timedelta, timezone

import pytest

from qwenctl.transcript import select
from qwenctl.transcript.frames import (
    answer,
    frame,
    numbered,
    permission_request,
    resync,
    tool_call,
    tool_result,
    update,
    user,
    vote,
)
from qwenctl.transcript.reduce import Reducer
from qwenctl.transcript.store import Store
from qwenctl.transcript.types import Block
from tests.transcript.catalogue import FRAMES
from tests.transcript.pipeline import blocks_of, events_of, transcript_of

DONE = frame("turn_complete", stopReason="end_turn")
SPENT = answer("", usage={"inputTokens": 10, "outputTokens": 1})
APPROVED = numbered(
    tool_call("t", "run_shell_command", {}, title="Shell"),
    permission_request("r", "t", "make", {"command": "make"}),
    vote("r", "proceed_once"),
    tool_result("t", "ok"),
)


def texts(frames):
    return [block.get("text") for block in blocks_of(frames)]


def test_every_block_kind_is_made_and_typed():
    blocks = blocks_of(
        numbered(*(each for each in FRAMES if each["type"] != "session_rewound"), frame("tool_toggled"))
    )
    assert len({block["kind"] for block in blocks}) == 11
    assert {key for block in blocks for key in block} <= Block.__annotations__.keys()


def test_blocks_after_a_resync_are_kept_and_marked():
    frames = [answer("a"), resync(1, 5), answer("b"), frame("replay_complete"), user("c")]
    transcript = transcript_of(frames)
    assert [(block["text"], block.get("resyncRecovery")) for block in transcript.blocks] == [
        ("a", None),
        ("State resync required: missed daemon events 2-4.", None),
        ("b", True),
        ("c", None),
    ]
    assert select.missed_range(transcript) == "missed daemon events 2-4"
    assert not transcript.awaiting_resync


def test_a_tool_can_finish_after_a_resync():
    tool = blocks_of([tool_call("t", "x", {}), resync(1, 5), tool_result("t", "no", "failed")])[0]
    assert (tool["status"], tool["resyncRecovery"]) == ("failed", True)


def test_only_its_own_ending_closes_a_turn():
    withdrawn = frame("turn_complete", stopReason="cancelled", promptId="queued")
    frames = numbered(tool_call("t", "x", {}), answer("a"), withdrawn, answer("b"), promptId="running")
    tool, text = blocks_of(frames)
    assert (tool["status"], text["text"], text["streaming"]) == ("pending", "ab", True)
    assert blocks_of([*frames, {**DONE, "promptId": "running"}])[1]["streaming"] is False


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (1, 2, 0, 3)])
def test_an_approved_tool_gets_its_arguments(order):
    [tool] = [block for block in blocks_of([APPROVED[index] for index in order]) if block["kind"] == "tool"]
    assert (tool["title"], tool["preview"]) == ("Shell: make", {"kind": "command", "command": "make"})


def test_a_repeated_frame_applies_once():
    frames = numbered(user("hi"), answer("a"), SPENT, frame("model_switched", modelId="m"))
    assert blocks_of([each for each in frames for _ in range(2)] + frames) == blocks_of(frames)


@pytest.mark.parametrize(
    "frames",
    [
        [answer("a"), answer("a")],
        [*numbered(answer("a"), start=9), *numbered(answer("a"), start=3)],
        [*numbered(answer("a"), promptId="before"), *numbered(answer("a"), promptId="restored")],
        [*numbered(answer("a"), serverTimestamp=1), *numbered(answer("a"), serverTimestamp=2)],
        [*numbered(answer("a")), resync(1, 1, "epoch_reset"), *numbered(answer("a"))],
        numbered(frame("mid_turn_message_injected", messages=["a", "a"])),
    ],
)
def test_a_distinct_frame_is_never_taken_for_a_repeat(frames):
    assert "".join(block["text"] for block in blocks_of(frames) if block["kind"] != "error") == "aa"


def test_nothing_is_cut_or_dropped():
    assert texts([answer("x" * 100_000)] * 3) == ["x" * 300_000]
    assert len(blocks_of([user("q"), answer("a")] * 600)) == 1200


def test_rewind_counts_only_prompts():
    frames = [user("zero"), frame("model_switched"), frame("user_shell_command", command="ls"), DONE]
    frames += [user("one"), answer("1"), user("two"), answer("2")]
    assert texts([*frames, frame("session_rewound", promptId="p", targetTurnIndex=2)])[-2:] == ["one", "1"]


def test_rewind_allows_for_turns_missing_from_history():
    counts = {"truncatedEvents": 9, "retainedEvents": 4, "maxBytes": 9, "truncatedTurns": 5}
    cut = frame("history_truncated", reason="replay_window_exceeded", fullTranscriptAvailable=True, **counts)
    turns = [each for name in ("five", "six", "seven") for each in (user(name), answer("ok"))]
    assert texts([cut, *turns, frame("session_rewound", promptId="p", targetTurnIndex=6)])[1:] == [
        "five",
        "ok",
    ]


def test_a_dead_session_leaves_nothing_open():
    transcript = transcript_of([*APPROVED[:2], frame("session_died", reason="gone")])
    assert transcript.blocks[0]["status"] == "cancelled"
    assert select.pending_permissions(transcript) == [] and select.current_tool(transcript) is None


@pytest.mark.parametrize("ending", [[answer("a"), DONE], [DONE], [user("next")], []])
def test_usage_is_never_lost(ending):
    child = answer("", usage={"inputTokens": 5}, parentToolCallId="t")
    blocks = blocks_of([user("q"), tool_call("t", "agent", {}), SPENT, child, SPENT, *ending])
    assert sum(block["usage"]["inputTokens"] for block in blocks if "usage" in block) == 25


def test_replayed_usage_that_a_summary_holds_is_skipped():
    record = {"qwenTranscript": {"sourceRecordIds": ["r"]}}
    summary = {"executionSummary": {"inputTokens": 10, "outputTokens": 1}}
    repeated = answer("", usage={"inputTokens": 10, "outputTokens": 1}, **record)
    blocks = blocks_of([answer("a"), tool_result("t", "ok", rawOutput=summary, _meta=record), repeated])
    assert not any("usage" in block for block in blocks)


def test_selectors():
    progress = update(
        "tool_call_update", toolCallId="a", status="in_progress", _meta={"shellProgress": {"totalLines": 4}}
    )
    frames = [tool_call("a", "agent", {}), tool_call("b", "glob", {}, parentToolCallId="a"), progress]
    frames += [update("current_mode_update", currentModeId="plan"), APPROVED[1]]
    transcript = transcript_of(frames)
    parent, child, request = select.blocks(transcript)
    assert select.current_tool(transcript) == child
    assert select.current_tool(transcript_of([*frames, tool_result("b", "ok")])) == parent
    assert select.subagent_children(transcript, "a") == [child]
    assert select.is_subagent_child(child) and not select.is_subagent_child(parent)
    assert select.tool_progress(transcript, "a") == {"totalLines": 4}
    assert select.approval_mode(transcript) == "plan"
    assert select.pending_permissions(transcript) == [request]
    assert transcript.block_index[child["id"]] == 1


def test_event_order_keeps_a_tool_ahead_of_its_request():
    frames = [*numbered(user("late"), start=9), frame("model_switched"), *APPROVED]
    kinds = [block["kind"] for block in select.blocks_by_event_id(transcript_of(frames))]
    assert kinds == ["tool", "permission", "user", "status"]


def test_block_timestamp():
    stamped, bare = blocks_of([{**user("a"), "serverTimestamp": 3_600_000}, answer("b")])
    assert select.block_timestamp(stamped) == "1970-01-01 01:00:00 UTC"
    assert select.block_timestamp(stamped, zone=timezone(timedelta(hours=2)), pattern="%H") == "03"
    assert select.block_timestamp(bare) == ""


def test_a_snapshot_never_changes():
    reducer, taken = Reducer(), []
    for event in events_of(numbered(*APPROVED, answer("a"), answer("b"), SPENT, *FRAMES)):
        reducer.apply(event)
        snapshot = reducer.snapshot()
        taken.append((snapshot, copy.deepcopy(snapshot)))
    assert all(snapshot == as_taken for snapshot, as_taken in taken)


def test_a_snapshot_after_every_event_stays_linear():
    def cpu_seconds(calls):
        events = events_of(tool_call(str(number), "x", {}) for number in range(calls))
        reducer, start = Reducer(), time.process_time()
        for event in events:
            reducer.apply(event)
            reducer.snapshot()
        return time.process_time() - start

    assert cpu_seconds(20_000) < 40 * cpu_seconds(2_000)


def test_a_store_goes_on_from_saved_blocks():
    store = Store(blocks_of(APPROVED[:2]))
    store.dispatch(*events_of([*APPROVED[2:], answer("a")]))
    assert list(store.snapshot().blocks) == blocks_of([*APPROVED, answer("a")])


def test_a_store_tells_its_listeners_once_for_each_change():
    store, seen = Store(), []
    unsubscribe = store.subscribe(lambda: seen.append([block["text"] for block in store.snapshot().blocks]))
    store.append_local_user_message("hi", images=[{"data": "AA", "mimeType": "image/png"}])
    store.dispatch(*events_of([answer("a"), answer("b")]))
    store.dispatch()
    assert store.snapshot() is store.snapshot() and store.snapshot().blocks[0]["images"]
    store.reset()
    unsubscribe()
    store.dispatch(*events_of([answer("unheard")]))
    assert seen == [["hi"], ["hi", "ab"], []]


def test_a_store_clears_its_flags():
    store = Store()
    store.dispatch(*events_of([resync(1, 3), frame("followup_suggestion", suggestion="Go", promptId="p")]))
    assert store.snapshot().awaiting_resync and store.snapshot().followup_suggestion["suggestion"] == "Go"
    store.clear_awaiting_resync()
    store.clear_followup_suggestion()
    assert not store.snapshot().awaiting_resync and store.snapshot().followup_suggestion is None


def test_a_failing_listener_does_not_starve_the_others():
    store, seen = Store(), []
    store.subscribe(lambda: 1 / 0)
    store.subscribe(lambda: seen.append("called"))
    with pytest.raises(ExceptionGroup):
        store.reset()
    assert seen == ["called"]
