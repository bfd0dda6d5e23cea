"""Our events and blocks equal the TypeScript SDK's, apart from the differences in docs/transcripts.md."""

import pytest

from qwenctl.client import events as event_stream
from qwenctl.transcript.frames import answer, numbered, thought, tool_call, tool_result, update, user
from qwenctl.transcript.normalize import normalize
from tests.rig.model import script, shell, subagent, write_file
from tests.transcript.catalogue import FRAMES, UPDATES, damaged_frames
from tests.transcript.pipeline import blocks_of, every_format, run_sdk

UNREAD_BY_SDK = {
    "background_notification_turn_complete",
    "channel_delivery_result",
    "language_changed",
    "permission_forbidden",
    "permission_partial_vote",
}


def without(fields, *keys):
    return {key: value for key, value in fields.items() if key not in keys}


def unmarked(fields):
    return without(fields, "source") if fields.get("source") == "user_shell" else fields


def shared_events(frame):
    """Our events, less the ones that we add."""
    return [
        unmarked(event)
        for event in normalize(frame)
        if event["type"] != "assistant.done"
        and "progress" not in event
        and not (event["type"] == "session.approval_mode.changed" and "source" in event)
    ]


def assert_same_events(frames, reference):
    for frame, theirs in zip(frames, reference["events"], strict=True):
        if frame["type"] not in UNREAD_BY_SDK:
            assert shared_events(frame) == theirs, frame


def assert_same_blocks(frames, reference):
    ours = blocks_of(frames)
    approved = {block.get("toolCallId") for block in ours if block["kind"] == "permission"}
    assert [block["id"] for block in ours] == [block["id"] for block in reference["blocks"]], frames
    for our, their in zip(ours, reference["blocks"], strict=True):
        corrected = ["streaming", "usage", "progress"]
        if our["kind"] == "tool" and our["toolCallId"] in approved:
            corrected += ["title", "preview", "rawInput", "details", "locations"]
        if our.get("toolName") == "agent":
            corrected.append("preview")
        assert without(unmarked(our), *corrected) == without(their, *corrected), frames


def test_every_well_formed_frame_and_its_damaged_copies():
    # The SDK throws on a null row.
    frames = [
        frame for frame in FRAMES + damaged_frames([None, "", 1.5, {}]) if "{'n': 1}, None" not in str(frame)
    ]
    cases = [
        numbered(frame, promptId="p1", originatorClientId="c1", _meta={"serverTimestamp": 7})
        for frame in frames
    ]
    for case, reference in zip(cases, run_sdk(cases), strict=True):
        assert_same_events(case, reference)
        assert_same_blocks(case, reference)


def saved(record, segment):
    return {"qwenTranscript": {"sourceRecordIds": [record], "segmentId": f"{record}:{segment}"}}


def link(**fields):
    return update("user_message_chunk", content={"type": "resource_link", "uri": "u", "name": "n", **fields})


def test_sequences_merge_alike():
    cases = [
        numbered(*UPDATES),
        numbered(user("a", **saved("r", 0)), user("b", **saved("r", 1)), user("c", **saved("q", 0))),
        numbered(answer("a", **saved("r", 0)), answer("b", **saved("r", 1)), answer("c", **saved("r", 1))),
        numbered(answer("a"), answer("b", qwenDiscreteMessage=True), answer("c"), thought("d"), answer("e")),
        numbered(
            user("see"),
            link(size=None, annotations={"priority": 1}),
            link(size=4, annotations={"priority": 2, "audience": []}),
        ),
        numbered(
            tool_call("child", "glob", {}, parentToolCallId="late"),
            tool_call("late", "task", {"prompt": "Go"}),
            tool_result("child", "ok"),
        ),
        numbered(
            answer("a"),
            answer("x", parentToolCallId="s"),
            answer("b"),
            tool_call("c", "glob", {}, parentToolCallId="s"),
            answer("c"),
            answer("y", parentToolCallId="s"),
        ),
        numbered(*(update("shell_output", text="x", stream=name) for name in ("stdout", "stdout", "stderr"))),
        numbered(tool_call("long", "other", {"body": "🙂" * 3000})),
        [{"v": 1, "type": "session_update", "data": frame["data"]["update"]} for frame in UPDATES],
    ]
    for case, reference in zip(cases, run_sdk(cases), strict=True):
        assert_same_events(case, reference)
        assert_same_blocks(case, reference)


def record_turn(connection, session_id, prompt):
    """The frames of one turn in which every request is allowed."""
    path = f"/session/{session_id}"
    body = {"prompt": [{"type": "text", "text": prompt}]}
    cursor = connection.call("POST", f"{path}/prompt", body=body)["lastEventId"]
    frames = []
    with event_stream.subscribe(connection, session_id, last_event_id=cursor) as stream:
        for frame in stream:
            frames.append(frame)
            if frame["type"] == "permission_request":
                allow = {"outcome": {"outcome": "selected", "optionId": "proceed_once"}}
                connection.call("POST", f"{path}/permission/{frame['data']['requestId']}", body=allow)
            if frame["type"] in ("turn_complete", "turn_error"):
                return frames
    pytest.fail("the stream ended before the turn")


def test_frames_recorded_from_the_daemon(daemon):
    connection, note = daemon.connect(), daemon.workspace / "transcript-note.txt"
    session_id = connection.call("POST", "/session", body={"sessionScope": "thread"})["sessionId"]
    prompt = script(
        write_file(note, "high tide\n", thought="Write it down.", text="Writing."),
        shell(f"rm {note.name} && echo swept"),
        subagent("Nothing else."),
        {"chunks": ["All ", "done 🙂"]},
    )
    try:
        live = record_turn(connection, session_id, prompt)
        snapshot = connection.call("POST", f"/session/{session_id}/load", body={})["compactedReplay"]
        page = connection.call("GET", f"/session/{session_id}/transcript")["events"]
    finally:
        connection.request("DELETE", f"/session/{session_id}")

    recordings = [live, snapshot, page]
    for frames, reference in zip(recordings, run_sdk(recordings), strict=True):
        assert_same_events(frames, reference)
        assert_same_blocks(frames, reference)
        for text in every_format(frames).values():
            assert "+high tide" in text and "All done 🙂" in text

    blocks = blocks_of(live)
    previews = [block["preview"]["kind"] for block in blocks if block["kind"] == "tool"]
    assert previews == ["file_diff", "command", "subagent_delegation"]
    assert not any(block.get("streaming") for block in blocks)
    assert sum(block["usage"]["outputTokens"] for block in blocks if "usage" in block) == 5 * 10
    assert blocks_of(live + live) == blocks
