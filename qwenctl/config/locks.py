"""One process at a time. The system drops a lock when its holder ends, so none goes stale."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qwenctl.errors import TimedOut


@contextmanager
def locked(path: Path, *, timeout: float | None) -> Iterator[None]:
    """Hold the lock file at `path` during the block. No `timeout` means none."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        started = time.monotonic()
        while not _try_lock(descriptor):
            if timeout and time.monotonic() - started > timeout:
                raise TimedOut(f"another qwenctl still holds {path} after {timeout:g} s")
            time.sleep(0.02)
        yield
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
