"""Turn one wire frame into zero or more UI events. Stateless, and no JSON value makes it raise."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qwenctl.transcript.normalize import session, workspace
from qwenctl.transcript.normalize.common import (
    Handler,
    Malformed,
    common_fields,
    debug_dump,
    silent,
    unrecognized,
)
from qwenctl.transcript.normalize.tools import PLAN_TOOL_CALL_ID
from qwenctl.transcript.normalize.updates import UPDATE_HANDLERS, unknown_update
from qwenctl.transcript.redact import redact

if TYPE_CHECKING:
    from qwenctl.transcript.types import UiEvent

__all__ = ["PLAN_TOOL_CALL_ID", "WIRE_TYPES", "normalize"]

_HANDLERS: dict[str, Handler] = {**session.HANDLERS, **workspace.HANDLERS}

WIRE_TYPES = frozenset({"session_update", *_HANDLERS})


def normalize(
    frame: Any,
    *,
    client_id: str | None = None,
    suppress_own_user_echo: bool = False,
    include_raw_event: bool = False,
) -> list[UiEvent]:
    """The UI events of a frame. An unknown or malformed frame gives one `debug` event.

    The frame is never changed, but the events may share parts with it.
    """
    if not isinstance(frame, dict):
        raw = {"rawEvent": redact(frame)} if include_raw_event else {}
        return [debug_dump({"type": "debug", **raw}, "malformed_payload", "frame", frame)]

    wire_type, data = frame.get("type"), frame.get("data")
    payload = data if isinstance(data, dict) else {}
    update = payload.get("update")
    if not isinstance(update, dict):
        update = payload  # Transcript pages carry the update directly.
    kind = update.get("sessionUpdate") if wire_type == "session_update" else None
    handle_update = UPDATE_HANDLERS.get(kind) if type(kind) is str else None
    if handle_update is silent:
        return []
    base = common_fields(frame, payload, update)
    if include_raw_event:
        base["rawEvent"] = {**frame, "data": redact(data)} if "data" in frame else frame

    if wire_type == "session_update":
        if handle_update is None:
            return [unknown_update(update if isinstance(data, dict) else frame.get("data", ""), base)]
        is_own = suppress_own_user_echo and client_id and base.get("originatorClientId") == client_id
        return [] if is_own and kind == "user_message_chunk" else handle_update(update, payload, base)

    handle = _HANDLERS.get(wire_type) if isinstance(wire_type, str) else None
    if handle is None:
        return unrecognized(frame, base)
    try:
        return handle(payload, frame, base)
    except Malformed as problem:
        text = problem.args[0] if problem.args else f"malformed {wire_type} payload"
        return [debug_dump(base, "malformed_payload", str(wire_type), text)]
