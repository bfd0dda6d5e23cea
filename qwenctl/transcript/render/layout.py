"""Blocks as labelled lines of text, with or without colour."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from qwenctl.transcript.render import parts
from qwenctl.transcript.render.diffs import line_role
from qwenctl.transcript.sanitize import printable

if TYPE_CHECKING:
    from qwenctl.transcript.types import Block, UiEvent

_INDENT = "  "
_BOLD, _DIM, _RED, _GREEN, _YELLOW, _MAGENTA, _CYAN = "1", "2", "31", "32", "33", "35", "36"
_STYLES = {
    "user": f"{_BOLD};{_CYAN}",
    "assistant": f"{_BOLD};{_MAGENTA}",
    "subagent": _MAGENTA,
    "error": f"{_BOLD};{_RED}",
    "permission": _YELLOW,
    "title": _BOLD,
    "command": _CYAN,
    "hunk": _CYAN,
    "added": _GREEN,
    "removed": _RED,
    "good": _GREEN,
    "bad": _RED,
    "waiting": _YELLOW,
    **dict.fromkeys(("thinking", "subagent thinking", "status", "debug", "output", "code", "neutral"), _DIM),
}


def indent_of(block: Block | UiEvent) -> str:
    return _INDENT if "parentToolCallId" in block else ""


class Layout:
    """Every method but `paint`, `label` and `speech` cleans its text and returns whole lines."""

    def __init__(self, color: bool) -> None:
        self._color = color

    def paint(self, text: str, role: str) -> str:
        if not (self._color and text and role in _STYLES):
            return text
        return f"\x1b[{_STYLES[role]}m{text}\x1b[0m"

    def label(self, name: str, indent: str = "") -> str:
        return f"{indent}{self.paint(f'{name}>', name)} "

    def speech(self, text: str, label: str) -> str:
        """Answers and prompts keep the terminal's own colour; only their label is painted."""
        return text if label in ("user", "assistant", "subagent", "permission") else self.paint(text, label)

    def line(self, name: str, text: str, indent: str = "") -> str:
        text = printable(text).removesuffix("\n")
        return f"{self.label(name, indent)}{self.speech(text, name)}\n"

    def body(self, pieces: Iterable[parts.Part], indent: str = "") -> str:
        indent += _INDENT
        lines = []
        for style, text, _ in pieces:
            text = printable(text).removesuffix("\n")
            if style == "command":
                text = "$ " + text.replace("\n", "\n  ")
            if style == "diff" and self._color:
                text = "\n".join([self.paint(line, line_role(line)) for line in text.split("\n")])
            if text:
                lines.append(indent + self.paint(text.replace("\n", "\n" + indent), style) + "\n")
        return "".join(lines)

    def tool_line(self, tool: Block, status: str = "") -> str:
        mood = parts.tool_mood(tool)
        title = self.paint(printable(tool["title"]).replace("\n", " "), "title")
        suffix = self.paint(f" ({printable(status)})", mood) if status else ""
        return f"{indent_of(tool)}{self.paint(parts.SYMBOLS[mood], mood)} {title}{suffix}\n"

    def call(self, block: Block) -> str:
        """What a tool or request is about to do, less a one-line command that its title shows in full."""
        shown = parts.call_parts(block)
        if shown and shown[0].style == "command" and parts.is_named(shown[0].text, block["title"]):
            shown = shown[1:]
        return self.body(shown, indent_of(block))

    def tool(self, tool: Block, *, with_call: bool = True) -> str:
        result = self.body(parts.result_parts(tool), indent_of(tool))
        return self.tool_line(tool, parts.tool_status(tool)) + (self.call(tool) if with_call else "") + result

    def request(self, permission: Block) -> str:
        title = permission["title"].replace("\n", " ")
        return self.line("permission", title) + self.call(permission)

    def verdict(self, permission: Block) -> str:
        mood, words = parts.verdict(permission)
        return f"{_INDENT}{self.paint(f'→ {printable(words)}', mood)}\n"

    def attachments(self, user: Block) -> str:
        return self.body(parts.Part("note", f"[{name}]") for name in parts.attachments(user))

    def block(self, block: Block) -> str:
        kind = block["kind"]
        if kind == "tool":
            return self.tool(block)
        if kind == "permission":
            return self.request(block) + self.verdict(block)
        if kind in ("shell", "user_shell"):
            return self.label("shell").rstrip(" ") + "\n" + self.body(parts.shell_parts(block))
        if kind in ("user", "assistant", "thought"):
            return self.line(parts.speaker(kind, block), block["text"], indent_of(block)) + self.attachments(
                block
            )
        return self.line(*parts.notice(block))
