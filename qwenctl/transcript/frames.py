"""Build wire frames, for fixtures and for tests of an adapter."""

from typing import Any

from qwenctl.transcript.values import Json


def frame(wire_type: str, /, **data: Any) -> Json:
    return {"v": 1, "type": wire_type, "data": {"sessionId": "s1", **data}}


def update(kind: str, /, **fields: Any) -> Json:
    return frame("session_update", update={"sessionUpdate": kind, **fields})


def _chunk(kind: str, text: str, meta: Json) -> Json:
    return update(kind, content={"type": "text", "text": text}, **({"_meta": meta} if meta else {}))


def user(text: str, **meta: Any) -> Json:
    return _chunk("user_message_chunk", text, meta)


def answer(text: str, **meta: Any) -> Json:
    return _chunk("agent_message_chunk", text, meta)


def thought(text: str, **meta: Any) -> Json:
    return _chunk("agent_thought_chunk", text, meta)


def tool_call(call_id: str, name: str, args: object, **fields: Any) -> Json:
    return update("tool_call", toolCallId=call_id, toolName=name, rawInput=args, **fields)


def tool_result(call_id: str, text: str, status: str = "completed", **fields: Any) -> Json:
    content = [{"type": "content", "content": {"type": "text", "text": text}}]
    return update("tool_call_update", toolCallId=call_id, status=status, content=content, **fields)


def permission_request(request_id: str, call_id: str, title: str, args: object, **call: Any) -> Json:
    options = [
        {"optionId": "proceed_once", "name": "Allow", "kind": "allow_once"},
        {"optionId": "cancel", "name": "Reject", "kind": "reject_once"},
    ]
    tool = {"toolCallId": call_id, "title": title, "rawInput": args, **call}
    return frame("permission_request", requestId=request_id, toolCall=tool, options=options)


def vote(request_id: str, option_id: str) -> Json:
    return frame(
        "permission_resolved", requestId=request_id, outcome={"outcome": "selected", "optionId": option_id}
    )


def resync(last_delivered_id: int, earliest_available_id: int, reason: str = "ring_evicted") -> Json:
    ids = {"lastDeliveredId": last_delivered_id, "earliestAvailableId": earliest_available_id}
    return frame("state_resync_required", reason=reason, **ids)


def numbered(*frames: Json, start: int = 1, **envelope: Any) -> list[Json]:
    """The frames with consecutive ids, and with these envelope fields unless they have their own."""
    return [{"id": number, **envelope, **frame} for number, frame in enumerate(frames, start)]
