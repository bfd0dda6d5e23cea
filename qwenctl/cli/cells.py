"""The daemon's numbers and long texts as a person reads them."""

from datetime import datetime


def local_time(milliseconds: float | None) -> str:
    return datetime.fromtimestamp(milliseconds / 1000).strftime("%Y-%m-%d %H:%M") if milliseconds else ""


def byte_size(count: int) -> str:
    if count < 1 << 10:
        return f"{count} B"
    return f"{count / (1 << 10):.1f} KiB" if count < 1 << 20 else f"{count / (1 << 20):.1f} MiB"


def first_line(text: str | None) -> str:
    return (text or "").strip().partition("\n")[0]
