"""Wire frames in the six formats of `transcript` and `render`."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from qwenctl.cli import second_core
from qwenctl.cli.context import App
from qwenctl.cli.output import compact_json, terminal_safe_json, utf8
from qwenctl.config.files import replacing
from qwenctl.errors import InputError
from qwenctl.transcript.characters import WholeCharacters
from qwenctl.transcript.normalize import normalize
from qwenctl.transcript.render import render

Format = Literal["text", "plain", "markdown", "html", "events", "blocks"]
FormatOption = Annotated[
    Format | None,
    Option(
        "--format",
        help="events and blocks are JSON lines. The default goes by the ending of -o FILE, or is text.",
    ),
]
Debug = Annotated[bool, Option("--debug", help="Also show frames that are unknown or malformed.")]

_BY_SUFFIX: dict[str, Format] = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".html": "html",
    ".htm": "html",
    ".jsonl": "events",
}


def write_transcript(
    app: App,
    frames: Iterable[Any],
    chosen: Format | None,
    output: str | None,
    *,
    title: str,
    debug: bool,
    on_two_cores: bool = False,
) -> None:
    output = None if output == "-" else output
    gc.disable()  # frames and blocks hold no cycles, and looking for them takes a tenth of the time
    is_one_value = app.options.json and not output
    chosen = (
        chosen or _BY_SUFFIX.get(Path(output or "").suffix.lower()) or ("blocks" if is_one_value else "text")
    )
    if is_one_value and chosen not in ("events", "blocks"):
        raise InputError(f"--json and --format {chosen} both want stdout", hint="Drop one, or add -o FILE.")
    unread = chain.from_iterable(map(WholeCharacters().events if chosen == "events" else normalize, frames))
    with second_core.made_ahead(unread) if on_two_cores else nullcontext(unread) as events:
        if is_one_value:
            app.out.json(list(_values(events, chosen)))
            return
        if chosen == "events" or chosen == "blocks":
            pieces: Iterable[str] = (compact_json(value) + "\n" for value in _values(events, chosen))
            if app.out.is_terminal and not output:
                pieces = map(terminal_safe_json, pieces)
        else:
            color = app.options.color == "always" if output else app.out.color
            pieces = render(events, chosen, title=title, color=color, debug=debug)
        with _destination(app, output) as write:
            for piece in pieces:
                write(utf8(piece))
    if output and app.options.json:
        app.out.json({"path": output, "format": chosen})


def _values(events: Iterable[Any], chosen: Format) -> Iterable[Any]:
    from qwenctl.transcript.reduce import reduce

    return events if chosen == "events" else reduce(events).blocks


@contextmanager
def _destination(app: App, output: str | None) -> Iterator[Callable[[bytes], object]]:
    if output:
        with replacing(Path(output)) as file:
            yield file.write
    else:
        with app.out.buffered() as write:
            yield write
