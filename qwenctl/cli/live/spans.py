"""Lines of styled text, measured in terminal cells. The text holds no control character but tabs."""

import re
from dataclasses import dataclass
from itertools import groupby

from rich.cells import cell_len, chop_cells

# A text and its SGR parameters. Only the 16 named colours, which follow the user's light or dark theme.
Span = tuple[str, str]
Line = list[Span]

BOLD, DIM, ITALIC, UNDERLINE, STRUCK = "1", "2", "3", "4", "9"
RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN = "31", "32", "33", "34", "35", "36"

_LINK = re.compile(r"\(?https?://[!-~]{1,800}")


@dataclass
class Look:
    """What the terminal offers. The width follows a resize."""

    width: int
    color: bool


def mixed(*styles: str) -> str:
    return ";".join(filter(None, styles))


def plain(line: Line) -> str:
    return "".join([text for text, _ in line])


def width_of(line: Line) -> int:
    return cell_len(plain(line))


def painted(line: Line, color: bool) -> str:
    if not color:
        return plain(line)
    runs = ((plain(list(run)), style) for style, run in groupby(line, lambda span: span[1]))
    return "".join([f"\x1b[{style}m{text}\x1b[0m" if style and text else text for text, style in runs])


def _cut(line: Line, ranges: list[tuple[int, int]]) -> list[Line]:
    """The characters in each of these ranges, which are in order."""
    rows, index, at = [], 0, 0
    for start, end in ranges:
        row = []
        while index < len(line) and at < end:
            text, style = line[index]
            if at + len(text) > start:
                row.append((text[max(start - at, 0) : end - at], style))
            if at + len(text) > end:
                break
            index, at = index + 1, at + len(text)
        rows.append(row)
    return rows


def _first(line: Line, characters: int) -> Line:
    return _cut(line, [(0, characters)])[0]


def trimmed(line: Line) -> Line:
    return _first(line, len(plain(line).rstrip(" ")))


def _fitting(text: str, start: int, width: int) -> int:
    """Where a row that begins at `start` is full. It always takes a character."""
    window = text[start : start + 2 * width + 2]
    if window.isascii():
        return start + min(width, len(window))
    return start + len(next(filter(None, chop_cells(window, width))))


def _row_end(text: str, start: int, width: int, whole_links: bool) -> int:
    end = _fitting(text, start, width)
    if end == len(text) or cell_len(text[end - 1]) > 1:  # Chinese and Japanese break anywhere
        return end
    if (space := text.rfind(" ", start + 1, end + 1)) > 0:
        return space
    link = _LINK.match(text, start) if whole_links else None
    return max(end, link.end()) if link else end


def wrapped(line: Line, width: int, *, whole_links: bool = False) -> list[Line]:
    """Rows that break between words. With `whole_links` the terminal breaks a long URL, so it still opens."""
    text, ranges, start = plain(line), [], 0
    while start < len(text):
        end = _row_end(text, start, max(width, 1), whole_links)
        ranges.append((start, end))
        start = end
        while text[start : start + 1] == " ":
            start += 1
    return _cut(line, ranges) or [[]]


def chopped(line: Line, width: int) -> list[Line]:
    """The rows that a terminal would make of the line."""
    line = [(text.expandtabs(), style) for text, style in line]
    text, ranges, start = plain(line), [], 0
    while start < len(text):
        end = _fitting(text, start, width)
        ranges.append((start, end))
        start = end
    return _cut(line, ranges) or [[]]


def cropped(line: Line, width: int) -> Line:
    text = plain(line)
    if _fitting(text, 0, max(width, 1)) == len(text):
        return trimmed(line)
    return [*_first(line, _fitting(text, 0, max(width - 1, 1))), ("…", DIM)]


def indented(lines: list[Line], margin: Line, first: Line | None = None) -> list[Line]:
    """The lines behind a margin, which may be another for the first."""
    return [trimmed((margin if at or first is None else first) + line) for at, line in enumerate(lines)]
