"""Run one command line and report how it ended."""

import os
import signal
import weakref
from contextlib import suppress
from itertools import takewhile

from qwenctl.cli.context import App
from qwenctl.cli.exit_codes import CLOSED_PIPE, exit_code
from qwenctl.errors import QwenctlError, describe
from qwenctl.flows.stop import SIGNAL_GRACE, STOP_SIGNALS, Interrupted, after, signals_held


def run(app: App, args: list[str]) -> int:
    # Known before parsing, so that a usage error is JSON too.
    app.options.json = "--json" in takewhile("--".__ne__, args)
    try:
        _raise_on_signals()
        with signals_held():
            from qwenctl.cli import tree
        code = tree.dispatch(app, args)
        app.out.flush()
    except BaseException as error:
        app.ended_by = error  # an interruption that is let go of counts as dropped
        code = exit_code(error)
        if code != CLOSED_PIPE:
            with suppress(OSError, QwenctlError, KeyboardInterrupt):
                _report(app, error)
    return code


def _report(app: App, error: BaseException) -> None:
    failure = describe(error)
    if failure.code == "internal_error":
        import traceback

        app.out.log("".join(traceback.format_tb(error.__traceback__)))
    if not isinstance(error, KeyboardInterrupt):
        app.out.error(failure.message, failure.hint)
    report = {**app.failure_fields, **failure.partial, "error": failure.to_json()}
    if app.json_lines:
        app.out.json_line(report)
    elif app.options.json:
        app.out.json(report)
    app.out.flush()


def _raise_on_signals() -> None:
    """The first signal unwinds the command. Further ones only limit how long its clean-up may take."""
    received: list[int] = []

    def interruption(number: int) -> Interrupted:
        # A finalizer, such as that of an HTTP response, drops any exception raised in it without a word.
        error = Interrupted(number)
        weakref.finalize(error, after, 0.01, lambda: send_again(number))
        return error

    def send_again(number: int) -> None:
        received.clear()
        os.kill(os.getpid(), number)

    def handle(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise interruption(number)
        after(SIGNAL_GRACE, lambda: os._exit(128 + received[0]))

    for number in STOP_SIGNALS:
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, handle)
