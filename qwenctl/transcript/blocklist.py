"""A growing list of blocks that can be frozen cheaply, again and again."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qwenctl.transcript.sanitize import join_surrogates

if TYPE_CHECKING:
    from qwenctl.transcript.types import Block

    Pages = tuple[tuple[Block, ...], ...]

_PAGE_SIZE = 256


class BlockList:
    """Copy-on-write blocks in pages.

    Appending and editing cost O(1). `freeze` copies one pointer a page, the pages that changed and the
    text that grew, and what it returns is never touched again.
    """

    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._pages: list[tuple[Block, ...]] = []
        self._unshared: set[int] = set()
        self._added_text: dict[int, list[str]] = {}

    def __len__(self) -> int:
        return len(self._blocks)

    def __getitem__(self, position: int) -> Block:
        """A block for reading. Its `text` may be behind; see `text`."""
        return self._blocks[position]

    def append(self, block: Block) -> int:
        position = len(self._blocks)
        self._blocks.append(block)
        self._unshared.add(position)
        return position

    def edit(self, position: int) -> Block:
        """A block whose fields may be set."""
        if position not in self._unshared:
            self._blocks[position] = self._blocks[position].copy()
            self._unshared.add(position)
        return self._blocks[position]

    def add_text(self, position: int, text: str) -> Block:
        """Extend a block's text, and return it for editing."""
        self._added_text.setdefault(position, []).append(text)
        return self.edit(position)

    def text(self, position: int) -> str:
        block = self._blocks[position]
        if position in self._added_text:
            block["text"] = join_surrogates("".join([block["text"], *self._added_text.pop(position)]))
        return block["text"]

    def freeze(self) -> Pages:
        for position in list(self._added_text):
            self.text(position)
        for page in sorted({position // _PAGE_SIZE for position in self._unshared}):
            self._pages[page : page + 1] = [tuple(self._blocks[page * _PAGE_SIZE : (page + 1) * _PAGE_SIZE])]
        self._unshared.clear()
        return tuple(self._pages)
