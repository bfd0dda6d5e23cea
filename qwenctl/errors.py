"""Everything that qwenctl raises.

QwenctlError
├── InputError            bad usage or bad input; nothing was sent
├── Unreachable           no connection was made; the request was not sent
│   └── ConnectionLost    it broke later; the request may have run
├── TimedOut
├── ProtocolError         the reply is not one that a daemon sends
├── Unsupported           this daemon cannot do that
├── NotFound
├── AuthError             token rejected; login denied or expired
├── DaemonError           any other error status
├── Failed                the daemon answered, and the work did not happen
├── Refused               a permission was refused or a question left unanswered
└── CheckFailed           the answer is valid but a check on it does not hold
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class QwenctlError(Exception):
    """A cause (`message`) and, where there is one, the next step (`hint`).

    `status`, `body` and usually `code` are the daemon's own when it sent the error.
    `partial` holds the results that were reached before it.
    """

    code = "error"
    retry_after: float | None = None  # the seconds that the daemon asked us to wait

    def __init__(
        self,
        message: str,
        *,
        hint: str | None = None,
        code: str | None = None,
        status: int | None = None,
        body: Any = None,
        partial: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.code = code or self.code
        self.status = status
        self.body = body
        self.partial = partial or {}

    def to_json(self) -> dict[str, Any]:
        fields = {"code": self.code, "message": self.message, "hint": self.hint, "status": self.status}
        return {key: value for key, value in fields.items() if value is not None}


class InputError(QwenctlError):
    code = "bad_input"


class Unreachable(QwenctlError):
    code = "unreachable"


class ConnectionLost(Unreachable):
    code = "connection_lost"


class TimedOut(QwenctlError):
    code = "timeout"


class ProtocolError(QwenctlError):
    code = "bad_reply"


class Unsupported(QwenctlError):
    code = "unsupported"


class NotFound(QwenctlError):
    code = "not_found"


class AuthError(QwenctlError):
    code = "unauthorized"


class DaemonError(QwenctlError):
    code = "daemon_error"


class Failed(QwenctlError):
    code = "failed"


class Refused(QwenctlError):
    code = "refused"


class CheckFailed(QwenctlError):
    code = "check_failed"


@contextmanager
def write_errors(target: object) -> Iterator[None]:
    """Name `target` in a failure to write. A closed pipe stays what it is: it ends a command quietly."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Failed(f"cannot write {target}: {error.strerror}", code="write_failed") from error


def describe(error: BaseException) -> QwenctlError:
    """Any exception as one of ours, for showing to a user."""
    if isinstance(error, QwenctlError):
        return error
    if isinstance(error, KeyboardInterrupt):
        return QwenctlError(str(error) or "interrupted", code="interrupted")
    if isinstance(error, OSError):
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
        return QwenctlError(cause, code="io_error")
    hint = "This is a fault in qwenctl, or a reply that it does not expect. -v shows where it happened."
    return QwenctlError(f"unexpected {type(error).__name__}: {error}", hint=hint, code="internal_error")
