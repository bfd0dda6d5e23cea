"""Stdout for results and stderr for everything else: UTF-8 always, and no foreign escapes on a terminal."""

import json
import os
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from qwenctl.cli.options import Options
from qwenctl.errors import write_errors
from qwenctl.transcript.sanitize import printable, repair_surrogates

if TYPE_CHECKING:
    from rich.console import Console

Row = Mapping[str, Any]
# A heading, and the row's key for that column or a function that makes its cell.
Columns = Mapping[str, str | Callable[[Any], object]]

compact_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode
_RAW_IN_JSON = "[\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]"


def utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        return repair_surrogates(text).encode()


def terminal_safe_json(text: str) -> str:
    """JSON escapes only the controls below U+0020."""
    return re.sub(_RAW_IN_JSON, lambda match: f"\\u{ord(match[0]):04x}", text)


def one_line(value: object) -> str:
    """A value as the text of a table cell."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = ", ".join(value)
    elif isinstance(value, dict | list):
        value = compact_json(value)
    return "" if value is None else " ".join(printable(str(value)).replace("\t", " ").splitlines())


def _cells(row: Row, columns: Columns) -> list[str]:
    return [one_line(row.get(cell) if isinstance(cell, str) else cell(row)) for cell in columns.values()]


class Output:
    def __init__(self, options: Options) -> None:
        self._options = options
        self.is_terminal = os.isatty(1)
        self.err_is_terminal = os.isatty(2)
        # While something animates the terminal, lines for stderr go through it.
        self.print_above: Callable[[str], None] | None = None
        self._err_lock = threading.RLock()

    @property
    def color(self) -> bool:
        return self._has_color(self.is_terminal)

    @property
    def err_color(self) -> bool:
        return self._has_color(self.err_is_terminal)

    def _has_color(self, is_terminal: bool) -> bool:
        if self._options.color != "auto":
            return self._options.color == "always"
        return is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"

    @cached_property
    def err_console(self) -> "Console":
        from rich.console import Console

        return Console(
            file=open(2, "w", encoding="utf-8", errors="replace", closefd=False),
            force_terminal=True,
            color_system="auto" if self.err_color else None,
            no_color=not self.err_color,
            markup=False,
            emoji=False,
            highlight=False,
        )

    # Results

    @contextmanager
    def buffered(self) -> Iterator[Callable[[bytes], object]]:
        """A function to write what is safe as it is: bytes for a pipe, or text from one of our renderers."""
        with write_errors("to stdout"):
            if sys.stdout is None:
                raise OSError(0, "it is closed")
            yield sys.stdout.buffer.write
            sys.stdout.buffer.flush()

    def write_bytes(self, content: bytes) -> None:
        with self.buffered() as write:
            write(content)

    def flush(self) -> None:
        if sys.stdout is not None:
            self.write_bytes(b"")

    def write(self, text: str) -> None:
        """Write text from anywhere: exactly in a pipe, without control characters on a terminal."""
        self.write_bytes(utf8(printable(text) if self.is_terminal else text))

    def line(self, text: str) -> None:
        self.write(text if text.endswith("\n") else text + "\n")

    def json(self, value: object) -> None:
        self._json_text(
            json.dumps(value, ensure_ascii=False, indent=2) if self.is_terminal else compact_json(value)
        )

    def json_line(self, value: object) -> None:
        self._json_text(compact_json(value))

    def _json_text(self, text: str) -> None:
        self.write_bytes(utf8((terminal_safe_json(text) if self.is_terminal else text) + "\n"))

    def result(self, value: object, text: str) -> None:
        """Print `value` under --json, and otherwise `text`."""
        if self._options.json:
            self.json(value)
        else:
            self.line(text)

    def table(self, rows: Iterable[Row], columns: Columns, *, empty: str) -> None:
        """Print a list: whole rows under --json, a table on a terminal, tab-separated rows in a pipe."""
        rows = list(rows)
        if self._options.json:
            self.json(rows)
        elif rows:
            self._grid(list(columns), [_cells(row, columns) for row in rows])
        elif self.is_terminal:
            self.notice(empty)

    def fields(self, value: Row, fields: Columns) -> None:
        """Print one object: whole under --json, and otherwise a line for each field that has a value."""
        if self._options.json:
            self.json(value)
        else:
            self._grid(None, [[*pair] for pair in zip(fields, _cells(value, fields), strict=True) if pair[1]])

    def _grid(self, headings: list[str] | None, rows: list[list[str]]) -> None:
        if self.is_terminal:
            from qwenctl.cli.grid import lay_out

            self.write_bytes(utf8(lay_out(headings, rows, color=self.color)))
        else:
            self.write("".join("\t".join(row) + "\n" for row in rows))

    # Everything else

    def notice(self, text: str) -> None:
        if not self._options.quiet:
            self.say(text)

    def log(self, text: str) -> None:
        if self._options.verbose:
            self.say(f"* {text}")

    def error(self, message: str, hint: str | None = None) -> None:
        self.say(f"qwenctl: {message}" + (f"\n{hint}" if hint else ""))

    def say(self, text: str) -> None:
        """A line on stderr, even under --quiet."""
        with self._err_lock, suppress(OSError):
            if self.print_above:
                self.print_above(printable(text))
            else:
                self.say_styled(printable(text) + "\n")

    def say_styled(self, text: str) -> None:
        """Text from one of our renderers on stderr. Work does not fail because nobody reads that."""
        if sys.stderr is not None:
            with suppress(OSError):
                sys.stderr.buffer.write(utf8(text))
                sys.stderr.buffer.flush()

    @contextmanager
    def spinner(self, text: str) -> Iterator[Callable[[str], None]]:
        """Show `text` on a terminal during the block, which gets a function to change it."""
        if not self.err_is_terminal or self._options.quiet or self.print_above:
            yield lambda text: None
            return
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        spinner = Spinner("dots", Text(one_line(text)), style="cyan")
        live = Live(
            spinner, console=self.err_console, transient=True, redirect_stdout=False, redirect_stderr=False
        )
        with live, self.animated_by(partial(self.err_console.print, soft_wrap=True)):
            yield lambda text: spinner.update(text=Text(one_line(text)))

    @contextmanager
    def progress(
        self, title: str, total: int, *, done: int = 0, in_bytes: bool = False
    ) -> Iterator[Callable[[int], None]]:
        """Show a bar on a terminal during the block, which gets a function to say how much is done."""
        if not self.err_is_terminal or self._options.quiet:
            yield lambda done: None
            return
        from rich import progress

        bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.DownloadColumn(binary_units=True) if in_bytes else progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            console=self.err_console,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        task = bar.add_task(one_line(title), total=total, completed=done)
        with bar, self.animated_by(partial(self.err_console.print, soft_wrap=True)):
            yield lambda done: bar.update(task, completed=done)

    @contextmanager
    def animated_by(self, print_above: Callable[[str], None]) -> Iterator[None]:
        self.print_above = print_above
        try:
            yield
        finally:
            self.print_above = None
