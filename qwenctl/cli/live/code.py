"""A fenced block, highlighted a few lines at a time. With no margin or breaks, it copies cleanly."""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from qwenctl.cli.live.spans import BLUE, BOLD, CYAN, DIM, GREEN, MAGENTA, RED, YELLOW, Line

_BATCH = 12
_MOST_HELD = 8 * _BATCH
# Some lexers take quadratic time on minified text.
_LONGEST_HIGHLIGHTED = 2000
# The first match counts.
_STYLES = {
    "Comment.Preproc": MAGENTA,
    "Comment": DIM,
    "Keyword.Constant": YELLOW,
    "Keyword.Type": CYAN,
    "Keyword": MAGENTA,
    "Operator.Word": MAGENTA,
    "Literal.String": GREEN,
    "Literal.Number": YELLOW,
    "Name.Function": BLUE,
    "Name.Class": BLUE,
    "Name.Tag": BLUE,
    "Name.Builtin": CYAN,
    "Name.Attribute": CYAN,
    "Name.Variable": CYAN,
    "Name.Exception": CYAN,
    "Name.Decorator": YELLOW,
    "Generic.Inserted": GREEN,
    "Generic.Deleted": RED,
    "Generic.Subheading": CYAN,
    "Generic.Heading": BOLD,
    "Generic.Prompt": DIM,
}


@lru_cache(64)
def _lexer_for(language: str) -> Any:
    from pygments.lexers import get_lexer_by_name  # type: ignore[import-untyped]
    from pygments.util import ClassNotFound  # type: ignore[import-untyped]

    try:
        return get_lexer_by_name(language, startinline=True)
    except ClassNotFound:
        return None


@cache
def _style(token_type: object) -> str:
    name = str(token_type).removeprefix("Token.")
    return next((style for prefix, style in _STYLES.items() if name.startswith(prefix)), "")


def highlighted(source: tuple[str, ...], language: str) -> tuple[list[Line], int]:
    """The lines, and how many of them come before any string or comment that is still open."""
    lexer = _lexer_for(language) if language else None
    text = "".join([line + "\n" for line in source])
    is_suitable = max(map(len, source), default=0) <= _LONGEST_HIGHLIGHTED
    tokens = list(lexer.get_tokens_unprocessed(text)) if lexer and is_suitable else []
    if "".join([piece for _, _, piece in tokens]) != text:  # a few lexers rewrite their input
        return [[(line, "")] for line in source], len(source)
    lines: list[Line] = [[]]
    settled, is_in_comment = 0, False
    for _, token_type, piece in tokens:
        style = _style(token_type)
        first, *others = piece.split("\n")
        lines[-1].append((first, style))
        for other in others:
            # Most lexers know a block comment only once it has ended.
            ended = source[len(lines) - 1].strip()
            is_in_comment = (is_in_comment or ended.startswith("/*")) and "*/" not in ended
            if not (is_in_comment or (style in (GREEN, DIM) and "Generic" not in str(token_type))):
                settled = len(lines)
            lines.append([(other, style)])
    return lines[:-1], settled


@dataclass
class Code:
    """`closing` is the fence that ends it; JSON that came without a fence has none."""

    language: str
    closing: str = ""
    indent: int = 0
    quote_depth: int = 0
    _held: tuple[str, ...] = ()
    _due: int = _BATCH

    def is_closed_by(self, line: str) -> bool:
        mark = line.strip()
        if not self.closing:
            return not mark or mark.startswith(("```", "~~~"))
        is_fence = mark.startswith(self.closing) and not mark.strip(self.closing[0])
        return is_fence and line.index(mark) < self.indent + 4

    def add(self, line: str) -> list[Line]:
        self._held += (line,)
        if len(self._held) < self._due:
            return []
        lines, settled = highlighted(self._held, self.language)
        if len(lines) - settled >= _MOST_HELD:
            settled = len(lines)
        self._held = self._held[settled:]
        self._due = len(self._held) + _BATCH
        return lines[:settled]

    def finish(self) -> list[Line]:
        return highlighted(self._held, self.language)[0]
