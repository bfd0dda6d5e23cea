"""Markdown. The model's own Markdown stays Markdown, but no HTML or image in it stays live."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from qwenctl.transcript.render import parts
from qwenctl.transcript.render.defuse import defuse
from qwenctl.transcript.sanitize import printable

if TYPE_CHECKING:
    from qwenctl.transcript.types import Block

_PUNCTUATION = re.compile(r"[\\`*\[\]<&~]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = {"<": "&lt;", "&": "&amp;"}
_FENCE_LANGUAGES = {"command": "sh", "diff": "diff", "output": "text"}


def _literal(text: str) -> str:
    """Text that shows as it is, on one line."""
    return _PUNCTUATION.sub(
        lambda mark: _ENTITIES.get(mark[0], "\\" + mark[0]), printable(text).replace("\n", " ")
    )


def _literal_lines(text: str) -> str:
    return "  \n".join(map(_literal, text.split("\n")))


def _prose(text: str) -> str:
    return defuse(printable(text).strip("\n"))


def _quote(text: str) -> str:
    return "> " + text.replace("\n", "\n> ")


def _fenced(text: str, language: str) -> str:
    text = printable(text).removesuffix("\n")
    fence = "`" * (max(map(len, re.findall("`+", text))) + 1) if "```" in text else "```"
    return f"{fence}{language if language.isalnum() else ''}\n{text}\n{fence}"


def _part(part: parts.Part) -> str:
    if part.style in ("prose", "checklist"):
        return _prose(part.text)
    if part.style == "note":
        return _literal_lines(part.text)
    return _fenced(part.text, _FENCE_LANGUAGES.get(part.style, part.language))


def _speech(block: Block) -> list[str]:
    label, text = parts.speaker(block["kind"], block).capitalize(), _prose(block["text"])
    if block["kind"] == "thought":
        return [_quote(f"*{label}*\n\n{text}")]
    heading = f"**{label}**" if "parentToolCallId" in block else f"## {label}"
    return [heading, text, *(f"- {_literal(name)}" for name in parts.attachments(block))]


def _paragraphs(block: Block, with_call: bool) -> list[str]:
    kind = block["kind"]
    if kind in ("user", "assistant", "thought"):
        return _speech(block)
    if kind == "tool":
        symbol, status = parts.SYMBOLS[parts.tool_mood(block)], _literal(parts.tool_status(block))
        shown = [*parts.call_parts(block), *parts.result_parts(block)]
        return [f"### {symbol} {_literal(block['title'])} ({status})", *map(_part, shown)]
    if kind == "permission":
        heading = f"**Permission:** {_literal(block['title'])} → {_literal(parts.verdict(block)[1])}"
        return [heading, *map(_part, parts.call_parts(block) if with_call else ())]
    if kind in ("shell", "user_shell"):
        return ["### Shell", *map(_part, parts.shell_parts(block))]
    label, text = parts.notice(block)
    if kind == "debug":
        return ["**Debug**", _fenced(text, "text")]
    return [_quote(f"**{label.capitalize()}:** {_literal_lines(text)}")]


def _render(block: Block, with_call: bool) -> str:
    text = "\n\n".join(filter(None, _paragraphs(block, with_call)))
    is_nested = "parentToolCallId" in block and block["kind"] != "thought"
    return (_quote(text) if is_nested else text) + "\n"


def render_block(block: Block, *, debug: bool = False) -> str:
    return "" if block["kind"] == "debug" and not debug else _render(block, with_call=True)


def render(blocks: Iterable[Block], *, debug: bool = False) -> Iterator[str]:
    """The document in pieces."""
    previous = None
    for block in parts.visible(blocks, debug):
        yield ("\n" if previous else "") + _render(block, not parts.repeats_call(previous, block))
        previous = block
