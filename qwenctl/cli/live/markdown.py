"""Markdown that arrives in pieces, as lines that never change again. Any split gives the same lines.

A block parser needs the whole document and drops what it has no place for, so this one goes by source lines:
each is shown, the model's line breaks stay, and only a few lines of code or of a table are held back.
"""

import re
from copy import copy

from qwenctl.cli.live import tables
from qwenctl.cli.live.code import Code
from qwenctl.cli.live.inline import styled
from qwenctl.cli.live.spans import (
    BOLD,
    DIM,
    GREEN,
    MAGENTA,
    Line,
    Look,
    indented,
    mixed,
    plain,
    width_of,
    wrapped,
)
from qwenctl.transcript.sanitize import ControlStripper, repair_surrogates

# A longer line of prose is finished in pieces.
_PIECE = 400
_LONGEST_PREVIEW = 2000
_LONGEST_RULE = 60
_QUOTES = re.compile(r"(?: {0,8}> ?){0,8}")
_ITEM = re.compile(r"([ \t]*)(?:([-*+]|\d{1,9}[.)])[ \t]+(?:\[([ xX])\] )?)?")
_FENCE = re.compile(r"(`{3,}(?=[^`]*$)|~{3,})(.*)")
_HEADING = re.compile(r"(#{1,6})[ \t]+(?=\S)")
_RULE = re.compile(r" {0,3}([-*_=])(?: *\1){2,} *")
_JSON = re.compile(r'\{\s*("|$)|\[\s*([{"]|$)')
_BAR = ("│ ", DIM)


