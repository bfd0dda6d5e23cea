"""Unified diffs, without their file header."""

from difflib import unified_diff as _compare
from itertools import islice

_HEADER_LINES = 2


def _lines(text: str) -> list[str]:
    # Not `splitlines`: that also splits at form feeds and Unicode separators, which are content.
    return text.removesuffix("\n").split("\n") if text else []


def unified_diff(old: str, new: str) -> str:
    before, after = _lines(old), _lines(new)
    if set(before).isdisjoint(after):
        return "\n".join([*(f"-{line}" for line in before), *(f"+{line}" for line in after)])
    if before == after:
        before, after = old.split("\n"), new.split("\n")  # At most the final newline differs.
    return "\n".join(islice(_compare(before, after, lineterm=""), _HEADER_LINES, None))


def without_file_header(patch: str) -> str:
    return patch if patch.startswith("@@") else patch[patch.find("\n@@") + 1 :]


def line_role(line: str) -> str:
    """`added`, `removed`, `hunk` or `context`."""
    return {"+": "added", "-": "removed", "@": "hunk"}.get(line[:1], "context")
