"""Finding what a user named in one of the daemon's lists, before anything is written."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from qwenctl.errors import InputError, NotFound

Row = TypeVar("Row", bound=Mapping[str, Any])


def pick(
    noun: str,
    name: str,
    rows: Sequence[Row],
    keys: Sequence[str] = ("name",),
    *,
    by_prefix: bool = False,
    listed_by: str | None = None,
) -> Row:
    """The row that has `name` under one of `keys`. The first key is the one that tells rows apart.

    `by_prefix` also takes a beginning of that one. `listed_by` is the command, if not `NOUN list`.
    """
    kind = noun.lower().replace(" ", "_")
    matches = [[row for row in rows if row.get(key) == name] for key in keys]
    if matches[0]:
        return matches[0][0]
    if by_prefix and name:
        matches.append([row for row in rows if row[keys[0]].startswith(name)])
    for found in filter(None, matches):
        if len(found) == 1:
            return found[0]
        candidates = [row[keys[0]] for row in found]
        raise InputError(
            f"{name!r} could mean {len(found)} {noun}s",
            hint=f"Give one of: {', '.join(candidates)}",
            code=f"ambiguous_{kind}",
            partial={"candidates": candidates},
        )
    guesses = (_closest(name, [row[key] for row in rows if row.get(key)]) for key in keys)
    close = next(filter(None, guesses), None)
    suggestion = f"Did you mean {close}? " if close else ""
    raise NotFound(
        f"no {noun} is named {name!r}",
        hint=f"{suggestion}`qwenctl {listed_by or f'{noun} list'}` shows them all.",
        code=f"{kind}_not_found",
    )


def _closest(name: str, known: list[str]) -> str | None:
    from difflib import get_close_matches

    spellings = {each.casefold(): each for each in known}
    wanted = name.casefold()
    close = [each for each in spellings if wanted in each] or get_close_matches(wanted, spellings, n=1)
    return spellings[close[0]] if close and name else None
