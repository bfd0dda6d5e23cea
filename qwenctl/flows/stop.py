"""Ways to end long work early: a deadline or another thread (`Stop`), and signals (`Interrupted`)."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Self

from qwenctl.errors import TimedOut

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, *([signal.SIGHUP] if hasattr(signal, "SIGHUP") else []))
# The longest that a signal waits for the daemon to hear that we are leaving.
SIGNAL_GRACE = 3.0


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__(f"stopped by {signal.Signals(number).name}")
        self.number = number


class OutOfTime(TimedOut):
    """The work as a whole took too long, though the daemon may be answering well."""


def after(seconds: float, action: Callable[[], object]) -> threading.Timer:
    timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), action)
    timer.daemon = True
    timer.start()
    return timer


@contextmanager
def signals_held() -> Iterator[None]:
    """Postpone a stop signal until the block ends, so that what the block acquires can be released.

    A block that is still not done after `SIGNAL_GRACE` is interrupted all the same.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: dict[int, threading.Timer] = {}
    overdue = threading.Event()

    def insist(number: int) -> None:
        overdue.set()
        os.kill(os.getpid(), number)

    def hold(number: int, _: object) -> None:
        if overdue.is_set():
            release()
        elif not held:
            held[number] = after(SIGNAL_GRACE, lambda: insist(number))

    def release() -> None:
        while handlers:
            signal.signal(*handlers.popitem())
        if held:
            number, timer = held.popitem()
            timer.cancel()
            signal.raise_signal(number)

    handlers = {number: signal.signal(number, hold) for number in STOP_SIGNALS}
    try:
        yield
    finally:
        release()


class Stop:
    """Tells waiting code to give up, and why. It fires after `timeout` seconds, or with its `parent`."""

    def __init__(self, timeout: float | None = None, *, parent: "Stop | None" = None) -> None:
        self.reason: BaseException | None = None
        self._fired = threading.Event()
        self._actions: list[Callable[[], object]] = []
        self._cleanup = ExitStack()
        if timeout:
            late = OutOfTime(f"timed out after {timeout:g} s", hint="--timeout sets a longer wait.")
            self._cleanup.callback(after(timeout, lambda: self.fire(late)).cancel)
        if parent:
            self._cleanup.enter_context(parent.calling(lambda: self.fire(parent.reason)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def fire(self, reason: BaseException | None) -> None:
        self.reason = self.reason or reason
        self._fired.set()
        for action in reversed(self._actions.copy()):
            action()

    def check(self) -> None:
        if self.reason:
            raise self.reason

    def sleep(self, seconds: float) -> None:
        self._fired.wait(seconds)
        self.check()

    @contextmanager
    def calling(self, action: Callable[[], object]) -> Iterator[None]:
        """Run `action`, from the firing thread, if this fires before the block ends."""
        self._actions.append(action)
        try:
            if self.reason:
                action()
            yield
        finally:
            self._actions.remove(action)
