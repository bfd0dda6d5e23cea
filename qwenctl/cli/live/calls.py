"""A tool call: a line with its status, and under it a few lines of what it did."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from qwenctl.cli.live.markdown import rendered
from qwenctl.cli.live.spans import (
    BOLD,
    CYAN,
    DIM,
    GREEN,
    RED,
    YELLOW,
    Line,
    Look,
    cropped,
    indented,
    mixed,
    width_of,
    wrapped,
)
from qwenctl.cli.output import one_line
from qwenctl.transcript.render import parts
from qwenctl.transcript.render.diffs import line_role
from qwenctl.transcript.sanitize import printable

if TYPE_CHECKING:
    from qwenctl.transcript.types import Block

MARGIN: Line = [("  ", "")]
MOOD_STYLES: dict[parts.Mood, str] = {"good": GREEN, "bad": RED, "neutral": DIM, "waiting": YELLOW}

# What these find is for the model to read; the title says enough.
_LOOKING = ("read", "search", "fetch")
_GUTTER: Line = [("│ ", DIM)]
_MOST_OUTPUT, _MOST_DIFF, _MOST_TITLE = 4, 14, 3
_LONGEST_TITLE = 1000
_DIFF_STYLES = {"added": GREEN, "removed": RED, "hunk": mixed(DIM, CYAN), "context": DIM}
_TO_DOS = {"- [x] ": ("✓ ", GREEN, DIM), "- [-] ": ("▸ ", YELLOW, BOLD), "- [ ] ": ("☐ ", DIM, "")}


def brief(line: Line, width: int, most: int) -> list[Line]:
    """The line in at most `most` rows."""
    rows = wrapped(line, width)
    if len(rows) > most:
        rows[most - 1 :] = [cropped([*rows[most - 1], (" ", ""), *rows[most], ("…", DIM)], width)]
    return rows


def _excerpt(part: parts.Part, width: int, from_end: bool) -> list[Line]:
    text = printable(part.text).strip("\n").rstrip()
    lines = ("$ " + text if part.style == "command" else text).split("\n") if text else []
    most = _MOST_DIFF if part.style == "diff" else _MOST_OUTPUT
    hidden = len(lines) - most if len(lines) > most + 1 else 0
    shown: list[Line] = []
    for line in lines[hidden:] if from_end else lines[: len(lines) - hidden]:
        style = _DIFF_STYLES[line_role(line)] if part.style == "diff" else DIM
        span = [(line[:_LONGEST_TITLE].expandtabs(4), style)]
        # A lone line is often the reason for a failure, which is worth reading to its end.
        shown += brief(span, width, most) if len(lines) == 1 else [cropped(span, width)]
    if hidden:
        count = cropped([(f"… {hidden:,} {'earlier' if from_end else 'more'} lines", DIM)], width)
        shown.insert(0 if from_end else len(shown), count)
    return shown


def _to_dos(checklist: str, width: int) -> list[Line]:
    lines = []
    for entry in printable(checklist).expandtabs(1).split("\n"):
        box, box_style, style = _TO_DOS.get(entry[:6], ("  ", "", ""))
        rows = wrapped([(entry[6:] if entry[:6] in _TO_DOS else entry, style)], width - len(box))
        lines += indented(rows, MARGIN, [(box, box_style)])
    return lines


def _change_count(pieces: list[parts.Part]) -> Line:
    roles = [line_role(line) for part in pieces if part.style == "diff" for line in part.text.split("\n")]
    counts = (("+", roles.count("added"), GREEN), ("-", roles.count("removed"), RED))
    return [(f" {sign}{count}", style) for sign, count, style in counts if count]


@dataclass
class Call:
    block: Block
    # Whether a question has put its command, diff or plan on the screen.
    was_shown: bool = False
    is_awaiting_permission: bool = False
    # Why it did not run to its end, if the daemon's status does not say.
    remark: str = ""
    # Of a subagent: the lines of its finished calls, their number, and what it has said since.
    nested: list[Line] = field(default_factory=list)
    steps: int = 0
    step: str = ""

    def _title(self) -> Line:
        title = self.block["title"][:_LONGEST_TITLE].strip().replace("\n", " ↵ ")
        name, colon, subject = one_line(title).partition(": ")
        return [(name, BOLD), (" " + subject if colon else "", "")]

    def running(self, width: int) -> list[Line]:
        if self.is_awaiting_permission:
            symbol, state = "?", " waiting for permission"
        else:
            symbol, state = parts.SYMBOLS["waiting"], f" {self.steps} done" if self.steps else ""
        title = cropped([(symbol + " ", YELLOW), *self._title()], max(width - len(state), width // 2))
        return [cropped([*title, (state, DIM)], width)]

    def finished(self, look: Look) -> list[Line]:
        block = self.block
        mood = parts.tool_mood(block)
        asked, results = parts.call_parts(block), parts.result_parts(block)
        remark = self.remark or (
            parts.tool_status(block) if mood == "neutral" or "background" in block else ""
        )
        if self.remark or "background" in block:  # the daemon's words about these are meant for the model
            results = []
        elif mood == "good" and block.get("toolKind") in _LOOKING:
            asked = results = []
        ending = [(f" ({remark})", MOOD_STYLES[mood])] if remark else _change_count(asked) * (mood == "good")
        title = brief(self._title() + ending, look.width - width_of(MARGIN), _MOST_TITLE)
        lines = indented(title, MARGIN, [(parts.SYMBOLS[mood] + " ", MOOD_STYLES[mood])])
        inner = Look(look.width - width_of(MARGIN), look.color)
        before = [line for part in asked if self._adds(part, results) for line in self._part(part, inner)]
        after = [line for part in results for line in self._part(part, inner)]
        return lines + indented(before + self.nested + after, MARGIN)

    def _adds(self, part: parts.Part, results: list[parts.Part]) -> bool:
        """Whether this part of the call tells something that is true and not yet on the screen."""
        if self.was_shown or part in results or self.block["preview"]["kind"] == "subagent_delegation":
            return False
        if part.style == "diff":
            return parts.tool_mood(self.block) == "good"
        return not (part.style == "command" and parts.is_named(part.text, self.block["title"]))

    def _part(self, part: parts.Part, look: Look) -> list[Line]:
        if part.style == "checklist":
            return _to_dos(part.text, look.width)
        width = look.width - width_of(_GUTTER)
        if part.style == "prose":
            return indented(rendered(part.text, Look(width, look.color)), _GUTTER)
        # A command's verdict comes last.
        from_end = part.style == "output" and self.block["preview"]["kind"] == "command"
        return indented(_excerpt(part, width, from_end), _GUTTER)
