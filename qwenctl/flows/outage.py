"""Waiting out a daemon that cannot be reached for a while."""

import time
from collections.abc import Callable
from typing import TypeVar

from qwenctl.client.connection import STALLED, Connection
from qwenctl.client.replies import is_lost_in_transit, was_turned_away
from qwenctl.errors import ConnectionLost, QwenctlError, TimedOut, Unreachable
from qwenctl.flows.stop import Stop

T = TypeVar("T")

# Short enough that a prompt reports a dead daemon within 30 s.
PATIENCE = 20.0
_HEARTBEAT = 15.0  # a stall is noticed only after one has been missed, so that time counts too
_NOTICE_AFTER = 1.0
_LONGEST_PAUSE = 1.0


class Outage:
    """Paces the attempts between one success and the next, and gives up after `patience` seconds."""

    def __init__(self, conn: Connection, stop: Stop, patience: float = PATIENCE) -> None:
        self._conn, self._stop, self._patience = conn, stop, patience
        self.end()

    def end(self) -> None:
        self.failures = 0
        self._began = 0.0
        self._announced = False

    def endure(self, error: QwenctlError) -> None:
        """Pause before the next attempt, or raise if there is no point in one."""
        self._stop.check()
        is_passing = isinstance(error, Unreachable | TimedOut) or is_lost_in_transit(error)
        if not (is_passing or was_turned_away(error)):
            raise error
        self._began = self._began or time.monotonic() - _HEARTBEAT * (error.code == STALLED)
        waited = time.monotonic() - self._began
        pause = error.retry_after or min(0.025 * 2 ** min(self.failures, 10), _LONGEST_PAUSE) * bool(
            self.failures
        )
        if waited + pause >= self._patience:
            if not is_passing:
                raise error
            raise ConnectionLost(f"lost the daemon for {waited:.0f} s ({error.message})") from error
        if error.retry_after or (waited > _NOTICE_AFTER and not self._announced):
            self._announced = True
            when = f"in {pause:g} s" if error.retry_after else f"for up to {self._patience:g} s"
            self._conn.notify(f"{error.message.rstrip('.')}; trying again {when}")
        self.failures += 1
        self._stop.sleep(pause)


def patiently(call: Callable[[], T], conn: Connection, stop: Stop, patience: float = PATIENCE) -> T:
    """The result of a call that is safe to repeat, through any outage short enough to wait for."""
    outage = Outage(conn, stop, patience)
    while True:
        try:
            return call()
        except QwenctlError as error:
            outage.endure(error)
