"""Questions that a UI asks of a transcript snapshot."""

from __future__ import annotations

from datetime import UTC, datetime, tzinfo
from typing import TYPE_CHECKING

from qwenctl.transcript.blocks import format_missed_range

if TYPE_CHECKING:
    from qwenctl.transcript.state import Transcript
    from qwenctl.transcript.types import Block, ToolProgress


def blocks(transcript: Transcript) -> tuple[Block, ...]:
    return transcript.blocks


def blocks_by_event_id(transcript: Transcript) -> list[Block]:
    """The blocks in the daemon's order.

    A block without an id stays behind the one before it, and a tool stays ahead of its own permission
    request and of its subagent's blocks, although its last update comes after them.
    """
    keys: list[float] = []
    earliest_of_call: dict[str, float] = {}
    for block in transcript.blocks:
        keys.append(block.get("eventId", keys[-1] if keys else float("-inf")))
    for position in reversed(range(len(keys))):
        block = transcript.blocks[position]
        if block["kind"] == "tool":
            keys[position] = min(keys[position], earliest_of_call.get(block["toolCallId"], keys[position]))
        owner = block.get("toolCallId" if block["kind"] == "permission" else "parentToolCallId")
        if isinstance(owner, str):
            earliest_of_call[owner] = min(keys[position], earliest_of_call.get(owner, keys[position]))
    return [transcript.blocks[position] for position in sorted(range(len(keys)), key=keys.__getitem__)]


def pending_permissions(transcript: Transcript) -> list[Block]:
    return [block for block in transcript.blocks if block["kind"] == "permission" and "resolved" not in block]


def current_tool(transcript: Transcript) -> Block | None:
    return transcript.current_tool


def approval_mode(transcript: Transcript) -> str | None:
    return transcript.approval_mode


def tool_progress(transcript: Transcript, tool_call_id: str) -> ToolProgress | None:
    """The latest progress that a call reported."""
    return transcript.tool_progress.get(tool_call_id)


def subagent_children(transcript: Transcript, tool_call_id: str) -> list[Block]:
    """The tools that the subagent of this call ran."""
    return list(filter(is_subagent_child, transcript.children.get(tool_call_id, ())))


def is_subagent_child(block: Block) -> bool:
    return block["kind"] == "tool" and "parentToolCallId" in block


def block_timestamp(block: Block, *, zone: tzinfo = UTC, pattern: str = "%Y-%m-%d %H:%M:%S %Z") -> str:
    """When the daemon stamped the block, or an empty string if it did not."""
    try:
        return datetime.fromtimestamp(block["serverTimestamp"] / 1000, zone).strftime(pattern)
    except (KeyError, OSError, OverflowError, ValueError):
        return ""


def missed_range(transcript: Transcript) -> str | None:
    """The events that the last resync skipped, in words."""
    resync = transcript.last_resync
    return format_missed_range(resync["lastDeliveredId"], resync["earliestAvailableId"]) if resync else None
