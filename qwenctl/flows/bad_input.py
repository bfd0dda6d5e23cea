"""Values that only the daemon can judge, such as a cron line or a path on its host."""

from collections.abc import Iterator
from contextlib import contextmanager

from qwenctl.errors import DaemonError, InputError


@contextmanager
def refusals_as_bad_input() -> Iterator[None]:
    """For a block that sends what the user typed: the daemon's refusal of it is the user's to fix."""
    try:
        yield
    except DaemonError as error:
        if error.status not in (400, 422) and not error.code.endswith("already_exists"):
            raise
        raise InputError(error.message, hint=error.hint, code=error.code, status=error.status) from error
