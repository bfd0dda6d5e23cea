"""Tool calls, plans and permissions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qwenctl.transcript.normalize.common import Malformed, event
from qwenctl.transcript.redact import mask_secrets, redact
from qwenctl.transcript.toolcalls import checklist, content_text, split_mcp_name
from qwenctl.transcript.values import (
    Json,
    as_list,
    as_object,
    first,
    is_number,
    nonblank,
    objects,
    present,
    pretty,
    string,
    summarize,
)

if TYPE_CHECKING:
    from qwenctl.transcript.types import UiEvent

PLAN_TOOL_CALL_ID = "daemon-plan"


def _progress(update: Json, meta: Json, base: Json) -> list[UiEvent]:
    call_id = string(update, "toolCallId")
    if not call_id:
        return []
    progress: Json = {k: v for k, v in as_object(meta.get("shellProgress")).items() if is_number(v)}
    if step := content_text(update.get("content")):
        progress["step"] = mask_secrets(step)
    return [event(base, "tool.update", toolCallId=call_id, status="in_progress", progress=progress)]


def _add_origin(made: Json, update: Json, meta: Json) -> None:
    """Say which server or subagent the call belongs to."""
    provenance = update.get("provenance")
    if provenance in ("builtin", "mcp", "subagent"):
        made["provenance"] = provenance
        if provenance == "mcp" and (server := string(update, "serverId")):
            made["serverId"] = server
    elif mcp_name := split_mcp_name(made.get("toolName", "")):
        made["provenance"], made["serverId"] = "mcp", mcp_name[0]
    for key in ("parentToolCallId", "subagentType"):
        if (key in update or key in meta) and (value := string(update, key, default=string(meta, key))):
            made[key] = value
    if made.get("parentToolCallId") == made["toolCallId"]:
        del made["parentToolCallId"]


def _add_payloads(made: Json, update: Json, meta: Json) -> None:
    for key in ("content", "locations"):
        if key in update:
            made[key] = redact(update[key])
    ready = meta.get("subagentSessionReady")
    raw_input, raw_output = (
        first(update, "rawInput", "input", "args"),
        first(update, "rawOutput", "output", "result"),
    )
    if raw_input is not None:
        made["rawInput"] = redact(raw_input)
        made["details"] = summarize(made["rawInput"])
    if raw_output is not None:
        made["rawOutput"] = redact(raw_output)
        if raw_input is None:
            made["details"] = summarize(made["rawOutput"])
        if type(raw_output) is dict and type(raw_output.get("subagentSessionReady")) is bool:
            ready = raw_output["subagentSessionReady"]
    if type(ready) is bool:
        made["subagentSessionReady"] = ready
    if "qwenTranscript" in meta and (text := string(as_object(meta["qwenTranscript"]), "resultPreviewText")):
        made["resultPreview"] = {"kind": "text", "text": text}


def tool_update(update: Json, data: Json, base: Any) -> list[UiEvent]:
    meta = as_object(update.get("_meta"))
    status, kind, title = string(update, "status"), string(update, "kind"), string(update, "title")
    is_progress = "shellProgress" in meta or meta.get("subagentProgress") is True
    if is_progress and status == "in_progress" and kind is None:
        return _progress(update, meta, base)

    name = string(update, "toolName", "name")
    if name is None:
        name = string(meta, "toolName", "name")
    if title is not None:
        title = mask_secrets(title)
    elif update["sessionUpdate"] == "tool_call":
        title = kind if name is None else name
    call_id = string(update, "toolCallId")
    if not call_id:
        text = "Tool update missing toolCallId" + (f" ({title})" if title else "")
        code = "daemon.protocol.tool_update_missing_tool_call_id"
        return [event(base, "error", code=code, recoverable=True, text=text)]

    base["type"], base["toolCallId"] = "tool.update", call_id
    for key, value in (("status", status), ("title", title), ("toolName", name), ("toolKind", kind)):
        if value:
            base[key] = value
    _add_origin(base, update, meta)
    _add_payloads(base, update, meta)
    return [base]


def plan(update: Json, data: Json, base: Json) -> list[UiEvent]:
    entries, meta = as_list(update.get("entries")), as_object(update.get("_meta"))
    numbered = f"{PLAN_TOOL_CALL_ID}-{base['eventId']}" if "eventId" in base else PLAN_TOOL_CALL_ID
    call_id = string(as_object(meta.get("qwenTranscript")), "planToolCallId", default=numbered)
    plan_id = string(as_object(meta.get("qwenTodoPlan")), "id")
    output = present(
        entries=entries,
        stats=meta["stats"] if isinstance(meta.get("stats"), dict) else None,
        plan={"id": plan_id, "sourceCallId": call_id} if plan_id else None,
        sessionWorkflow=True if meta.get("qwenSessionWorkflow") is True else None,
    )
    content = [{"type": "content", "content": {"type": "text", "text": checklist(entries)}}]
    names = {"title": "Updated Plan", "toolName": "todo_write", "toolKind": "updated_plan"}
    fields = {"toolCallId": call_id, "status": "completed", "content": content, "rawOutput": redact(output)}
    return [event(base, "tool.update", **names, **fields)]


def _request_id(data: Json, frame: Json) -> str:
    request_id: str | None = string(data, "requestId")
    if not request_id:
        raise Malformed(frame.get("data", ""))
    return request_id


def _option(option: Json) -> Any:
    # An "always allow" option quotes the command.
    masked = option.copy()
    for key, value in option.items():
        if key not in ("optionId", "kind") and isinstance(value, str):
            masked[key] = mask_secrets(value)
    label = string(masked, "label", "title", "name", "optionId")
    description = string(masked, "description") or None
    return present(optionId=option["optionId"], label=label, description=description, raw=masked)


def permission_request(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    request_id, call = _request_id(data, frame), redact(data.get("toolCall"))
    if "toolCall" in data:
        base["toolCall"] = call
    fields = {
        "requestId": request_id,
        "sessionId": string(data, "sessionId"),
        "title": string(as_object(call), "title", "name", "kind", "toolName", default="Tool permission"),
        "options": [_option(option) for option in objects(data.get("options")) if string(option, "optionId")],
    }
    return [event(base, "permission.request", **fields)]


def _outcome(data: Json) -> str:
    outcome = data.get("outcome")
    if isinstance(outcome, str):
        return outcome
    if not isinstance(outcome, dict):
        return nonblank(data, "status", "reason") or pretty(redact(data))
    verdict: str = string(outcome, "outcome", default="selected")
    option = string(outcome, "optionId")
    return f"{verdict}:{option}" if option else verdict


def permission_resolved(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    request_id = _request_id(data, frame)
    voter = string(data, "voterClientId", default=base.get("originatorClientId")) or None
    return [
        event(base, "permission.resolved", requestId=request_id, outcome=_outcome(data), voterClientId=voter)
    ]
