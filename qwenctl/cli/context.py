"""What a command is handed: its options, its streams, and a connection on demand."""

import select
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from qwenctl.cli.options import Options
from qwenctl.cli.output import Output
from qwenctl.flows.stop import Stop

if TYPE_CHECKING:
    import typer

    from qwenctl.client.connection import Connection

# A request that is under way at the deadline gets this long to tell us what it has set going.
_OVERTIME = 2.0


class App:
    def __init__(self) -> None:
        self.options = Options()
        self.out = Output(self.options)
        # How a failure is printed: the fields beside `error`, and whether it is one more line of a stream.
        self.failure_fields: dict[str, Any] = {}
        self.json_lines = False
        self.ended_by: BaseException | None = None

    def connect(self, *, start: bool = False) -> "Connection":
        """The chosen daemon and workspace. With `start`, a managed daemon stands in for a missing one."""
        from qwenctl.cli.target import connect

        return connect(self, start=start)

    def connect_for_long_work(self, stop: Stop, *, start: bool = False) -> "Connection":
        """For a turn or a stream, which --timeout limits as a whole. Each request keeps its own limit."""
        from qwenctl.client.connection import DEFAULT_TIMEOUT

        limit = self.options.timeout
        is_short = limit and limit + _OVERTIME < DEFAULT_TIMEOUT
        conn = self.connect(start=start).with_sleep(stop.sleep)
        return conn.with_timeout(limit + _OVERTIME if limit and is_short else None)

    @contextmanager
    def stop(self, *, timed: bool = True) -> Iterator[Stop]:
        """Fires at --timeout, and as soon as the reader of stdout leaves, even while nothing is written."""
        with Stop(self.options.timeout if timed else None) as stop:
            if hasattr(select, "poll") and not self.out.is_terminal:
                threading.Thread(target=_watch_pipe, args=(stop,), daemon=True).start()
            yield stop


def _watch_pipe(stop: Stop) -> None:
    pipe = select.poll()
    pipe.register(1, 0)  # errors are reported unasked
    if pipe.poll()[0][1] & (select.POLLERR | select.POLLHUP):
        stop.fire(BrokenPipeError())


def app_of(ctx: "typer.Context") -> App:
    app: App = ctx.obj
    return app
