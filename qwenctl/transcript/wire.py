"""Narrow an unknown JSON value to a well-formed frame of a known type."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeGuard

from qwenctl.transcript.normalize import WIRE_TYPES, normalize
from qwenctl.transcript.normalize.common import Check, is_string, one_of, satisfies
from qwenctl.transcript.values import is_count, is_number, is_text

if TYPE_CHECKING:
    from qwenctl.transcript.types import WireFrame


def _texts(*keys: str) -> dict[str, Check]:
    return dict.fromkeys(keys, is_text)


def _is_object(value: object) -> bool:
    return isinstance(value, dict)


# Required fields that the normalizer does not insist on, because it has a default or gives no event.
_ALSO_REQUIRED: dict[str, dict[str, Check]] = {
    "permission_request": {
        "sessionId": is_text,
        "toolCall": _is_object,
        "options": lambda options: isinstance(options, list),
    },
    "permission_resolved": {"outcome": _is_object},
    "permission_already_resolved": {"sessionId": is_text, "outcome": _is_object},
    "model_switched": _texts("sessionId", "modelId"),
    "model_switch_failed": _texts("sessionId", "requestedModelId", "error"),
    "session_died": _texts("sessionId", "reason"),
    "session_closed": _texts("sessionId", "reason"),
    "client_evicted": _texts("reason"),
    "stream_error": _texts("error"),
    "slow_client_warning": dict.fromkeys(("queueSize", "maxQueued", "lastEventId"), is_number),
    "source_changed": {"sessionId": is_text, "revision": is_count},
    "pending_prompt_added": {"promptId": is_text, "text": is_string, "queuedAt": is_number},
    "pending_prompt_started": {"promptId": is_text, "text": is_string},
    "pending_prompt_completed": {"promptId": is_text, "state": one_of("completed", "removed")},
    "turn_complete": _texts("sessionId", "stopReason"),
    "turn_error": _texts("sessionId", "message"),
    "user_shell_command": _texts("command"),
    "replay_complete": {"replayedCount": is_count},
}


def has_known_type(frame: object) -> bool:
    """Whether the type is one that the normalizer reads, whatever the payload."""
    return isinstance(frame, dict) and is_text(frame.get("type")) and frame["type"] in WIRE_TYPES


def is_known_frame(frame: object, wire_type: str | None = None) -> TypeGuard[WireFrame]:
    """Whether this is a frame of a known type, or of the given one, with its required fields."""
    if not (isinstance(frame, dict) and has_known_type(frame) and _is_object(frame.get("data"))):
        return False
    if wire_type not in (None, frame["type"]):
        return False
    if frame["type"] == "session_update":
        return True
    is_complete = satisfies(frame["data"], _ALSO_REQUIRED.get(frame["type"], {}))
    return is_complete and all(event["type"] != "debug" for event in normalize(frame))
