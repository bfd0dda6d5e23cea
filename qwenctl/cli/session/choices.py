"""`rename`, `model` and `mode`."""

from typing import Annotated

import typer
from typer import Argument, Option

from qwenctl.cli.context import app_of
from qwenctl.cli.params import Mode, Session
from qwenctl.cli.session.common import found, resumed
from qwenctl.client import sessions
from qwenctl.errors import InputError
from qwenctl.flows import models, session_control
from qwenctl.flows.sessions import valid_title


def rename(
    ctx: typer.Context,
    session: Session,
    words: Annotated[list[str], Argument(metavar="TITLE", help="The new title.")],
) -> None:
    """Give a session a title, by which commands can then name it.

    Examples:
      qwenctl session rename last "Release notes"
    """
    from qwenctl.cli.inputs import typed

    app = app_of(ctx)
    title = valid_title(typed(words))
    with found(app, session, "Renaming the session", archived=True) as (conn, row):
        reply = session_control.rename(conn, row, title)
    app.out.result(reply, f"Session {row['sessionId']} is now {reply['displayName']!r}.")


def model(
    ctx: typer.Context,
    session: Session,
    name: Annotated[str | None, Argument(metavar="MODEL", help="The model to switch to.")] = None,
    save_default: Annotated[
        bool, Option("--save-default", help="Also make it the default for every new session.")
    ] = False,
) -> None:
    """Print a session's model, or switch it.

    Examples:
      qwenctl session model last
      qwenctl session model last qwen3-coder-plus
    """
    app = app_of(ctx)
    if save_default and name is None:
        raise InputError("--save-default needs a MODEL")
    with resumed(app, session, "Reading the model" if name is None else "Switching the model") as handle:
        if name is not None:
            handle.set_model(models.id_in_session(handle, name), save_default=save_default)
        state = models.of_session(handle)
    current = models.plain_id(state["currentModelId"])
    switched = f"Session {handle.id} now uses {current}{', and so will new sessions' * save_default}."
    report = {"sessionId": handle.id, "modelId": state["currentModelId"], **state}
    app.out.result(report, switched if name else current)


def mode(
    ctx: typer.Context,
    session: Session,
    name: Annotated[Mode | None, Argument(metavar="MODE", help="The approval mode to switch to.")] = None,
) -> None:
    """Print a session's approval mode, or switch it.

    A mode lasts only while the session is live, so switching that of a saved session is refused: resume it
    first, or give --mode to `qwenctl prompt`.

    Examples:
      qwenctl session mode last
      qwenctl session resume last && qwenctl session mode last plan
    """
    app = app_of(ctx)
    if name is None:
        with resumed(app, session, "Reading the mode") as handle:
            current = sessions.context(handle.conn, handle.id)["state"]["modes"]["currentModeId"]
        app.out.result({"sessionId": handle.id, "mode": current}, current)
        return
    with found(app, session, "Switching the mode") as (conn, row):
        session_control.require_live(row, "a mode would be lost at once")
        reply = sessions.set_approval_mode(conn, row["sessionId"], mode=name)
    app.out.result(reply, f"Session {row['sessionId']} is in {reply['mode']} mode until it closes.")
