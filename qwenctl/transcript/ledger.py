"""The reducer's working copy of a transcript: the blocks, and where to find each of them in O(1)."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from qwenctl.transcript.blocklist import BlockList
from qwenctl.transcript.blocks import add_usage
from qwenctl.transcript.toolcalls import IN_FLIGHT

if TYPE_CHECKING:
    from qwenctl.transcript.types import Block, Usage

_BACKGROUND_NOTIFICATION = "background_notification"


class Ledger:
    """Blocks and their indexes. Every index holds positions in `blocks`."""

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        self.blocks = BlockList()
        self.tools: dict[str, int] = {}
        self.permissions: dict[str, int] = {}
        self.cancellations: dict[str, int] = {}
        self.turn_starts: list[int] = []
        self.unresolved: set[int] = set()
        # By the id of a tool call:
        self.requests: dict[str, int] = {}
        self.orphans: dict[str, list[int]] = {}
        # Calls in flight, in the order they began, with their prompt.
        self.in_flight: dict[str, str | None] = {}
        self.current_call: str | None = None
        self.interrupted: set[str] = set()
        # By the subagent's call id, or None for the main agent:
        self.open_text: dict[str | None, int] = {}
        self.latest_answer: dict[str | None, int] = {}
        # Of the turn under way:
        self.tool_by_record: dict[str, int] = {}
        self.unplaced_usage: Usage | None = None
        self.shell_command: Block | None = None
        for block in blocks:
            self.append(block.copy())

    def append(self, block: Block) -> int:
        kind = block["kind"]
        if kind == "user":
            self.place_usage()
            self.latest_answer.pop(None, None)
            self.tool_by_record.clear()
        position = self.blocks.append(block)
        if kind == "assistant":
            self.latest_answer[block.get("parentToolCallId")] = position
        elif kind == "tool":
            self.tools[block["toolCallId"]] = position
            self.index_tool(position, block.get("promptId"))
            for orphan in self.orphans.pop(block["toolCallId"], ()):
                self.blocks.edit(orphan)["parentBlockId"] = block["id"]
        elif kind == "permission":
            self._index_permission(block, position)
        elif kind == "prompt_cancelled" and "promptId" in block:
            self.cancellations.setdefault(block["promptId"], position)
        elif kind == "user" and _starts_turn(block):
            self.turn_starts.append(position)
        return position

    def _index_permission(self, block: Block, position: int) -> None:
        self.permissions[block["requestId"]] = position
        if "toolCallId" in block:
            self.requests[block["toolCallId"]] = position
        if "resolved" not in block:
            self.unresolved.add(position)

    def index_tool(self, position: int, prompt_id: str | None) -> None:
        """Bring the indexes up to date with a tool block that is new or has changed."""
        block = self.blocks[position]
        if block["status"] in IN_FLIGHT:
            self.in_flight.setdefault(block["toolCallId"], prompt_id)
        else:
            self.in_flight.pop(block["toolCallId"], None)
        for record in block.get("sourceRecordIds", ()):
            self.tool_by_record[record] = position
        if "parentToolCallId" in block and "parentBlockId" not in block:
            parent = self.tools.get(block["parentToolCallId"])
            if parent is None:
                self.orphans.setdefault(block["parentToolCallId"], []).append(position)
            else:
                self.blocks.edit(position)["parentBlockId"] = self.blocks[parent]["id"]

    def current_tool(self) -> Block | None:
        """The call last reported in flight or, if that has ended, the newest that has not."""
        call_id = (
            self.current_call if self.current_call in self.in_flight else next(reversed(self.in_flight), None)
        )
        return None if call_id is None else self.blocks[self.tools[call_id]]

    def cancel_tools(self, call_ids: Iterable[str]) -> None:
        for call_id in list(call_ids):
            self.blocks.edit(self.tools[call_id])["status"] = "cancelled"
            del self.in_flight[call_id]

    def close_text(self, *agents: str | None) -> None:
        """End the open text of these agents, so that their next delta starts a block."""
        for agent in agents:
            position = self.open_text.pop(agent, None)
            if position is not None and self.blocks[position]["kind"] != "user":
                self.blocks.edit(position)["streaming"] = False

    def open_block(self, kind: str, agent: str | None = None) -> int | None:
        position = self.open_text.get(agent)
        return position if position is not None and self.blocks[position]["kind"] == kind else None

    def charge(self, position: int, usage: Usage) -> None:
        block = self.blocks.edit(position)
        block["usage"] = add_usage(block.get("usage"), usage)

    def place_usage(self) -> None:
        """Put usage that had no answer to go to on the newest block."""
        if self.unplaced_usage and self.blocks:
            self.charge(len(self.blocks) - 1, self.unplaced_usage)
            self.unplaced_usage = None


def _starts_turn(user_block: Block) -> bool:
    """The daemon counts neither shell commands nor background notifications as turns."""
    is_notification = user_block.get("meta", {}).get("source") == _BACKGROUND_NOTIFICATION
    return not is_notification and user_block.get("source") != "user_shell"
