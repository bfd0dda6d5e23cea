"""Waiting for something that the daemon only reports when asked."""

import time
from collections.abc import Callable
from typing import TypeVar

from qwenctl.errors import TimedOut

T = TypeVar("T")


def poll(
    probe: Callable[[], T | None],
    *,
    what: str,
    timeout: float | None,
    longest_pause: float = 0.5,
    sleep: Callable[[float], None] = time.sleep,
) -> T:
    """The first result of `probe` that is not None. Pauses start short and grow. No `timeout` means none."""
    started = time.monotonic()
    pause = 0.02
    while (result := probe()) is None:
        left = timeout - (time.monotonic() - started) if timeout else pause
        if left <= 0:
            raise TimedOut(f"timed out after {timeout:g} s waiting for {what}")
        sleep(min(pause, left))
        pause = min(pause * 1.5, longest_pause)
    return result
