"""What `prompt` and `wait` do around their turn: choose a view and a policy, and report every outcome."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from qwenctl.cli.context import App
from qwenctl.cli.inputs import can_ask
from qwenctl.cli.turn_options import gate_from, refuse_together
from qwenctl.cli.turn_views import EventsView, StreamView, View
from qwenctl.errors import QwenctlError
from qwenctl.flows.job import Job
from qwenctl.flows.permission_request import PermissionRequest, Vote
from qwenctl.flows.policy import Approve, Policy

if TYPE_CHECKING:
    from qwenctl.client.session_handle import SessionHandle


class TurnCommand:
    """Inside `reporting`, any failure is printed with the result so far."""

    def __init__(self, app: App, *, stream: bool, events: bool) -> None:
        self._app, self._stream, self._events = app, stream, events
        app.json_lines = events
        self.view = EventsView(app) if events else StreamView(app) if stream else View(app)
        self.job = Job()

    @contextmanager
    def reporting(self) -> Iterator[Job]:
        try:
            with self._app.stop() as self.job.stop:
                yield self.job
        except BaseException as error:
            self._app.failure_fields = ({"type": "result"} if self._events else {}) | self.job.report(error)
            with suppress(OSError, QwenctlError):  # the first failure is the one to report
                self.view.conclude(self.job, error)
            raise

    def configure(
        self, approve: Approve | None, allow: list[str] | None, schema: str | None, checks: list[str] | None
    ) -> None:
        app = self._app
        refuse_together({"--stream": self._stream, "--events": self._events})
        refuse_together({"--stream": self._stream, "--json": app.options.json})
        refuse_together({"--stream": self._stream, "--schema or --check": schema or checks})
        is_attended = can_ask(app)
        default: Approve = "ask" if is_attended else "none"
        self.job.policy = Policy(approve or default, allow or [], ask=self._ask if is_attended else None)
        self.job.gate = gate_from(app, schema, checks)

    @contextmanager
    def showing(self) -> Iterator[None]:
        options = self._app.options
        if type(self.view) is View and self._app.out.is_terminal and not (options.json or options.quiet):
            from qwenctl.cli.live import LiveView

            self.view = LiveView(self._app, is_gated=self.job.gate is not None)
        self.job.listener = self.view
        with self.view:
            yield

    def use(self, session: "SessionHandle") -> None:
        self.view.session_id = session.id

    def _ask(self, request: PermissionRequest, is_open: Callable[[], bool]) -> Vote | None:
        from qwenctl.cli.asking import ask_about

        with self.view.paused():
            return ask_about(self._app, request, is_open)
