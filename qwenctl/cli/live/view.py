"""Frames are only queued as they come. A thread turns them into text and draws, at a fixed rate.

So a slow terminal never holds up the stream, and Ctrl-C never lands in the middle of a line.
"""

import math
import signal
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Self

from qwenctl.cli.context import App
from qwenctl.cli.live import code, inline
from qwenctl.cli.live.calls import MARGIN, MOOD_STYLES
from qwenctl.cli.live.screen import Screen, terminal_size
from qwenctl.cli.live.spans import CYAN, DIM, Line, Look, cropped, width_of
from qwenctl.cli.live.story import Story
from qwenctl.cli.output import one_line, terminal_safe_json
from qwenctl.cli.turn_views import View
from qwenctl.errors import CheckFailed, QwenctlError
from qwenctl.flows.frames import Frame
from qwenctl.flows.job import Job
from qwenctl.flows.turn_record import Tool
from qwenctl.transcript.normalize import normalize
from qwenctl.transcript.render.parts import SYMBOLS, Mood
from qwenctl.transcript.sanitize import printable

_REFRESH_SECONDS = 0.05
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_SPINNER_STEPS_A_SECOND = 10
_SHORT_ID = 8
_ENDINGS: dict[str, tuple[Mood, str]] = {
    "completed": ("good", "Done"),
    "failed": ("bad", "Failed"),
    "refused": ("bad", "Refused"),
    "timeout": ("bad", "Timed out"),
    "cancelled": ("neutral", "Stopped"),
}


def _duration(seconds: float, decimals: int = 0) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}m {rest:02}s" if minutes else f"{seconds if decimals else rest:.{decimals}f}s"


def _closing_line(report: dict[str, Any], status: str, width: int) -> list[Line]:
    mood, word = _ENDINGS[status]
    facts = [
        f"session {one_line(report['sessionId'])[:_SHORT_ID]}",
        _duration(report["durationMs"] / 1000, 1),
    ]
    if (usage := report["usage"])["totalTokens"]:
        facts.append(f"{usage['inputTokens']:,} tokens in, {usage['outputTokens']:,} out")
    rows: list[Line] = [[(f"{SYMBOLS[mood]} {word}", MOOD_STYLES[mood])]]
    for fact in facts:
        longer = [*rows[-1], (f" · {fact}", DIM)]
        rows[-1:] = [longer] if width_of(longer) <= width else [rows[-1], [*MARGIN, (fact, DIM)]]
    return rows


class LiveView(View):
    """With `is_gated`, an answer is held back until `conclude` knows that it is valid."""

    def __init__(self, app: App, *, is_gated: bool = False) -> None:
        super().__init__(app)
        self._is_gated = is_gated
        self._look = Look(terminal_size().columns, app.out.color)
        self._story = Story(self._look, withholds_answer=is_gated)
        self._screen = Screen(app.out)
        self._frames: deque[Frame] = deque()
        self._tail: list[Line] = []
        self._started = time.monotonic()
        self._lock = threading.RLock()
        self._pauses = 0
        self._is_over = False
        self._wake = threading.Event()
        self._failure: Exception | None = None
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if self.app.out.err_is_terminal:
                stack.enter_context(self._relaying_notices())
            if hasattr(signal, "SIGTSTP"):
                stack.callback(signal.signal, signal.SIGTSTP, signal.signal(signal.SIGTSTP, self._suspend))
            stack.callback(self._close)
            threading.Thread(target=self._animate, daemon=True).start()
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *raised: object) -> None:
        # If the terminal has gone, the failure that is on its way out says more.
        with suppress(OSError, QwenctlError) if any(raised) else ExitStack():
            self._cleanup.close()
        if self._failure and not any(raised):
            raise self._failure

    def frame(self, frame: Frame) -> None:
        if self._failure:
            raise self._failure
        self._frames.append(frame)

    def tool(self, tool: Tool) -> None:
        """The frames say it already."""

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self._lock:
            self._catch_up()
            self._story.note_question()
            self._tail = []
        with self._stepping_aside():
            yield

    def conclude(self, job: Job, error: BaseException | None) -> None:
        story, report = self._story, job.report(error)
        if not report["sessionId"]:
            return
        if job.streamed_a_discarded_attempt and not job.gate:
            story.remark(
                "The model call was repeated, so the text above includes an attempt that was dropped."
            )
            story.remark("The answer is:")
            story.add_markdown(job.answer)
        elif self._is_gated and not job.structured:
            story.add_markdown(job.answer)
        status = "failed" if isinstance(error, CheckFailed) else report["status"]
        story.add(_closing_line(report, status, self._look.width))
        if job.structured:
            source = printable(terminal_safe_json(job.answer)).split("\n")
            story.add(code.highlighted(tuple(source), "json" if self._look.color else "")[0])
        self._screen.draw(story.take_final(), [])

    def _animate(self) -> None:
        try:
            self._refresh()
            # While the daemon opens the session, there is time to load what the answer will need.
            inline.parser()
            while not self._is_over:
                self._refresh()
                self._wake.wait(0 if self._frames and not self._pauses else _REFRESH_SECONDS)
                self._wake.clear()
        except Exception as error:
            self._failure = error

    def _refresh(self) -> None:
        with self._lock:
            if not (self._pauses or self._is_over):
                self._catch_up(until=time.monotonic() + _REFRESH_SECONDS)
                self._screen.draw(self._story.take_final(), self._region())

    def _catch_up(self, until: float = math.inf) -> None:
        width = terminal_size().columns
        if self._frames or width != self._look.width:
            self._look.width = width
            while self._frames and time.monotonic() < until:
                for event in normalize(self._frames.popleft()):
                    self._story.feed(event)
            self._tail = self._story.unfinished_text()

    def _region(self) -> list[Line]:
        elapsed = time.monotonic() - self._started
        symbol = _SPINNER[int(elapsed * _SPINNER_STEPS_A_SECOND) % len(_SPINNER)]
        activity = self._story.activity or (
            "Waiting for the agent" if self.session_id else "Opening the session"
        )
        status = [(symbol + " ", CYAN), (f"{activity} · {_duration(elapsed)}", DIM)]
        gap: list[Line] = [[]] if self._tail or self._story.has_output else []
        return [*self._tail, *gap, *self._story.under_way(), cropped(status, self._look.width)]

    def _close(self) -> None:
        self._is_over = True
        with self._lock:
            try:
                self._catch_up()
                self._story.finish()
            finally:
                self._screen.draw(self._story.take_final(), [])

    @contextmanager
    def _stepping_aside(self) -> Iterator[None]:
        """Print what is final and give the terminal back, for the time of the block."""
        try:
            with self._lock:
                self._pauses += 1
                if self._pauses == 1 and not self._is_over:
                    self._catch_up()
                    self._screen.draw(self._story.take_final(), [])
            yield
        finally:
            with self._lock:
                self._pauses -= 1
            self._wake.set()

    @contextmanager
    def _relaying_notices(self) -> Iterator[None]:

        def say(text: str) -> None:
            with self._stepping_aside():
                self.app.out.say_styled(text)

        with self.app.out.animated_by(lambda line: say(line + "\n")):
            yield

    def _suspend(self, number: int, _: object) -> None:
        """Ctrl-Z: the shell gets its cursor back."""
        with self._stepping_aside():
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
            signal.signal(number, self._suspend)
