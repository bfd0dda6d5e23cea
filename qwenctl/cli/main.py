"""Run one command line and report how it ended."""

import os
import signal
from contextlib import suppress
from itertools import takewhile

from qwenctl.cli.context import App
from qwenctl.cli.exit_codes import CLOSED_PIPE, exit_code
from qwenctl.errors import QwenctlError, describe
from qwenctl.flows.stop import SIGNAL_GRACE, STOP_SIGNALS, Interrupted, after, signals_held


def run(args: list[str]) -> int:
    app = App()
    # Known before parsing, so that a usage error is JSON too.
    app.options.json = "--json" in takewhile("--".__ne__, args)
    try:
        _raise_on_signals()
        with signals_held():
            from qwenctl.cli import tree
        code = tree.dispatch(app, args)
        app.out.flush()
    except BaseException as error:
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

    def handle(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise Interrupted(number)
        after(SIGNAL_GRACE, lambda: os._exit(128 + received[0]))

    for number in STOP_SIGNALS:
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, handle)
