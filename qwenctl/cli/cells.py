"""The daemon's numbers and long texts as a person reads them."""

from datetime import UTC, datetime

from qwenctl.cli.context import App

_UNITS = (("d", 86400), ("h", 3600), ("m", 60))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def span(seconds: float) -> str:
    """Such as `3h`: the largest unit only."""
    unit, size = next(((unit, size) for unit, size in _UNITS if seconds >= size), ("s", 1))
    return f"{max(seconds, 0) // size:.0f}{unit}"


def when(app: App, moment: str | float | None, *, as_age: bool = True) -> str | None:
    """An ISO time or epoch milliseconds: as ISO in a pipe, and on a terminal as an age or the local time."""
    if not moment:
        return None
    time = (
        datetime.fromisoformat(moment)
        if isinstance(moment, str)
        else datetime.fromtimestamp(moment / 1000, UTC)
    )
    if not app.out.is_terminal:
        return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if as_age:
        return f"{span((datetime.now(UTC) - time).total_seconds())} ago"
    return time.astimezone().strftime("%Y-%m-%d %H:%M")


def short_id(app: App, full_id: str) -> str:
    """On a terminal a prefix, which commands take in its place."""
    return full_id[:8] if app.out.is_terminal else full_id


def number(app: App, count: int) -> str:
    return f"{count:,}" if app.out.is_terminal else str(count)


def byte_size(count: int) -> str:
    if count < 1 << 10:
        return f"{count} B"
    return f"{count / (1 << 10):.1f} KiB" if count < 1 << 20 else f"{count / (1 << 20):.1f} MiB"


def first_line(text: str | None) -> str:
    return (text or "").strip().partition("\n")[0]
