"""Wire frames in the six formats of `transcript` and `render`."""

import gc
import importlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from qwenctl.cli.context import App
from qwenctl.cli.output import compact_json, terminal_safe_json, utf8
from qwenctl.config.files import replacing
from qwenctl.errors import InputError
from qwenctl.transcript.normalize import normalize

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
    app: App, frames: Iterable[Any], chosen: Format | None, output: str | None, *, title: str, debug: bool
) -> None:
    output = None if output == "-" else output
    gc.disable()  # frames and blocks hold no cycles, and looking for them takes a tenth of the time
    is_one_value = app.options.json and not output
    chosen = (
        chosen or _BY_SUFFIX.get(Path(output or "").suffix.lower()) or ("blocks" if is_one_value else "text")
    )
    is_json = chosen in ("events", "blocks")
    if is_one_value and not is_json:
        raise InputError(f"--json and --format {chosen} both want stdout", hint="Drop one, or add -o FILE.")
    if is_one_value:
        app.out.json(list(_values(frames, chosen)))
        return
    if is_json:
        pieces: Iterable[str] = (compact_json(value) + "\n" for value in _values(frames, chosen))
        if app.out.is_terminal and not output:
            pieces = map(terminal_safe_json, pieces)
    elif chosen == "text":
        pieces = _text(frames, color=app.options.color == "always" if output else app.out.color, debug=debug)
    else:
        render = importlib.import_module(f"qwenctl.transcript.render.{chosen}").render
        pieces = render(
            _values(frames, "blocks"), debug=debug, **({"title": title} if chosen == "html" else {})
        )
    with _destination(app, output) as write:
        for piece in pieces:
            write(utf8(piece))
    if output and app.options.json:
        app.out.json({"path": output, "format": chosen})


def _values(frames: Iterable[Any], chosen: Format) -> Iterable[Any]:
    if chosen == "events":
        from qwenctl.cli.event_lines import WholeCharacters

        events = WholeCharacters().events
        return (event for frame in frames for event in events(frame))
    from qwenctl.transcript.reduce import reduce

    return reduce(event for frame in frames for event in normalize(frame)).blocks


def _text(frames: Iterable[Any], *, color: bool, debug: bool) -> Iterator[str]:
    from qwenctl.transcript.render.terminal import TerminalRenderer

    renderer = TerminalRenderer(color=color, debug=debug)
    feed = renderer.feed
    for frame in frames:
        for event in normalize(frame):
            if text := feed(event):
                yield text
    yield renderer.finish()


@contextmanager
def _destination(app: App, output: str | None) -> Iterator[Callable[[bytes], object]]:
    if output:
        with replacing(Path(output)) as file:
            yield file.write
    else:
        with app.out.buffered() as write:
            yield write
