"""Finding what a user named in one of the daemon's lists, before anything is written."""

from collections.abc import Sequence

from qwenctl.client.replies import Json
from qwenctl.errors import InputError, NotFound


def pick(noun: str, name: str, rows: Sequence[Json], keys: Sequence[str] = ("name",)) -> Json:
    """The row that has `name` under one of `keys`. The first key is the one that tells rows apart."""
    for key in keys:
        found = [row for row in rows if row.get(key) == name]
        if len(found) > 1 and key != keys[0]:
            candidates = [row[keys[0]] for row in found]
            raise InputError(
                f"{name!r} could mean {len(found)} {noun}s",
                hint=f"Give one of: {', '.join(candidates)}",
                code=f"ambiguous_{noun}",
                partial={"candidates": candidates},
            )
        if found:
            return found[0]
    guesses = (_closest(name, [row[key] for row in rows if row.get(key)]) for key in keys)
    close = next(filter(None, guesses), None)
    suggestion = f"Did you mean {close}? " if close else ""
    raise NotFound(
        f"no {noun} is named {name!r}",
        hint=f"{suggestion}`qwenctl {noun} list` shows them all.",
        code=f"{noun}_not_found",
    )


def _closest(name: str, known: list[str]) -> str | None:
    from difflib import get_close_matches

    spellings = {each.casefold(): each for each in known}
    wanted = name.casefold()
    close = get_close_matches(wanted, spellings, n=1) or [each for each in spellings if wanted in each]
    return spellings[close[0]] if close and name else None
