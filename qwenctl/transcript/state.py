"""A snapshot of a transcript."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qwenctl.transcript.blocklist import Pages
    from qwenctl.transcript.types import Block, ToolProgress, UiEvent


def rebuild_index(blocks: Iterable[Block]) -> dict[str, int]:
    """The position of each block, by its id."""
    return {block["id"]: position for position, block in enumerate(blocks)}


@dataclass(frozen=True)
class Transcript:
    """The state at one moment. Later events never change it; treat its blocks as read-only too.

    The flat list and the indexes are built on first use, which keeps taking a snapshot cheap.
    """

    pages: Pages = ()
    last_event_id: int | None = None
    current_tool: Block | None = None
    approval_mode: str | None = None
    followup_suggestion: UiEvent | None = None
    awaiting_resync: bool = False
    resync_count: int = 0
    last_resync: UiEvent | None = None
    unrecognized_diagnostics: tuple[UiEvent, ...] = ()

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        return tuple(chain.from_iterable(self.pages))

    @cached_property
    def block_index(self) -> Mapping[str, int]:
        return rebuild_index(self.blocks)

    @cached_property
    def tool_progress(self) -> Mapping[str, ToolProgress]:
        return {block["toolCallId"]: block["progress"] for block in self.blocks if "progress" in block}

    @cached_property
    def children(self) -> Mapping[str, tuple[Block, ...]]:
        """The blocks of each subagent, text included, by the id of the call that started it."""
        groups: dict[str, list[Block]] = {}
        for block in self.blocks:
            if "parentToolCallId" in block:
                groups.setdefault(block["parentToolCallId"], []).append(block)
        return {parent: tuple(group) for parent, group in groups.items()}
