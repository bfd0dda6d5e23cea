"""Plain text: no colour and no control characters."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from qwenctl.transcript.render import terminal
from qwenctl.transcript.render.parts import visible

if TYPE_CHECKING:
    from qwenctl.transcript.types import Block


def render_block(block: Block, *, debug: bool = False) -> str:
    return terminal.render_block(block, color=False, debug=debug)


def render(blocks: Iterable[Block], *, debug: bool = False) -> Iterator[str]:
    """The document in pieces, with an empty line between blocks."""
    for position, block in enumerate(visible(blocks, debug)):
        yield ("\n" if position else "") + render_block(block, debug=debug)
