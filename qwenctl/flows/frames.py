"""Reading wire frames. Live, replayed and saved ones differ in where they keep the same facts."""

from collections.abc import Mapping
from typing import Any

from qwenctl.transcript.values import as_object

Frame = dict[str, Any]

TURN_ENDS = ("turn_complete", "turn_error")
SESSION_ENDS = ("session_closed", "session_died")
GAP = "state_resync_required"
TEXT_UPDATES = ("agent_message_chunk", "agent_thought_chunk")


def part(value: object, key: str) -> dict[str, Any]:
    """The object under `key`, or an empty one."""
    return as_object(as_object(value).get(key))


def update_of(frame: Frame) -> dict[str, Any]:
    data = frame.get("data")
    if frame.get("type") != "session_update" or not isinstance(data, dict):
        return {}
    return as_object(data.get("update", data))  # saved frames hold it directly


def text_of(update: Mapping[str, Any]) -> str:
    text = part(update, "content").get("text")
    return text if isinstance(text, str) else ""


def with_text(frame: Frame, text: str) -> Frame:
    update = update_of(frame)
    update = {**update, "content": {**part(update, "content"), "text": text}}
    return {**frame, "data": {**frame["data"], "update": update} if "update" in frame["data"] else update}


def prompt_id_of(frame: Frame) -> str | None:
    found: str | None = (
        frame.get("promptId")
        or part(frame, "data").get("promptId")
        or part(update_of(frame), "_meta").get("promptId")
    )
    return found


def time_of(frame: Frame) -> float:
    """Milliseconds on the daemon's clock, or 0. A frame from disk gives the time when it first happened."""
    stamp = part(update_of(frame), "_meta").get("timestamp") or part(frame, "_meta").get("serverTimestamp")
    return stamp if isinstance(stamp, int | float) else 0


def starts_turn(frame: Frame) -> bool:
    """Whether this is part of a prompt, and not a message that was slipped into a running turn."""
    update = update_of(frame)
    source = part(update, "_meta").get("source")
    return update.get("sessionUpdate") == "user_message_chunk" and source in (
        None,
        "bridge-echo",
        "slash_command",
    )


def gap_frame(reason: str, *, after: int = 0, before: int = 0) -> Frame:
    """Our own announcement that frames are missing, in the daemon's words for it."""
    data = {"reason": reason, "lastDeliveredId": after, "earliestAvailableId": before}
    return {"v": 1, "type": GAP, "data": data}
