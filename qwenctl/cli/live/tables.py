"""A table, laid out a batch of rows at a time. Cells wrap; none is cut or dropped."""

import re
from dataclasses import dataclass
from itertools import zip_longest

from qwenctl.cli.live.inline import styled
from qwenctl.cli.live.spans import BOLD, DIM, Line, Look, indented, trimmed, width_of, wrapped

_BATCH = 16
_GAP = 2
_NARROWEST = 8
_DIVIDER = re.compile(r":?-+:?")


def cells(row: str) -> list[str]:
    row = re.sub(r"^\||(?<!\\)\|$", "", row.strip())
    return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", row)]


def is_divider(row: str) -> bool:
    return "|" in row and all(_DIVIDER.fullmatch(cell) for cell in cells(row))


def _shrunk(wanted: list[int], room: int) -> list[int]:
    """Narrow columns get what they want, and the wide ones share the rest."""
    widths = list(wanted)
    for done, column in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        widths[column] = min(wanted[column], room // (len(wanted) - done))
        room -= widths[column]
    return widths


def _aligned(cell: Line, width: int, divider: str) -> Line:
    spare = width - width_of(cell)
    left = 0 if not divider.endswith(":") else spare // 2 if divider.startswith(":") else spare
    return [(" " * left, ""), *cell, (" " * (spare - left + _GAP), "")]


@dataclass
class Table:
    look: Look
    heading: str
    divider: str
    margin: Line
    _held: tuple[str, ...] = ()
    _wanted: tuple[int, ...] = ()

    def add(self, row: str) -> list[Line]:
        self._held += (row,)
        return self.finish() if len(self._held) == _BATCH else []

    def finish(self) -> list[Line]:
        heading = [styled(cell, self.look.color, BOLD) for cell in cells(self.heading)]
        rows = [[styled(cell, self.look.color) for cell in cells(row)] for row in self._held]
        is_first, self._held = not self._wanted, ()
        sizes = ([width_of(cell) for cell in row] for row in (heading, *rows))
        wanted = [max(1, *column) for column in zip_longest(self._wanted, *sizes, fillvalue=0)]
        room = self.look.width - width_of(self.margin)
        widths = _shrunk(wanted, room - _GAP * (len(wanted) - 1))
        self._wanted = tuple(wanted)
        if any(width < min(wish, _NARROWEST) for width, wish in zip(widths, wanted, strict=True)):
            records = [self._record(heading, row, room) for row in rows or [[]] * is_first]
            lines = [line for record in records for line in ([], *record)][is_first:]
        else:
            lines = [line for row in rows for line in self._row(row, widths)]
            if is_first:
                rule = self._row([[("─" * width, DIM)] for width in widths], widths)
                lines = self._row(heading, widths) + rule + lines
        return indented(lines, self.margin)

    def _row(self, row: list[Line], widths: list[int]) -> list[Line]:
        dividers = cells(self.divider) + [""] * len(widths)
        columns = [wrapped(cell, width) for cell, width in zip(row, widths, strict=False)]
        return [
            [
                span
                for at, cell in enumerate(level)
                for span in _aligned(trimmed(cell), widths[at], dividers[at])
            ]
            for level in zip_longest(*columns, fillvalue=Line())
        ]

    def _record(self, heading: list[Line], row: list[Line], room: int) -> list[Line]:
        """A row as one field a line, for a terminal too narrow for the columns."""
        fields = ([*name, (": ", DIM), *cell] for name, cell in zip_longest(heading, row, fillvalue=Line()))
        return [line for field in fields for line in wrapped(field, room)]
