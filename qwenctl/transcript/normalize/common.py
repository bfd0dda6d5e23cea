"""What every event has, and the pieces that handlers are built from."""

from __future__ import annotations

from collections.abc import Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from qwenctl.transcript.redact import redact
from qwenctl.transcript.values import Json, as_object, is_number, is_text, pretty, string, summarize

if TYPE_CHECKING:
    from qwenctl.transcript.types import UiEvent, UiEventType

# Called with the payload, the object around it, and the common fields, which it may reuse as its event.
Handler = Callable[[Json, Json, Json], "list[UiEvent]"]
Check = Callable[[Any], bool]

_BACKGROUND_KINDS = ("agent", "monitor", "peer", "shell", "workflow")
_MAX_SEGMENT_ID = 512


class Malformed(Exception):
    """A payload lacks what its type requires. The argument, if any, goes into the debug event's text."""


def event(base: Json, type: UiEventType, /, **fields: Any) -> UiEvent:
    """A new event from the common fields and those of `fields` that are not None."""
    made: Any = {**base, "type": type}
    for key, value in fields.items():
        if value is not None:
            made[key] = value
    return made  # type: ignore[no-any-return]


def debug_dump(base: Json, reason: str, label: str, payload: object) -> UiEvent:
    return event(base, "debug", debugReason=reason, text=summarize(f"{label}: {pretty(redact(payload))}"))


def unrecognized(frame: Json, base: Json) -> list[UiEvent]:
    label = f"{string(frame, 'type', default='undefined')} (unrecognized daemon event)"
    return [debug_dump(base, "unrecognized_event", label, frame.get("data", ""))]


def one_of(*choices: str) -> Check:
    return choices.__contains__


def is_string(value: object) -> bool:
    return isinstance(value, str)


def is_flag(value: object) -> bool:
    return isinstance(value, bool)


def satisfies(data: Json, checks: dict[str, Check]) -> bool:
    return all(check(data.get(key)) for key, check in checks.items())


def require(data: Json, checks: dict[str, Check], *complaint: str) -> Json:
    """The checked fields of a payload."""
    if not satisfies(data, checks):
        raise Malformed(*complaint)
    return {key: data[key] for key in checks}


def copying(
    type: UiEventType,
    required: dict[str, Check],
    optional: dict[str, Check] | None = None,
    complaint: tuple[str, ...] = (),
) -> Handler:
    """A handler for a frame whose event repeats fields of the payload under the same names."""

    def handle(data: Json, frame: Json, base: Json) -> list[UiEvent]:
        extras = {key: data[key] for key, check in (optional or {}).items() if check(data.get(key))}
        return [event(base, type, **require(data, required, *complaint), **extras)]

    return handle


def silent(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    return []


def _parse_timestamp(value: object) -> float | None:
    if not isinstance(value, str):
        return value if is_number(value) else None
    try:
        if value.isdecimal():
            return int(value) if is_number(int(value)) else None
        moment = datetime.fromisoformat(value)
        return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)
    except ValueError:
        return None


def _find_timestamp(frame: Json, data: Json) -> float | None:
    update = as_object(data.get("update"))
    data_meta, update_meta = as_object(data.get("_meta")), as_object(update.get("_meta"))
    for holder in (frame, as_object(frame.get("_meta")), data_meta, update_meta):
        if is_number(stamp := holder.get("serverTimestamp")):
            return stamp
    for holder in (update_meta, update, data_meta, data):
        if "timestamp" in holder and (parsed := _parse_timestamp(holder["timestamp"])) is not None:
            return parsed
    return None


def _is_background_turn(turn: object) -> bool:
    return (
        isinstance(turn, dict)
        and satisfies(turn, {"turnId": is_text, "taskId": is_text, "kind": one_of(*_BACKGROUND_KINDS)})
        and is_number(turn.get("startedAt"))
        and turn["startedAt"] >= 0
        and all(isinstance(turn.get(key, ""), str) for key in ("label", "sourceTurnId", "toolUseId"))
    )


def _add_record_fields(base: Json, record: Json) -> None:
    ids = record.get("sourceRecordIds")
    if isinstance(ids, list) and (unique := list(dict.fromkeys(filter(is_string, ids)))):
        base["sourceRecordIds"] = unique
    if is_text(segment := record.get("segmentId")) and len(segment) <= _MAX_SEGMENT_ID:
        base["segmentId"] = segment
    if is_text(branch := record.get("branchRecordId")):
        base["branchRecordId"] = branch


def common_fields(frame: Json, data: Json, update: Json) -> Json:
    """The fields that every event of this frame has. It runs for each frame, hence the inlined checks."""
    base: Json = {"type": "debug"}  # Holds the first place, so that JSON lines open with the type.
    event_id = frame.get("id")
    if type(event_id) is int or is_number(event_id):
        base["eventId"] = event_id

    frame_meta = frame.get("_meta")
    stamp = frame_meta.get("serverTimestamp") if type(frame_meta) is dict else None
    if type(stamp) is not int or "serverTimestamp" in frame:
        stamp = _find_timestamp(frame, data)
    if stamp is not None:
        base["serverTimestamp"] = stamp

    prompt_id, turn = frame.get("promptId"), data.get("backgroundTurn")
    meta = update.get("_meta")
    if type(meta) is dict:
        if "qwenTranscript" in meta:
            _add_record_fields(base, as_object(meta["qwenTranscript"]))
        if prompt_id is None:
            prompt_id = meta.get("promptId")
        if meta.get("backgroundTurn") is not None:
            turn = meta["backgroundTurn"]
    if turn is not None and _is_background_turn(turn):
        base["backgroundTurn"] = turn
        if type(prompt_id) is not str:
            prompt_id = turn["turnId"]
    if prompt_id and type(prompt_id) is str:
        base["promptId"] = prompt_id

    originator = frame.get("originatorClientId")
    if originator and type(originator) is str:
        base["originatorClientId"] = originator
    return base
