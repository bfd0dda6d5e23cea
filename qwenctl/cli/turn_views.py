"""How a turn is shown: in a pipe, as streamed text, or as events. `cli.live` is the view for a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from qwenctl.cli.context import App
from qwenctl.cli.output import one_line
from qwenctl.errors import Failed
from qwenctl.flows.frames import Frame
from qwenctl.flows.job import Job
from qwenctl.flows.turn_record import Listener, Tool
from qwenctl.transcript.sanitize import ControlStripper, split_last_half

_SYMBOLS = {"completed": "✓", "failed": "✗", "in_progress": "●"}
_LONGEST_TITLE = 200


class View(Listener):
    """Tool progress on stderr, and at the end only the answer or the result object on stdout."""

    def __init__(self, app: App) -> None:
        self.app = app
        self.session_id = ""
        self._shown: dict[str, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """The turn is over; `conclude` comes next."""

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave the terminal alone while a question is asked."""
        yield

    def tool(self, tool: Tool) -> None:
        symbol = _SYMBOLS.get(tool["status"])
        if symbol and self._shown.get(tool["toolCallId"]) != symbol and not self.app.options.quiet:
            self._shown[tool["toolCallId"]] = symbol
            title = one_line(tool.get("title") or tool.get("toolName") or "tool")
            shortened = title if len(title) <= _LONGEST_TITLE else title[: _LONGEST_TITLE - 1] + "…"
            self.app.out.notice(f"{'  ' * ('parentToolCallId' in tool)}{symbol} {shortened}")

    def conclude(self, job: Job, error: BaseException | None) -> None:
        """Print the outcome. A failure's own message and JSON object are printed after this."""
        if self.app.options.json:
            if error is None:
                self.app.out.json(job.report())
            return
        # With a gate, stdout is valid JSON or nothing.
        if job.answer and (job.structured or not job.gate):
            self.app.out.line(job.answer)
        if error:
            for refused in job.report(error)["refused"]:
                if isinstance(plan := refused.get("input", {}).get("plan"), str):
                    self.app.out.notice(plan)


class StreamView(View):
    def __init__(self, app: App) -> None:
        super().__init__(app)
        self._stripper = ControlStripper() if app.out.is_terminal else None
        self._half = ""
        self._is_mid_line = False
        self._calls: set[str] = set()

    def text(self, text: str) -> None:
        text, self._half = split_last_half(self._half + text)
        self._write(self._stripper.feed(text) if self._stripper else text)

    def tool(self, tool: Tool) -> None:
        if tool["toolCallId"] not in self._calls and "parentToolCallId" not in tool:
            self._calls.add(tool["toolCallId"])
            self._end_line()
        super().tool(tool)

    def conclude(self, job: Job, error: BaseException | None) -> None:
        self._end_line()
        if error is None and job.streamed_a_discarded_attempt:
            hint = f"`qwenctl wait {job.session_id}` prints the answer alone."
            message = "the model call was repeated, so the streamed text includes an attempt that was dropped"
            raise Failed(message, hint=hint, code="answer_retried")

    def _end_line(self) -> None:
        self._write((self._stripper.finish() if self._stripper else "") + self._half)
        self._half = ""
        self._write("\n" * self._is_mid_line)

    def _write(self, text: str) -> None:
        if text:
            self._is_mid_line = not text.endswith("\n")
            self.app.out.write(text)


class EventsView(View):
    def __init__(self, app: App) -> None:
        from qwenctl.transcript.characters import WholeCharacters

        super().__init__(app)
        self._characters = WholeCharacters()

    def frame(self, frame: Frame) -> None:
        for event in self._characters.events(frame, self.session_id):
            self.app.out.json_line(event)

    def tool(self, tool: Tool) -> None:
        """The events say it already."""

    def conclude(self, job: Job, error: BaseException | None) -> None:
        if error is None:
            self.app.out.json_line({"type": "result", **job.report()})
