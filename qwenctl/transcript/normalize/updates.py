"""The kinds of `session_update`: text, attachments, usage and shell output."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qwenctl.transcript.normalize import tools
from qwenctl.transcript.normalize.common import Handler, debug_dump, event, silent
from qwenctl.transcript.redact import redact
from qwenctl.transcript.values import Json, as_object, is_number, is_text, number, objects, pretty, string

if TYPE_CHECKING:
    from qwenctl.transcript.types import UiEvent, UiEventType

_IMAGE_SIGNATURES = {
    "iVBORw0KGg": "image/png",
    "/9j/": "image/jpeg",
    "R0lGOD": "image/gif",
    "UklGR": "image/webp",
}
# The `_meta.source` of a background notice, and the `_meta` field that holds its data.
_BACKGROUND_NOTICES = {
    "background_task_completed": "backgroundTask",
    "background_notification_turn_started": "backgroundTurn",
}
_MAX_OUTPUT_DEPTH = 64


def _text(update: Json) -> str:
    content = update.get("content")
    text = content.get("text") if type(content) is dict else content
    return text if type(text) is str else ""


def _public_meta(update: Json) -> Json | None:
    meta = update.get("_meta")
    if type(meta) is not dict:
        return None
    public: Json = redact(meta)
    public.pop("qwenTranscript", None)
    return public or None


def _image(content: Json, base: Json, meta: Json | None) -> list[UiEvent]:
    source = as_object(content.get("source"))
    data = (
        string(source, "data") if string(source, "url") or string(source, "data") else string(content, "data")
    )
    if not data:
        return []
    mime_type = string(content, "mediaType", "mimeType", "media_type", default=string(source, "mediaType"))
    if mime_type in (None, "", "image/*"):
        head = data.partition(",")[2] if data.startswith("data:") else data
        sniffed = (kind for signature, kind in _IMAGE_SIGNATURES.items() if head.startswith(signature))
        mime_type = next(sniffed, "image/*")
    attachment = string(content, "attachmentId") or None
    return [
        event(base, "user.image.delta", data=data, mimeType=mime_type, attachmentId=attachment, meta=meta)
    ]


def _user_chunk(update: Json, data: Json, base: Json) -> list[UiEvent]:
    content, meta, text = as_object(update.get("content")), _public_meta(update), _text(update)
    kind, attachment = content.get("type"), string(content, "attachmentId")
    has_uri = is_text(content.get("uri"))
    if kind == "resource_link" and has_uri and string(content, "name") is not None:
        return [event(base, "user.resource_link.delta", resourceLink=redact(content), meta=meta)]
    if kind in ("resource", "resource_link") and has_uri:
        return []
    if kind in ("image", "resource") and attachment and content.keys().isdisjoint(("data", "url", "source")):
        if kind == "resource":
            names = {"name": attachment, "attachmentId": attachment}
            mime_type = string(content, "mimeType", default="")
            return [event(base, "user.file.delta", **names, mimeType=mime_type, meta=meta)]
        text = "[Attachment is no longer available]"
    elif kind == "image" and (image := _image(content, base, meta)):
        return image
    return [event(base, "user.text.delta", text=text, meta=meta)] if text else []


def _delta(type: UiEventType, update: Json, base: Any) -> list[UiEvent]:
    if not (text := _text(update)):
        return []
    base["type"], base["text"] = type, text
    if "_meta" in update and (meta := _public_meta(update)):
        if is_text(parent := meta.get("parentToolCallId")):
            base["parentToolCallId"] = parent
        base["meta"] = meta
    return [base]


def timed_cancellation(timing: object, base: Json) -> list[UiEvent]:
    """The event for a `promptCancelled` record, if it is complete."""
    record = as_object(timing)
    elapsed, cancelled_at = number(record, "elapsedMs", default=-1), number(record, "cancelledAt")
    prompt_id = string(record, "promptId") or base.get("promptId")
    if not prompt_id or elapsed < 0 or cancelled_at is None:
        return []
    return [
        event(base, "prompt.cancelled", promptId=prompt_id, elapsedMs=elapsed, serverTimestamp=cancelled_at)
    ]


def _usage(counts: Json, parent: str | None, base: Json) -> list[UiEvent]:
    tokens_in, tokens_out = number(counts, "inputTokens"), number(counts, "outputTokens")
    if tokens_in is None and tokens_out is None:
        return []
    usage: Json = {"inputTokens": tokens_in or 0, "outputTokens": tokens_out or 0}
    if is_number(cached := counts.get("cachedReadTokens")):
        usage["cachedTokens"] = cached
    return [event(base, "assistant.usage", usage=usage, parentToolCallId=parent)]


def _agent_chunk(update: Json, data: Json, base: Json) -> list[UiEvent]:
    meta = update.get("_meta")
    if type(meta) is not dict:
        return _delta("assistant.text.delta", update, base)
    source, parent = string(meta, "source"), string(meta, "parentToolCallId") or None
    if source in _BACKGROUND_NOTICES:
        if _BACKGROUND_NOTICES[source] in meta:
            base["data"] = redact(meta[_BACKGROUND_NOTICES[source]])
        return [event(base, "status", source=source, text=_text(update))]
    if parent is None and "promptCancelled" in meta:
        return timed_cancellation(meta["promptCancelled"], base)
    usage = _usage(as_object(meta["usage"]), parent, base) if "usage" in meta else []
    return _delta("assistant.text.delta", update, base) + usage


def _thought_chunk(update: Json, data: Json, base: Json) -> list[UiEvent]:
    return _delta("thought.text.delta", update, base)


def _output_text(value: object, depth: int = 0) -> str:
    if isinstance(value, str):
        return value
    if depth <= _MAX_OUTPUT_DEPTH:
        if isinstance(value, list):
            return "\n".join(filter(None, [_output_text(item, depth + 1) for item in value]))
        if isinstance(value, dict):
            text: str | None = string(value, "text", "output", "stdout", "stderr", "rawOutput")
            if text is not None:
                return text
            if "content" in value and (nested := _output_text(value["content"], depth + 1)):
                return nested
    return pretty(redact(value))


def shell_output(output: object, outer: Json, base: Json) -> list[UiEvent]:
    """Output of a command. `outer` is the second place to look for its stream and source."""
    text = _output_text(output)
    if not text:
        return []
    holders = (as_object(output), outer)
    streams = [holder["stream"] for holder in holders if holder.get("stream") in ("stdout", "stderr")]
    sources = (
        string(holder, "source") or string(as_object(holder.get("_meta")), "source") for holder in holders
    )
    is_users = next(filter(None, sources), None) == "user-shell"
    type: UiEventType = "user.shell.output" if is_users else "shell.output"
    return [event(base, type, text=text, stream=streams[0] if streams else None)]


def _available_commands(update: Json, data: Json, base: Json) -> list[UiEvent]:
    commands = objects(update.get("availableCommands"))
    return [event(base, "session.available_commands", count=len(commands), commands=commands)]


def reported_mode(mode: object, source: str, data: Json, base: Json) -> list[UiEvent]:
    """The approval mode from a frame that states it without saying what it was before."""
    if not is_text(mode):
        return []
    fields = {"sessionId": string(data, "sessionId"), "next": mode, "persisted": False, "source": source}
    return [event(base, "session.approval_mode.changed", **fields)]


def _current_mode(update: Json, data: Json, base: Json) -> list[UiEvent]:
    return reported_mode(update.get("currentModeId"), "current_mode_update", data, base)


def unknown_update(update: object, base: Json) -> UiEvent:
    kind = string(as_object(update), "sessionUpdate")
    reason = "unrecognized_session_update" if kind and kind.strip() else "malformed_payload"
    return debug_dump(base, reason, "session_update" if kind is None else kind, update)


UPDATE_HANDLERS: dict[str, Handler] = {
    "user_message_chunk": _user_chunk,
    "agent_message_chunk": _agent_chunk,
    "agent_thought_chunk": _thought_chunk,
    "tool_call": tools.tool_update,
    "tool_call_update": tools.tool_update,
    "plan": tools.plan,
    "shell_output": shell_output,
    "tool_output": shell_output,
    "available_commands_update": _available_commands,
    "current_mode_update": _current_mode,
    "session_info_update": silent,
    "usage_update": silent,
}
