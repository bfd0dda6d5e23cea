"""The one place where a failure becomes an exit code."""

from qwenctl import errors
from qwenctl.flows.stop import Interrupted

CLOSED_PIPE = 141

MEANINGS = {
    0: "Done, and the output is whole.",
    1: "The turn, task or restart failed, or the answer was cut short.",
    2: "Bad usage or bad input.",
    3: "The daemon is unreachable or was lost.",
    4: "The token was rejected, or a login was denied or expired.",
    5: "Not found.",
    6: "Stopped by a refused permission or an unanswered question.",
    7: "The answer is valid, but a --check does not hold.",
    124: "Timed out.",
    130: "Stopped by SIGINT.",
    CLOSED_PIPE: "The reader closed the pipe.",
    143: "Stopped by SIGTERM.",
}

_BY_KIND: dict[type[BaseException], int] = {
    errors.InputError: 2,
    errors.Unreachable: 3,
    errors.AuthError: 4,
    errors.NotFound: 5,
    errors.Refused: 6,
    errors.CheckFailed: 7,
    errors.TimedOut: 124,
    KeyboardInterrupt: 130,
    BrokenPipeError: CLOSED_PIPE,
}


def exit_code(error: BaseException) -> int:
    if isinstance(error, Interrupted):
        return 128 + error.number
    return next((code for kind, code in _BY_KIND.items() if isinstance(error, kind)), 1)
