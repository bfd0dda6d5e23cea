"""What the verbs share: reaching the named session, and wording."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from qwenctl.cli.context import App
from qwenctl.client.connection import Connection
from qwenctl.client.session_handle import SessionHandle
from qwenctl.errors import Failed
from qwenctl.flows.sessions import Row, holding, locate

_UNITS = (("d", 86400), ("h", 3600), ("m", 60))


@contextmanager
def found(app: App, name: str, doing: str, *, archived: bool = False) -> Iterator[tuple[Connection, Row]]:
    """The session's row and a connection to its workspace, with a spinner that says `doing`."""
    conn = app.connect(start=True)
    with app.out.spinner(doing):
        conn, row = locate(conn, name, archived=archived)
        yield conn, row


@contextmanager
def resumed(app: App, name: str, doing: str) -> Iterator[SessionHandle]:
    """Like `found`, with the session live for the length of the block."""
    with (
        found(app, name, doing) as (conn, row),
        holding(lambda: SessionHandle.resume(conn, row["sessionId"])) as handle,
    ):
        yield handle


def print_model_text(app: App, reply: Row, key: str) -> None:
    """The daemon answers null, with a 200, when the model has said nothing of use."""
    if not reply[key]:
        hint = "Has the session had a prompt, and does its model answer?"
        raise Failed(f"the model gave no {key}", hint=hint, code=f"no_{key}", partial=dict(reply))
    app.out.result(reply, reply[key])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def span(seconds: float) -> str:
    """Such as `3h`: the largest unit only."""
    unit, size = next(((unit, size) for unit, size in _UNITS if seconds >= size), ("s", 1))
    return f"{max(seconds, 0) // size:.0f}{unit}"


def when(app: App, moment: str | float | None) -> str | None:
    """An ISO time or epoch milliseconds: as an age on a terminal, and as ISO in a pipe."""
    if isinstance(moment, int | float):
        moment = datetime.fromtimestamp(moment / 1000, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"
    if moment is None or not app.out.is_terminal:
        return moment
    return f"{span((datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds())} ago"
