"""Ways to end long work early: a deadline or another thread (`Stop`), and signals (`Interrupted`)."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import ClassVar, Self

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


class _Hold:
    """Signal handlers that keep the first signal for later."""

    active: ClassVar[list["_Hold"]] = []

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._held: int | None = None
        self._timers: list[threading.Timer] = []
        self.is_open = False
        self._handlers = {number: signal.signal(number, self._receive) for number in STOP_SIGNALS}

    def _receive(self, number: int, _: object) -> None:
        if len(self._timers) < 2:  # a second signal shortens the wait
            self._timers.append(after(SIGNAL_GRACE if self._held else self._seconds, self._insist))
        self._held = self._held or number
        self.deliver_if_open()

    def _insist(self) -> None:
        self.is_open = True
        os.kill(os.getpid(), self._held or signal.SIGINT)  # wakes the main thread

    def deliver_if_open(self) -> None:
        if self.is_open and self._held:
            self.release()

    def release(self) -> None:
        for timer in self._timers:
            timer.cancel()
        while self._handlers:
            signal.signal(*self._handlers.popitem())
        number, self._held = self._held, None
        if number:
            signal.raise_signal(number)


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextmanager
def signals_held(seconds: float = SIGNAL_GRACE) -> Iterator[None]:
    """Postpone a stop signal for up to `seconds`, so that what the block acquires can be released."""
    if not _is_main_thread():
        yield
        return
    _Hold.active.append(hold := _Hold(seconds))
    try:
        yield
    finally:
        _Hold.active.remove(hold)
        hold.release()


@contextmanager
def _signals_let_through() -> Iterator[None]:
    holds = _Hold.active[::-1] if _is_main_thread() else []
    try:
        for hold in holds:
            hold.is_open = True
            hold.deliver_if_open()
        yield
    finally:
        for hold in holds:
            hold.is_open = False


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
        """Nothing is being acquired during a pause, so held signals arrive too."""
        with _signals_let_through():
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
