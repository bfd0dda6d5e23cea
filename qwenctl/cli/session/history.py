"""`branch`, `rewind` and `export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from qwenctl.cli.cells import counted, when
from qwenctl.cli.context import App, app_of
from qwenctl.cli.params import OutputFile, Session, Yes
from qwenctl.cli.session.common import found, resumed
from qwenctl.client.replies import parse_json
from qwenctl.client.session_handle import SessionHandle
from qwenctl.errors import InputError
from qwenctl.flows import session_control, session_history
from qwenctl.flows.sessions import holding, valid_title

Format = Literal["md", "markdown", "html", "json", "jsonl"]

_FORMAT_BY_SUFFIX = {".html": "html", ".htm": "html", ".json": "json", ".jsonl": "jsonl"}


def branch(
    ctx: typer.Context,
    session: Session,
    name: Annotated[str | None, Option("--name", metavar="TITLE", help="The copy's title.")] = None,
) -> None:
    """Copy a conversation into a new session and print its id.

    The daemon can do this only in its primary workspace, and only between turns.

    Examples:
      qwenctl session branch last --name "Second try"
    """
    app = app_of(ctx)
    title = None if name is None else valid_title(name)
    with found(app, session, "Copying the session") as (conn, row):
        copy = session_history.branch(conn, row, title)
    app.out.result(copy, copy["sessionId"])


def rewind(
    ctx: typer.Context,
    session: Session,
    turn: Annotated[
        int | None, Option("--turn", metavar="N", help="Drop this turn and all later ones. The first is 1.")
    ] = None,
    files: Annotated[
        bool, Option("--files", help="Also revert the files that those turns edited or created.")
    ] = False,
    list_turns: Annotated[bool, Option("--list", help="List the turns and change nothing.")] = False,
    yes: Yes = False,
) -> None:
    """Drop a session's last turn, or all from a chosen one.

    Files stay as they are without --files.

    Examples:
      qwenctl session rewind last --list
      qwenctl session rewind last --turn 2 --files --yes
    """
    from qwenctl.cli.inputs import confirm

    app = app_of(ctx)
    if list_turns:
        _list_turns(app, session)
        return
    with found(app, session, "Finding the session") as (conn, row):
        session_control.require_idle(row)
    with holding(lambda: SessionHandle.resume(conn, row["sessionId"])) as handle:
        dropped = session_history.points_from(session_history.rewind_points(handle), turn)
        turns = f"the last {'turn' if len(dropped) == 1 else f'{len(dropped)} turns'} of session {handle.id}"
        confirm(app, f"drop {turns}{' and revert the files changed since' * files}", yes=yes)
        with app.out.spinner("Rewinding"):
            reply = session_history.rewind(handle, dropped[0], files=files)
    reverted = f"Reverted {counted(len(reply['filesChanged']), 'file')}." if files else "No file was touched."
    app.out.result(reply, "\n  ".join([f"Dropped {turns}. {reverted}", *reply["filesChanged"]]))


def _list_turns(app: App, name: str) -> None:
    with resumed(app, name, "Listing turns") as handle:
        points = session_history.rewind_points(handle)
    app.out.table(
        points,
        {
            "turn": "turn",
            "started": lambda point: when(app, point["timestamp"]),
            "files to revert": lambda point: point["diffStats"]["filesChanged"],
            "prompt": "prompt",
        },
        empty="This session has no turn to rewind.",
    )


def export(
    ctx: typer.Context,
    session: Session,
    format: Annotated[
        Format | None, Option("--format", help="By default what the name after -o suggests, else md.")
    ] = None,
    output: OutputFile = None,
) -> None:
    """Print or save the daemon's own export of a session.

    This works on archived sessions too. The daemon's HTML page loads scripts from the internet; that of
    `qwenctl transcript --format html` stands alone.

    Examples:
      qwenctl session export last -o session.html
      qwenctl session export last --format jsonl | wc -l
    """
    from qwenctl.config.files import replacing

    app = app_of(ctx)
    if output == "":
        raise InputError("--output is empty")
    path = None if output in (None, "-") else Path(str(output))
    usual = _FORMAT_BY_SUFFIX.get(path.suffix.lower(), "md") if path else "json" if app.options.json else "md"
    chosen = "md" if format == "markdown" else format or usual
    with found(app, session, "Exporting", archived=True) as (conn, row):
        content = session_history.export(conn, row, chosen)
    about = {"sessionId": row["sessionId"], "format": chosen}
    if path:
        with replacing(path) as file:
            file.write(content)
        if app.options.json:
            app.out.json({**about, "path": str(path), "bytes": len(content)})
        app.out.notice(f"Wrote {counted(len(content), 'byte')} to {path}.")
    elif app.options.json and chosen == "json":
        app.out.json(parse_json(content, "the export"))
    else:
        text = content.decode()
        app.out.result({**about, "content": text}, text)
