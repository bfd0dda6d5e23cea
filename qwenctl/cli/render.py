import io
import os
from collections.abc import Callable
from typing import Annotated, Any

import typer

from qwenctl.cli import second_core
from qwenctl.cli.context import app_of
from qwenctl.cli.formats import Debug, FormatOption, write_transcript
from qwenctl.cli.params import OutputFile
from qwenctl.config.files import is_same_file
from qwenctl.errors import InputError
from qwenctl.flows.saved_stream import read_saved_frames

commands = typer.Typer()

_WORTH_TWO_CORES = 1 << 20  # bytes; a pipe has no size, and is shown as it comes


class _Input(io.FileIO):
    """Flushes the output before each read, so that a live pipe shows at once and a file costs few writes."""

    before_read: Callable[[], None]

    def readinto(self, buffer: Any) -> int | None:
        self.before_read()
        return super().readinto(buffer)


@commands.command()
def render(
    ctx: typer.Context,
    file: Annotated[
        str, typer.Argument(help="Wire frames as JSON lines, or a saved event stream. By default stdin.")
    ] = "-",
    format: FormatOption = None,
    output: OutputFile = None,
    debug: Debug = False,
) -> None:
    """Turn saved wire frames into a transcript, with no daemon.

    Examples:
      qwenctl events last --raw --no-follow > frames.jsonl
      qwenctl render frames.jsonl -o transcript.html
    """
    app = app_of(ctx)
    name = "stdin" if file == "-" else file
    if file == "-" and os.isatty(0):
        raise InputError("there is nothing to render", hint="Name a file, or pipe frames in.")
    try:
        source = _Input(0 if file == "-" else file)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from error
    if output and is_same_file(file, output):
        raise InputError(f"{output} is the file of frames; the transcript needs another")
    source.before_read = app.out.flush
    with io.BufferedReader(source, 1 << 18) as reader:
        frames = read_saved_frames(reader, name)
        write_transcript(
            app,
            frames,
            format,
            output,
            title="Transcript" if file == "-" else os.path.basename(file),
            debug=debug,
            on_two_cores=os.fstat(source.fileno()).st_size > _WORTH_TWO_CORES and second_core.is_available(),
        )