def _piece_end(text: str) -> int:
    """Where to cut a long line: after a space, if possible one outside any code span, emphasis or link."""
    spaces = [found.end() for found in re.finditer(" ", text[:_PIECE]) if found.end() > _PIECE // 4]
    for end in reversed(spaces):
        head = text[:end]
        if not (head.count("`") % 2 or head.count("**") % 2 or head.count("[") > head.count("]")):
            return end
    return spaces[-1] if spaces else _PIECE


class MarkdownStream:
    def __init__(self, look: Look) -> None:
        self._look = look
        self._stripper = ControlStripper()
        self._done: list[Line] = []
        self._has_output = self._wants_gap = self._is_in_list = False
        # The source line that has not ended.
        self._pieces: list[str] = []
        self._size = 0
        self._block: Code | tables.Table | None = None
        # A line with a bar in it: the next one tells whether it heads a table.
        self._possible_heading: str | None = None
        # Of a line of prose that is partly finished: its last row, and how the rows to come look.
        self._last_row: Line | None = None
        self._lead: Line = []
        self._margin: Line = []
        self._style = ""

    def feed(self, text: str) -> list[Line]:
        """The lines that this text finishes."""
        self._take(self._stripper.feed(text))
        done, self._done = self._done, []
        return done

    def finish(self) -> list[Line]:
        self._take(self._stripper.finish())
        if self._size or self._last_row is not None:
            self._take("\n")
        self._end_block()
        return self.feed("")

    def preview(self) -> list[Line]:
        """What `finish` would give now. Of a huge line of code or of a table, only the start."""
        twin = copy(self)
        twin._stripper, twin._done, twin._block = ControlStripper(), [], copy(self._block)
        twin._pieces = ["".join(self._pieces[:_LONGEST_PREVIEW])[:_LONGEST_PREVIEW]]
        if not twin._pieces[0].strip("`~#*-| "):  # it is too early to tell what this becomes
            twin._pieces, twin._size = [], 0
        return twin.finish()

    def _take(self, text: str) -> None:
        for number, piece in enumerate(repair_surrogates(text).split("\n")):
            if number:
                line, self._pieces, self._size = "".join(self._pieces), [], 0
                self._line(line)
            if piece:
                was_short = self._size <= _PIECE
                self._pieces.append(piece)
                self._size += len(piece)
                if was_short and self._size > _PIECE:
                    self._shorten()

    def _shorten(self) -> None:
        text, start = "".join(self._pieces), 0
        head = text[:_PIECE]
        if self._last_row is None:
            is_row = head.lstrip("> ").startswith("|") or (self._block and "|" in head)
            if isinstance(self._block, Code) or is_row or _JSON.match(head) or _FENCE.match(head.lstrip()):
                return
            self._end_block()
        while len(text) - start > _PIECE:
            end = start + _piece_end(text[start : start + _PIECE])
            self._prose(text[start:end], is_whole=False)
            start = end
        self._pieces, self._size = [text[start:]], len(text) - start

    def _show(self, lines: list[Line]) -> None:
        if lines:
            self._done += [[]] * (self._wants_gap and self._has_output) + lines
            self._has_output, self._wants_gap = True, False

    def _line(self, line: str) -> None:
        if self._last_row is not None:
            self._prose(line)
        elif not (self._continues_code(line) or self._continues_table(line)):
            self._end_block()
            if _JSON.match(line):
                self._block = Code("json")
                self._block.add(line)
            elif "|" in line and not _FENCE.match(line.lstrip("> ")):
                self._possible_heading = line
            else:
                self._prose(line)

    def _continues_code(self, line: str) -> bool:
        if not isinstance(code := self._block, Code):
            return False
        for _ in range(code.quote_depth):
            line = line.lstrip(" ")
            if not line.startswith(">"):
                return False
            line = line[1:].removeprefix(" ")
        if code.is_closed_by(line):
            self._end_block()
            return bool(code.closing)
        self._show_code(code, code.add(line))
        return True

    def _show_code(self, code: Code, lines: list[Line]) -> None:
        self._show(indented(lines, [_BAR] * code.quote_depth) if code.quote_depth else lines)

    def _continues_table(self, line: str) -> bool:
        margin, row = self._unquoted(line)
        if isinstance(self._block, tables.Table) and "|" in row:
            self._show(self._block.add(row))
            return True
        if self._possible_heading is None or not tables.is_divider(row):
            return False
        margin.append((" " * min(len(row) - len(row.lstrip()), self._look.width // 2), ""))
        self._block = tables.Table(self._look, self._unquoted(self._possible_heading)[1], row, margin)
        self._possible_heading = None
        return True

    def _end_block(self) -> None:
        if (heading := self._possible_heading) is not None:
            self._possible_heading = None
            self._prose(heading)
        block, self._block = self._block, None
        if isinstance(block, Code):
            self._show_code(block, block.finish())
            if block.closing:
                self._show(self._rule([*[_BAR] * block.quote_depth, (" " * block.indent, "")]))
        elif block:
            self._show(block.finish())

    def _unquoted(self, line: str) -> tuple[Line, str]:
        quotes = _QUOTES.match(line)
        assert quotes
        return [_BAR] * quotes[0].count(">"), line[quotes.end() :]

    def _rule(self, lead: Line, label: str = "") -> list[Line]:
        room = min(self._look.width - width_of(lead), _LONGEST_RULE)
        start = [(f"── {label} " if label else "", DIM)]
        return [[*lead, *start, ("─" * max(room - width_of(start), 2), DIM)]]

    def _prose(self, text: str, *, is_whole: bool = True) -> None:
        if self._last_row is None:
            if (rest := self._begin(text, is_whole)) is None:
                return
            text = rest
        line = (self._last_row or []) + styled(text, self._look.color, self._style)
        rows = wrapped(line, self._look.width - width_of(self._margin), whole_links=True)
        self._last_row = None if is_whole else rows.pop()
        if self._last_row and text.endswith(" ") and not plain(self._last_row).endswith(" "):
            self._last_row.append((" ", ""))
        if rows:
            self._show(indented(rows, self._margin, self._lead))
            self._lead = self._margin

    def _begin(self, line: str, is_whole: bool) -> str | None:
        """Read the marks at the start of a line. Returns its prose, or None if it has been dealt with."""
        bars, text = self._unquoted(line)
        item = _ITEM.match(text)
        assert item
        indent, marker, tick = item[1].expandtabs(4), item[2], item[3]
        rest = text[item.end() :]
        if is_whole and not line.strip():
            self._wants_gap = True
            return None
        if is_whole and _RULE.fullmatch(text):
            self._show(self._rule(bars))
            return None
        self._is_in_list = bool(marker or (self._is_in_list and indent))
        bullet = "" if not marker else "• " if marker in "-*+" else marker + " "
        box = "" if not tick else "☐ " if tick == " " else "✓ "
        label = [(bullet * (not box or bullet != "• "), MAGENTA), (box, DIM if tick == " " else GREEN)]
        start = [*bars, (indent[: self._look.width // 2], "")]
        self._lead, self._margin, self._style = start + label, [*start, (" " * width_of(label), "")], ""
        if is_whole and (fence := _FENCE.match(rest)):
            info = " ".join(fence[2].split())
            language = re.split(r"[\s,:{]", info)[0].lower() if self._look.color else ""
            self._block = Code(language, fence[1], item.end(), len(bars))
            self._show(self._rule(self._lead, info))
            return None
        if is_whole and len(indent) >= 4 and not self._is_in_list:
            self._show([[*bars, (text, "")]])
            return None
        if heading := _HEADING.match(rest):
            self._style = mixed(BOLD, MAGENTA if len(heading[1]) < 3 else "")
            self._wants_gap |= not (bars or marker)
            return rest[heading.end() :] if self._look.color else rest
        return rest


def rendered(text: str, look: Look) -> list[Line]:
    stream = MarkdownStream(look)
    return stream.feed(text) + stream.finish()
