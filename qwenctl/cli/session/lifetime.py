"""`new`, `resume`, `load`, `heartbeat` and `close`."""

from typing import Annotated

import typer
from typer import Option

from qwenctl.cli.cells import counted
from qwenctl.cli.context import App, app_of
from qwenctl.cli.params import Session
from qwenctl.cli.session.common import found
from qwenctl.client import sessions
from qwenctl.errors import NotFound
from qwenctl.flows import session_control
from qwenctl.flows.sessions import valid_title


def new(
    ctx: typer.Context,
    name: Annotated[str | None, Option("--name", metavar="TITLE", help="The session's title.")] = None,
) -> None:
    """Create an empty session and print its id.

    It is saved, not live: it holds none of the daemon's slots, and any command can take it up.

    Examples:
      id=$(qwenctl session new --name release); qwenctl prompt -s "$id" "Draft the notes"
    """
    app = app_of(ctx)
    title = None if name is None else valid_title(name)
    conn = app.connect(start=True)
    with app.out.spinner("Creating a session"):
        made = session_control.create(conn, title)
    app.out.result(made, made["sessionId"])


def resume(ctx: typer.Context, session: Session) -> None:
    """Keep a session live until it is closed.

    Other commands resume a saved session by themselves and release it again. Use this for what lasts only
    while it is live, such as its mode. `session close` frees its slot; so does the daemon, by default after
    30 idle minutes. A session that is live already is left as it is.

    Examples:
      qwenctl session resume last && qwenctl session mode last plan
    """
    _keep_live(app_of(ctx), session, with_history=False)


def load(ctx: typer.Context, session: Session) -> None:
    """Like resume, and with --json also print the history.

    The history is wire frames, under compactedReplay and liveJournal. `qwenctl transcript` prints it as text.

    Examples:
      qwenctl session load last --json | jq '.compactedReplay | length'
    """
    _keep_live(app_of(ctx), session, with_history=True)


def _keep_live(app: App, name: str, *, with_history: bool) -> None:
    with found(app, name, "Restoring the session") as (conn, row):
        grant = session_control.keep_live(conn, row["sessionId"], with_history=with_history)
    text = f"Session {grant['sessionId']} {'was live already' if grant['attached'] else 'is live'}"
    if with_history:
        frames = len(grant.get("compactedReplay", [])) + len(grant.get("liveJournal", []))
        text += f", with {counted(frames, 'event')} of history"
    app.out.result(grant, f"{text}.")
    if not grant["attached"]:
        app.out.notice(f"Free its slot with: qwenctl session close {grant['sessionId']}")


def heartbeat(ctx: typer.Context, session: Session) -> None:
    """Put off the daemon's closing of an idle live session.

    Examples:
      qwenctl session resume last && qwenctl session heartbeat last
    """
    app = app_of(ctx)
    with found(app, session, "Sending a heartbeat") as (conn, row):
        session_control.require_live(row, "there is nothing to keep alive")
        reply = sessions.heartbeat(conn, row["sessionId"])
    app.out.result(reply, f"Session {row['sessionId']} is alive.")


def close(ctx: typer.Context, session: Session) -> None:
    """End a live session for all its clients, and keep its history.

    Its running turn, queued prompts and background tasks are cancelled.

    Examples:
      qwenctl session close last
    """
    app = app_of(ctx)
    with found(app, session, "Closing the session") as (conn, row):
        session_id, closed = row["sessionId"], True
        try:
            sessions.close(conn, session_id)
        except NotFound:
            closed = False
    cancelled = closed and bool(row.get("hasActivePrompt"))
    text = f"Closed session {session_id}{' and cancelled its turn' * cancelled}."
    app.out.result(
        {"sessionId": session_id, "closed": closed, "cancelled": cancelled},
        text if closed else f"Session {session_id} was not live.",
    )
