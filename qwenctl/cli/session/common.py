"""What the verbs share: reaching the named session, and printing what its model said."""

from collections.abc import Iterator
from contextlib import contextmanager

from qwenctl.cli.context import App
from qwenctl.client.connection import Connection
from qwenctl.client.session_handle import SessionHandle
from qwenctl.errors import Failed
from qwenctl.flows.sessions import Row, holding, locate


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
