"""Many prompts, each in a private session, a few at a time."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from qwenctl.client import daemon
from qwenctl.client.connection import Connection
from qwenctl.client.session_handle import OPENING_SECONDS
from qwenctl.flows.stop import SIGNAL_GRACE, Stop

T = TypeVar("T")
Report = dict[str, Any]

_NO_SLOT = "session_limit_exceeded"


def session_cap(conn: Connection) -> int | None:
    limits = conn.capabilities().get("limits", {})
    if "maxSessionsPerWorkspace" not in limits:  # older daemons say it only in their status
        limits = daemon.status(conn).get("limits", {})
    cap: int | None = limits.get("maxSessionsPerWorkspace") or limits.get("maxSessions")
    return cap


def run_batch(
    items: Iterable[T],
    run: Callable[[T], Report],
    finished: Callable[[T, Report], None],
    *,
    workers: int,
    stop: Stop,
) -> None:
    """Call `finished` as each item ends, from one thread at a time. If this raises, `stop` has fired."""
    waiting = deque(items)
    lock = threading.Lock()
    working = min(workers, len(waiting))

    def work(ended: threading.Event) -> None:
        nonlocal working
        try:
            while True:
                with lock:
                    if stop.reason or not waiting:
                        working -= 1
                        return
                    item = waiting.popleft()
                report = run(item)
                with lock:
                    # Other clients hold some of the daemon's slots: go on with one worker fewer.
                    if report.get("error", {}).get("code") == _NO_SLOT and working > 1:
                        waiting.appendleft(item)
                        working -= 1
                        return
                    finished(item, report)
        except BaseException as error:
            stop.fire(error)
        finally:
            ended.set()

    # Not threads to join: an interrupted join leaves a thread marked as ended while it still runs.
    done = [threading.Event() for _ in range(working)]
    try:
        for event in done:
            threading.Thread(target=work, args=(event,), daemon=True).start()
        for event in done:
            event.wait()
    except KeyboardInterrupt as error:
        stop.fire(error)
        deadline = time.monotonic() + OPENING_SECONDS + SIGNAL_GRACE
        for event in done:
            event.wait(max(deadline - time.monotonic(), 0))
    stop.check()
