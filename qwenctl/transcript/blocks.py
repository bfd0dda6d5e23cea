"""Build one block from an event, or merge an event into it. The reducer and the terminal stream share these.

A merge sets fields of the block and never changes a nested value, so a shallow copy protects a snapshot.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from qwenctl.transcript.previews import result_preview, tool_preview
from qwenctl.transcript.toolcalls import split_mcp_name
from qwenctl.transcript.values import Json, as_object, nonblank, pick, present, pretty, summarize

if TYPE_CHECKING:
    from qwenctl.transcript.types import Block, BlockKind, UiEvent, Usage

_AGENT_DELTAS = ("assistant.text.delta", "thought.text.delta")
_NEEDED_TO_JOIN = {"type", "text", "eventId", "promptId"}
_JOINABLE = {*_NEEDED_TO_JOIN, "serverTimestamp", "originatorClientId", "sessionId"}
TEXT_KINDS: dict[str, BlockKind] = {
    "user.text.delta": "user",
    "assistant.text.delta": "assistant",
    "thought.text.delta": "thought",
}
ATTACHMENT_TYPES = ("user.image.delta", "user.file.delta", "user.resource_link.delta")
NOTICE_TYPES = ("status", "error", "debug", "model.changed", "session.branched")

_STAMPS = ("eventId", "serverTimestamp", "segmentId")
_REPLACED_TOOL_FIELDS = frozenset(
    {"content", "eventId", "locations", "rawInput", "rawOutput", "status", "title", "toolKind", "toolName"}
)
_NOTICE_FIELDS = {
    "error": ("code", "promptId", "errorKind", "source"),
    "status": ("source", "data"),
    "debug": ("source", "data", "debugReason"),
}
_LINK_DETAILS = ("mimeType", "size", "description", "title", "annotations", "_meta")


def new_block(kind: BlockKind, event: UiEvent, *copied: str) -> Block:
    """A block that has the event's stamps and the `copied` fields. The reducer gives it its id."""
    block: Block = {"id": "", "kind": kind}
    block.update(pick(event, _STAMPS + copied))
    if "backgroundTurn" in event and kind not in ("user", "assistant", "thought"):
        block["backgroundTurn"] = event["backgroundTurn"]
        if kind != "error" or "promptId" not in block:
            block["promptId"] = event["backgroundTurn"]["turnId"]
    return block


def format_missed_range(last_delivered_id: float, earliest_available_id: float) -> str:
    """Name the events that lie between the last one delivered and the first one still held."""
    start, end = last_delivered_id + 1, earliest_available_id - 1
    if start > end:
        return "no events lost (resync requested without gap)"
    if start == end:
        return f"missed 1 daemon event (id {pretty(start)})"
    return f"missed daemon events {pretty(start)}-{pretty(end)}"


def notice_block(event: UiEvent) -> Block:
    """The status, error or debug block for an event that is a notice."""
    event_type = event["type"]
    if event_type == "status" or event_type == "error" or event_type == "debug":
        return new_block(event_type, event, "text", *_NOTICE_FIELDS[event_type])
    if event_type == "session.state_resync_required":
        missed = format_missed_range(event["lastDeliveredId"], event["earliestAvailableId"])
        if not event["earliestAvailableId"]:  # the daemon's ids start at 1
            missed = f"some events after id {pretty(event['lastDeliveredId'])} are no longer to be had"
        return {**new_block("error", event), "text": f"State resync required: {missed}."}
    if event_type == "model.changed":
        return {**new_block("status", event), "text": f"Model switched: {event['modelId']}"}
    return {
        **new_block("status", event),
        "text": f'Branched conversation "{event["displayName"]}". You are now in the branch.',
        "source": "session_branched",
        "data": pick(event, ("sourceSessionId", "newSessionId", "displayName")),
    }


def tool_block(event: UiEvent) -> Block:
    """The block for the first update of a call."""
    block = new_block("tool", event, "toolCallId")
    block["title"] = event.get("toolName") or event.get("toolKind") or "Tool"
    block["status"] = "pending"
    merge_tool_update(block, event)
    return block


def merge_tool_update(block: Block, event: UiEvent) -> None:
    fields: Any = block
    for key, value in event.items():
        if key in _REPLACED_TOOL_FIELDS:
            fields[key] = value
    if "rawInput" in event or "preview" not in block:
        title, name, kind = event.get("title"), event.get("toolName"), event.get("toolKind")
        block["preview"] = tool_preview(event.get("rawInput"), title=title, tool_name=name, tool_kind=kind)
    if event.get("details"):
        block["details"] = event["details"]
    if "rawOutput" in event and as_object(event["rawOutput"]).get("status") == "background":
        block["background"] = True
    if "subagentSessionReady" in event:
        block["subagentSessionReady"] = block.get("subagentSessionReady") or event["subagentSessionReady"]
    if "parentToolCallId" in event:
        block.setdefault("parentToolCallId", event["parentToolCallId"])
    if "subagentType" in event:
        block.setdefault("subagentType", event["subagentType"])
    if "sourceRecordIds" in event:
        records = block.get("sourceRecordIds", []) + event["sourceRecordIds"]
        block["sourceRecordIds"] = list(dict.fromkeys(records))

    output, content = block.get("rawOutput"), block.get("content")
    if result := event.get("resultPreview") or result_preview(
        output, content, tool_name=block.get("toolName")
    ):
        block["resultPreview"] = result
    elif "rawOutput" in event or "content" in event:
        block.pop("resultPreview", None)


