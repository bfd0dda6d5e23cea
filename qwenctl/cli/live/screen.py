"""The terminal: final lines scroll away, and a region below them is redrawn in place.

Between writes the cursor rests at the region's top left. A terminal keeps the cursor with its line when it
reflows, so after any resize the region is still "everything from the cursor down".
"""

import os
from contextlib import ExitStack, suppress
from typing import Any

from qwenctl.cli.live.spans import Line, chopped, painted
from qwenctl.cli.output import Output, utf8

_HIDE_CURSOR, _SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"
_BEGIN_FRAME, _END_FRAME = "\x1b[?2026h", "\x1b[?2026l"
# A terminal that finds an emoji wider than we do must not make two rows of one.
_WRAP_OFF, _WRAP_ON = "\x1b[?7l", "\x1b[?7h"
_ERASE_ROW = "\r\x1b[K"
# From the second column: tmux takes an erasure from the very first cell as a cue to save the screen.
_ERASE_DOWN = "\r\x1b[C\x1b[J" + _ERASE_ROW
_STDOUT = 1


def _is_in_foreground() -> bool:
    try:
        return os.name == "nt" or os.tcgetpgrp(_STDOUT) == os.getpgrp()
    except OSError:  # it is not our controlling terminal, so no shell competes for it
        return True


def _stop_echo(undo: ExitStack) -> None:
    """An echoed Enter would move the cursor. What is typed still reaches whoever reads next."""
    if os.name == "nt":
        return
    import termios

    def set_modes(modes: list[Any]) -> None:
        with suppress(termios.error):
            termios.tcsetattr(_STDOUT, termios.TCSANOW, modes)

    with suppress(termios.error):
        modes = termios.tcgetattr(_STDOUT)
        undo.callback(set_modes, modes)
        set_modes([*modes[:3], modes[3] & ~termios.ECHO, *modes[4:]])


def terminal_size() -> os.terminal_size:
    columns = rows = 0
    with suppress(OSError):
        columns, rows = os.get_terminal_size(_STDOUT)
    return os.terminal_size((columns or 80, rows or 24))


class Screen:
    def __init__(self, out: Output) -> None:
        self._out, self._color = out, out.color
        self._can_redraw = os.environ.get("TERM") != "dumb"
        self._rows: list[str] = []
        self._size = terminal_size()
        self._echo = ExitStack()

    def draw(self, final: list[Line], region: list[Line]) -> None:
        """Print `final` for good and show the end of `region` below it, in one write.

        Without a region, the terminal is as we found it.
        """
        size, before = terminal_size(), self._rows
        rows = self._fit(region, size) if region and self._can_redraw and _is_in_foreground() else []
        if not final and rows == before and size == self._size:
            return
        text = "".join([painted(line, self._color) + "\n" for line in final])
        is_in_place = not final and size == self._size and len(rows) >= len(before)
        if before and not is_in_place:
            text = _ERASE_DOWN + text
        if rows:
            text = _HIDE_CURSOR + text + self._redrawn(rows, before if is_in_place else [])
        if rows and not before:
            _stop_echo(self._echo)
        elif before and not rows:
            text += _SHOW_CURSOR
            self._echo.close()
        self._rows, self._size = rows, size
        self._out.write_bytes(utf8(_BEGIN_FRAME + text + _END_FRAME if rows or before else text))

    def _fit(self, region: list[Line], size: os.terminal_size) -> list[str]:
        most = max(size.lines - 1, 1)
        rows = [row for line in region[-most:] for row in chopped(line, size.columns)]
        return [painted(row, self._color) for row in rows[-most:]]

    def _redrawn(self, rows: list[str], before: list[str]) -> str:
        changed = ["" if before[at : at + 1] == [row] else _ERASE_ROW + row for at, row in enumerate(rows)]
        back = f"\x1b[{len(rows) - 1}A" if len(rows) > 1 else ""
        return _WRAP_OFF + "\n".join(changed) + _WRAP_ON + "\r" + back
