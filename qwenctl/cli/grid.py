"""Aligned columns for a terminal. A rich Table would take a second for a thousand rows."""

import shutil
import textwrap

from rich.cells import cell_len, chop_cells, set_cell_size

_GAP = "  "
_NARROWEST = 12


def lay_out(headings: list[str] | None, rows: list[list[str]], *, color: bool) -> str:
    """With `headings`, a list whose long cells are cut. Without, labels and a value, which wraps instead."""
    lines = [[heading.upper() for heading in headings], *rows] if headings else rows
    widths = _fitted([max(map(cell_len, column)) for column in zip(*lines, strict=True)])
    if not headings:
        lines = [
            [*("" if index else label for label in labels), piece]
            for *labels, value in rows
            for index, piece in enumerate(_wrapped(value, widths[-1]))
        ]
    text = []
    for number, line in enumerate(lines):
        cells = [_sized(cell, width) for cell, width in zip(line, widths, strict=True)]
        cells[-1] = cells[-1].rstrip()
        dimmed = 1 if not headings else len(cells) if number == 0 else 0
        if color:
            cells[:dimmed] = [f"\x1b[2m{cell}\x1b[0m" for cell in cells[:dimmed]]
        text.append(_GAP.join(cells).rstrip() + "\n")
    return "".join(text)


def _wrapped(text: str, width: int) -> list[str]:
    """Between words. Only a word, or a run of wide characters, that fills a line is split."""
    lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    return [piece for line in lines for piece in chop_cells(line, width)]


def _fitted(widths: list[int]) -> list[int]:
    """Narrow the widest columns until all fit. The first, which names the row, gives way last."""
    room = shutil.get_terminal_size().columns - len(_GAP) * (len(widths) - 1)
    widths = [min(width, max(room, _NARROWEST)) for width in widths]
    for columns in (range(1, len(widths)), range(len(widths))):
        while columns and sum(widths) > room:
            widest = max(columns, key=widths.__getitem__)
            if widths[widest] <= _NARROWEST:
                break
            widths[widest] -= 1
    return widths


def _sized(cell: str, width: int) -> str:
    return set_cell_size(cell, width) if cell_len(cell) <= width else set_cell_size(cell, width - 1) + "…"