def permission_block(event: UiEvent) -> Block:
    block = new_block("permission", event, "requestId", "title", "options", "toolCall")
    call = as_object(event.get("toolCall"))
    block["preview"] = tool_preview(call, title=event["title"])
    names = present(
        sessionId=event.get("sessionId") or None,
        toolCallId=nonblank(call, "toolCallId", "id"),
        toolName=nonblank(as_object(call.get("_meta")), "toolName") or nonblank(call, "toolName", "name"),
        toolKind=nonblank(call, "kind"),
    )
    block.update(names)
    return block


def adopt_request(tool: Block, permission: Block) -> None:
    """Fill in a call whose arguments came only in its permission request."""
    call = as_object(permission.get("toolCall"))
    if tool.get("rawInput") or not call.get("rawInput"):
        return
    # The tool's title is bare ("Shell"), or names the wrapper of an MCP call; the request's lacks the tool.
    subject = (nonblank(call, "title") or "").removesuffix(":")
    name = permission.get("toolName", "")
    name = name if split_mcp_name(name) else tool["title"]
    if subject not in tool["title"]:
        tool["title"] = subject if subject.startswith(name) else f"{name}: {subject}"
    tool["rawInput"], tool["preview"] = call["rawInput"], permission["preview"]
    if tool.get("details", "{}") == "{}":
        tool["details"] = summarize(call["rawInput"])
    if call.get("locations") and not tool.get("locations"):
        tool["locations"] = call["locations"]


def _merge_link(known: Json, link: Json) -> Json:
    """Earlier fields win, unless they are null."""
    merged = {**link, **known}
    for key in _LINK_DETAILS:
        earlier, later = known.get(key), link.get(key)
        if earlier is None and key in link:
            merged[key] = later
        elif isinstance(earlier, dict) and isinstance(later, dict):
            merged[key] = {**earlier, **later, **{k: v for k, v in earlier.items() if v is not None}}
    return merged


def attach(block: Block, event: UiEvent) -> None:
    """Add an image, file or link to a user block."""
    if "meta" in event:
        block["meta"] = {**block.get("meta", {}), **event["meta"]}
    if event["type"] == "user.image.delta":
        block["images"] = [*block.get("images", []), pick(event, ("data", "mimeType", "attachmentId"))]
    elif event["type"] == "user.file.delta":
        block["files"] = [*block.get("files", []), pick(event, ("name", "mimeType", "attachmentId"))]
    else:
        links = {link["uri"]: link for link in block.get("resourceLinks", [])}
        link = event["resourceLink"]
        links[link["uri"]] = _merge_link(links.get(link["uri"], {}), link)
        block["resourceLinks"] = list(links.values())
        block.update(pick(event, ["eventId"]))


def add_usage(total: Usage | None, usage: Usage) -> Usage:
    before = total or {"inputTokens": 0, "outputTokens": 0}
    return {
        "inputTokens": before["inputTokens"] + usage["inputTokens"],
        "outputTokens": before["outputTokens"] + usage["outputTokens"],
        "cachedTokens": before.get("cachedTokens", 0) + usage.get("cachedTokens", 0),
    }


def is_other_prompt(one: str | None, other: str | None) -> bool:
    """Whether two prompt ids are both known and differ."""
    return one is not None and other is not None and one != other


def is_same_record(previous: Block | UiEvent, event: UiEvent) -> bool:
    return previous.get("sourceRecordIds") == event.get("sourceRecordIds") and not is_other_prompt(
        previous.get("promptId"), event.get("promptId")
    )


def joined_deltas(events: Iterable[UiEvent]) -> Iterator[UiEvent]:
    """Join each run of agent deltas that differ only in text, time and a rising id. Its first stays alone."""
    texts: list[str] = []
    last: Any = None
    for event in events:
        if (
            last is not None
            and event["type"] == last["type"]
            and event.keys() == last.keys()
            and event["promptId"] == last["promptId"]
            and event["eventId"] > last["eventId"]
        ):
            texts.append(event["text"])
            last = event
            continue
        if texts:
            yield {**last, "text": "".join(texts)}  # type: ignore[typeddict-item]
            texts = []
        yield event
        is_plain = event["type"] in _AGENT_DELTAS and _NEEDED_TO_JOIN <= event.keys() <= _JOINABLE
        last = event if is_plain else None
    if texts:
        yield {**last, "text": "".join(texts)}  # type: ignore[typeddict-item]


def part_separator(before: str, part: str) -> str:
    """What goes between two parts of one prompt."""
    return "\n" if before and not before.endswith("\n") and not part.startswith("\n") else ""


def continues_text(previous: Block | UiEvent, event: UiEvent) -> bool:
    """Whether a delta belongs to the same message as the text of its kind before it."""
    if not is_same_record(previous, event):
        return False
    if "sourceRecordIds" in event and event["type"] == "user.text.delta":
        return True  # The parts of one saved prompt.
    return previous.get("segmentId") == event.get("segmentId") and not (
        ("meta" in previous and previous["meta"].get("qwenDiscreteMessage") is True)
        or ("meta" in event and event["meta"].get("qwenDiscreteMessage") is True)
    )
