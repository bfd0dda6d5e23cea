"""Make untrusted Markdown safe to embed in a larger document, without parsing it.

Outside code, tags and images are escaped. That needs this scanner and the reader's parser to agree on
what is code, so in text with anything to escape, fences move to the margin (where they are fences for
every parser) and doubtful code spans count as prose. An unclosed fence is closed.
"""

import re

_LIVE = r"<(?=[A-Za-z/!?])(?!https?://[^\s<>`]*>)|!(?=\[)"
_ESCAPES = {"<": "&lt;", "!": "&#33;"}
_OPENING_FENCE = r"([ \t]*)(`{3,}(?=[^`]*$)|~{3,})"
_TOKENS = rf"\\[!-~]|(`+)(?!`).*?(?<!`)\1(?!`)|`+|{_LIVE}"
# A link destination or title takes its backticks before a code span can.
_UNUSUAL_LINK = r"\]\((?![^\s`()]*\))|\]:|\]\[[^\]]*`|://[^\s<>]*`"


def _escape_all(text: str) -> str:
    return re.sub(_LIVE, lambda live: _ESCAPES[live[0]], text)


def _escape_token(token: re.Match[str]) -> str:
    text = token[0]
    if token[1]:
        return _escape_all(text) if "|" in text else text  # A table splits its cells even inside code.
    if text.startswith("`"):
        return "\\`" * len(text)  # Unmatched here, it could still pair with one on another line.
    return _ESCAPES.get(text, text)


def _escape_prose(lines: list[str]) -> list[str]:
    text = "\n".join(lines)
    if not re.search(_LIVE, text):
        return lines
    return [_escape_all(text) if re.search(_UNUSUAL_LINK, text) else re.sub(_TOKENS, _escape_token, text)]


def _closes(line: str, fence: str) -> bool:
    marks = line.rstrip(" \t").lstrip(" ")
    return marks.startswith(fence) and not marks.strip(fence[0]) and not line.startswith("    ")


def defuse(text: str) -> str:
    needs_rewrite = ("<" in text or "![" in text) and re.search(_LIVE, text) is not None
    if not needs_rewrite and "```" not in text and "~~~" not in text:
        return text
    done: list[str] = []
    prose: list[str] = []
    indent = fence = ""
    for line in text.split("\n"):
        if fence:
            code = line.removeprefix(indent)
            done.append(code)
            is_closing = _closes(code, fence)
            # Parsers differ over an indented fence whose lines do not keep to its indent.
            needs_rewrite |= bool(line and not line.startswith(indent)) or (is_closing and code[0] == " ")
            fence = "" if is_closing else fence
        elif opening := re.match(_OPENING_FENCE, line):
            indent, fence = opening.groups()
            needs_rewrite |= "|" in line  # It could be read as the head of a table.
            done += [*_escape_prose(prose), _escape_all(line.removeprefix(indent)).replace("|", "&#124;")]
            prose = []
        else:
            prose.append(line)
    if not needs_rewrite and not fence:
        return text
    return "\n".join([*done, *([fence] if fence else _escape_prose(prose))])
