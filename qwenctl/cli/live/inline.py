"""Emphasis, code and links within one line. Tags, entities and link targets all stay visible."""

import re
from functools import cache
from typing import TYPE_CHECKING

from qwenctl.cli.live.spans import BLUE, BOLD, CYAN, DIM, ITALIC, STRUCK, UNDERLINE, Line, mixed
from qwenctl.cli.output import one_line

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_MARKUP = re.compile(r"[*_`\[~\\]")
_STYLES = {"strong": BOLD, "em": ITALIC, "s": STRUCK, "a": mixed(UNDERLINE, BLUE)}
# A backslash before anything else more likely belongs to a path or a pattern.
_WORTH_ESCAPING = "*_`[]|#~<>"
_INSIDE_A_WORD = re.compile(r"[A-Za-z0-9/]")


@cache
def parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    rules = ["backticks", "emphasis", "escape", "image", "link", "strikethrough"]
    return MarkdownIt("zero").enable(rules).disable("text_join")


def styled(text: str, color: bool, style: str = "") -> Line:
    text = text.replace("\t", " ")
    if not _MARKUP.search(text):
        return [(text, style)]
    return _spans(parser().parseInline(text)[0].children or [], color, style)


def _is_literal(opening: "Token", before: Line, color: bool) -> bool:
    """Whether the marks carry meaning: `__init__.py`, `2*3*4`, `src/*/*.py`, or a deletion without style."""
    if opening.markup in ("*", "**"):
        return bool(before and _INSIDE_A_WORD.match(before[-1][0][-1:]))
    return opening.markup == "__" or (opening.markup == "~~" and not color)


def _target(token: "Token", label: str) -> Line:
    address = str(token.attrs.get("href") or token.attrs.get("src") or "")
    told = [address * (address != label), one_line(token.attrs.get("title"))]
    return [(f" ({' '.join(filter(None, told))})", DIM)] if any(told) else []


def _spans(tokens: "list[Token]", color: bool, style: str) -> Line:
    line: Line = []
    opened: list[tuple[Token, str, int, str]] = []  # with the style around it, its start and its closing mark
    for token in tokens:
        if token.nesting > 0:
            mark = token.markup if _is_literal(token, line, color) else ""
            opened.append((token, style, len(line), mark))
            line += [(mark, style)] if mark else []
            style = style if mark else mixed(style, _STYLES[token.tag])
        elif token.nesting < 0:
            opening, style, start, mark = opened.pop()
            line += [(mark, style)] if mark else []
            if opening.tag == "a":
                line += _target(opening, "".join([text for text, _ in line[start:]]))
        elif token.type == "code_inline":
            mark = "" if color else token.markup
            line.append((mark + token.content + mark, mixed(style, CYAN)))
        elif token.type == "image":
            line += [(f"[image: {token.content}]", style), *_target(token, "")]
        elif token.type == "text_special" and token.content not in _WORTH_ESCAPING:
            line.append((token.markup, style))
        elif token.content:
            line.append((token.content, style))
    return line
