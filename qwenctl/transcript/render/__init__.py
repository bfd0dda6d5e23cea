"""Renderers: terminal text, plain text, Markdown and HTML. Content stays text in each of them."""

from __future__ import annotations

import importlib
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Literal, get_args

from qwenctl.errors import InputError

if TYPE_CHECKING:
    from qwenctl.transcript.types import UiEvent

DocumentFormat = Literal["text", "plain", "markdown", "html"]


def render(
    events: Iterable[UiEvent],
    format: DocumentFormat = "markdown",
    *,
    title: str = "Transcript",
    color: bool = False,
    debug: bool = False,
) -> Iterator[str]:
    """The pieces of a document. `text` comes as the events do; the others once the last has come."""
    if format not in get_args(DocumentFormat):
        raise InputError(f"the format is one of {', '.join(get_args(DocumentFormat))}, not {format!r}")
    if format == "text":
        return _streamed(events, color, debug)
    from qwenctl.transcript.reduce import reduce

    renderer = importlib.import_module(f"{__name__}.{format}")
    options = {"title": title} if format == "html" else {}
    pieces: Iterator[str] = renderer.render(reduce(events).blocks, debug=debug, **options)
    return pieces


def _streamed(events: Iterable[UiEvent], color: bool, debug: bool) -> Iterator[str]:
    from qwenctl.transcript.render.terminal import TerminalRenderer

    renderer = TerminalRenderer(color=color, debug=debug)
    yield from filter(None, map(renderer.feed, events))
    yield renderer.finish()
