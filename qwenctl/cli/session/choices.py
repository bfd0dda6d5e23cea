"""`rename`, `model` and `mode`."""

from typing import Annotated

import typer
from typer import Argument, Option

from qwenctl.cli.context import app_of
from qwenctl.cli.params import Mode, Session
from qwenctl.cli.session.common import found, resumed
from qwenctl.client import sessions
from qwenctl.client.replies import Json
from qwenctl.client.session_handle import SessionHandle
from qwenctl.errors import InputError, NotFound
from qwenctl.flows import session_control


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
    title = session_control.valid_title(typed(words))
    with found(app, session, "Renaming the session", archived=True) as (conn, row):
        reply = session_control.rename(conn, row, title)
    app.out.result(reply, f"Session {row['sessionId']} is now {reply['displayName']!r}.")


def _current(handle: SessionHandle, aspect: str) -> Json:
    return dict(sessions.context(handle.conn, handle.id)["state"][aspect])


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
        models = _current(handle, "models")
        if name is not None:
            _require_model(name, [row["modelId"] for row in models["availableModels"]])
            handle.set_model(name, save_default=save_default)
            models = _current(handle, "models")
    current = models["currentModelId"]
    switched = f"Session {handle.id} now uses {current}{', and so will new sessions' * save_default}."
    app.out.result({"sessionId": handle.id, "modelId": current, **models}, switched if name else current)


def _require_model(name: str, available: list[str]) -> None:
    """Ids look like `name(provider)`, and the bare name will do."""
    if not any(name in (model_id, model_id.rpartition("(")[0]) for model_id in available):
        hint = f"The session can use: {', '.join(available)}."
        raise NotFound(f"there is no model {name!r}", hint=hint, code="model_not_found")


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
            current = _current(handle, "modes")["currentModeId"]
        app.out.result({"sessionId": handle.id, "mode": current}, current)
        return
    with found(app, session, "Switching the mode") as (conn, row):
        session_control.require_live(row, "a mode would be lost at once")
        reply = sessions.set_approval_mode(conn, row["sessionId"], mode=name)
    app.out.result(reply, f"Session {row['sessionId']} is in {reply['mode']} mode until it closes.")
