"""HTML: one self-contained page with no script, which loads nothing from anywhere."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from html import escape
from typing import TYPE_CHECKING, Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from pygments import highlight  # type: ignore[import-untyped]
from pygments.formatters.html import HtmlFormatter  # type: ignore[import-untyped]
from pygments.lexers import get_all_lexers, get_lexer_by_name  # type: ignore[import-untyped]

from qwenctl.transcript.render import parts
from qwenctl.transcript.render.diffs import line_role
from qwenctl.transcript.render.stylesheet import STYLESHEET
from qwenctl.transcript.sanitize import printable
from qwenctl.transcript.select import block_timestamp

if TYPE_CHECKING:
    from qwenctl.transcript.types import Block

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
_INLINE_IMAGE_TYPES = ("image/gif", "image/jpeg", "image/png", "image/webp")
_CHECKBOXES = {"- [x] ": "done", "- [-] ": "doing", "- [ ] ": "todo"}
# Some lexers take quadratic time, so longer code is shown without colour.
_MAX_HIGHLIGHTED = 20_000
_MAX_NESTING = 16


def _text(text: str) -> str:
    return escape(printable(text))


@cache
def _languages() -> frozenset[str]:
    return frozenset(alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases)


@lru_cache(maxsize=64)
def _highlighter(language: str) -> tuple[Any, Any]:
    return get_lexer_by_name(language, stripnl=False, ensurenl=False), HtmlFormatter(nowrap=True)


def _highlighted(code: str, language: str, attributes: str = "") -> str:
    if len(code) > _MAX_HIGHLIGHTED or language.lower() not in _languages():
        return escape(code)
    return str(highlight(code, *_highlighter(language.lower())))


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://", "mailto:"))


@cache
def _markdown() -> MarkdownIt:
    # Link definitions are off because one that nothing uses would vanish from the page.
    return _Markdown("js-default", {"highlight": _highlighted, "breaks": True}).disable(
        ["image", "reference"]
    )


def _with_wide_headings(text: str, tokens: list[Token]) -> str:
    """Give each table as many columns as its widest row has. The parser drops the cells beyond them."""
    lines, rows = text.split("\n"), []
    for token in tokens:
        if token.type == "tr_open" and token.map:
            rows.append(token.map[0])
        elif token.type == "table_close":
            bars = [
                len(re.findall(r"(?<!\\)\|", _without_end(lines[at]).lstrip(" \t>").removeprefix("|")))
                for at in rows
            ]
            if missing := max(bars) - bars[0]:
                for at, cell in ((rows[0], "| "), (rows[0] + 1, "|-")):
                    lines[at] = f"{_without_end(lines[at])}{cell * missing}|"
            rows = []
    return "\n".join(lines)


def _without_end(row: str) -> str:
    return re.sub(r"(?<!\\)\|$", "", row.rstrip())


def _prose(text: str) -> str:
    markdown, text = _markdown(), printable(text)
    tokens = markdown.parse(text)
    if (widened := _with_wide_headings(text, tokens)) != text:
        tokens = markdown.parse(widened)
    # Stripped again, because an entity can spell a control character.
    return f'<div class="prose">{printable(markdown.renderer.render(tokens, markdown.options, {}))}</div>'


def _checklist(text: str) -> str:
    items = (
        f'<li class="{_CHECKBOXES.get(line[:6], "more")}">{escape(_without_box(line))}</li>'
        for line in text.split("\n")
    )
    return f'<ul class="checklist">{"".join(items)}</ul>'


def _without_box(line: str) -> str:
    return line[6:] if line[:6] in _CHECKBOXES else line


def _part(part: parts.Part) -> str:
    text = printable(part.text).removesuffix("\n")
    if part.style == "prose":
        return _prose(text)
    if part.style == "checklist":
        return _checklist(text)
    if part.style == "note":
        return f'<p class="note">{escape(text)}</p>'
    if part.style == "diff":
        lines = (f'<span class="{line_role(line)}">{escape(line)}\n</span>' for line in text.split("\n"))
        return f'<pre class="diff">{"".join(lines)}</pre>'
    return f'<pre class="{part.style}"><code>{_highlighted(text, part.language)}</code></pre>'


def _folded(css_class: str, summary: str, body: str) -> str:
    return f'<details class="{css_class}"><summary>{summary}</summary>{body}</details>'


def _result(part: parts.Part, is_failure: bool) -> str:
    if part.style != "output" or is_failure:
        return _part(part)
    count = part.text.removesuffix("\n").count("\n") + 1
    return _folded("result", f"Output, {count:,} line{'s' * (count > 1)}", _part(part))


def _card(css_class: str, mood: parts.Mood, title: str, status: str, body: str) -> str:
    header = (
        f'<span class="symbol">{parts.SYMBOLS[mood]}</span> <span class="title">{_text(title)}</span> '
        f'<span class="state">{_text(status)}</span>'
    )
    return f'<section class="card {css_class} {mood}"><header>{header}</header>{body}</section>'


def _tool(tool: Block, children: str) -> str:
    mood = parts.tool_mood(tool)
    call = "".join(map(_part, parts.call_parts(tool)))
    nested = f'<div class="children">{children}</div>' if children else ""
    result = "".join(_result(part, mood == "bad") for part in parts.result_parts(tool))
    return _card("tool", mood, tool["title"], parts.tool_status(tool), call + nested + result)


def _images(user: Block) -> str:
    return "".join(
        f'<img alt="Attached image" src="data:{image["mimeType"]};base64,{image["data"]}">'
        for image in user.get("images", ())
        if image["mimeType"] in _INLINE_IMAGE_TYPES and re.fullmatch(r"[A-Za-z0-9+/=]+", image["data"])
    )


def _message(block: Block, label: str) -> str:
    if label == "user":
        chips = "".join(f'<span class="chip">{_text(name)}</span>' for name in parts.attachments(block))
        body = f'<div class="said">{_text(block["text"])}</div>{_images(block)}{chips}'
    else:
        body = _prose(block["text"])
    time = f" <time>{stamp}</time>" if label == "user" and (stamp := block_timestamp(block)) else ""
    return f'<article class="{label}"><h2 class="speaker">{label.capitalize()}{time}</h2>{body}</article>'


def _block(block: Block, *, children: str = "", with_call: bool = True) -> str:
    kind = block["kind"]
    if kind == "tool":
        return _tool(block, children)
    if kind == "permission":
        mood, words = parts.verdict(block)
        call = "".join(map(_part, parts.call_parts(block))) if with_call else ""
        return _card("permission", mood, f"Permission: {block['title']}", words, call)
    if kind == "thought":
        return _folded("thought", "Thinking", _prose(block["text"]))
    if kind in ("user", "assistant"):
        return _message(block, parts.speaker(kind, block))
    if kind in ("shell", "user_shell"):
        return f'<section class="card shell">{"".join(map(_part, parts.shell_parts(block)))}</section>'
    label, text = parts.notice(block)
    return _message(block, label) if label == "user" else f'<p class="notice {label}">{_text(text)}</p>'


def render_block(block: Block, *, debug: bool = False) -> str:
    """A fragment for one block, to be styled by `STYLESHEET`."""
    return "" if block["kind"] == "debug" and not debug else _block(block) + "\n"


def _by_parent(blocks: list[Block]) -> dict[str | None, list[Block]]:
    """Group blocks under the call that they are drawn in; None is the page. Each is drawn exactly once."""
    depths = {
        tool["toolCallId"]: 0 for tool in blocks if tool["kind"] == "tool" and "parentToolCallId" not in tool
    }
    parents: dict[str, str | None] = {}
    groups: dict[str | None, list[Block]] = {}
    for block in blocks:
        is_request = block["kind"] == "permission"
        parent = parents.get(block.get("toolCallId", "")) if is_request else block.get("parentToolCallId")
        if parent is not None and depths.get(parent, _MAX_NESTING) >= _MAX_NESTING:
            parent = None
        if block["kind"] == "tool":
            parents[block["toolCallId"]] = parent
            depths[block["toolCallId"]] = 0 if parent is None else depths[parent] + 1
        groups.setdefault(parent, []).append(block)
    return groups


def _siblings(groups: dict[str | None, list[Block]], parent: str | None) -> Iterator[str]:
    previous = None
    for block in groups.pop(parent, ()):
        children = "".join(_siblings(groups, block["toolCallId"])) if block["kind"] == "tool" else ""
        yield _block(block, children=children, with_call=not parts.repeats_call(previous, block)) + "\n"
        previous = block


def render(blocks: Iterable[Block], *, title: str = "Transcript", debug: bool = False) -> Iterator[str]:
    """The page in pieces."""
    yield (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta name="referrer" content="no-referrer">\n'
        f"<title>{_text(title)}</title>\n<style>{STYLESHEET}</style>\n</head>\n"
        f'<body>\n<main>\n<h1 class="page-title">{_text(title)}</h1>\n'
    )
    yield from _siblings(_by_parent(list(parts.visible(blocks, debug))), None)
    yield "</main>\n</body>\n</html>\n"
