"""The options that every command takes."""

import re
from typing import Literal

from qwenctl.errors import InputError

Color = Literal["auto", "always", "never"]

_UNIT_SECONDS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600}
_LONGEST_SECONDS = 365 * 24 * 3600


class Options:
    """What the command line gave. None means not given."""

    url: str | None = None
    token: str | None = None
    workspace: str | None = None
    profile: str | None = None
    timeout: float | None = None
    ca_cert: str | None = None
    host_header: str | None = None
    color: Color = "auto"
    json = False
    no_start = False
    verbose = False
    quiet = False


def parse_duration(text: str) -> float:
    """Seconds from `90`, `90s`, `10m`, `1h` or `1h30m`."""
    part = r"(\d+(?:\.\d+)?)(ms|s|m|h|$)"
    written = text.strip().lower()
    if not re.fullmatch(f"(?:{part})+", written):
        raise InputError(f"{text!r} is not a duration", hint="Write it as 90, 90s, 10m or 1h; 0 means none.")
    seconds = sum(float(number) * _UNIT_SECONDS[unit] for number, unit in re.findall(part, written))
    return min(seconds, _LONGEST_SECONDS)
