"""`archive`, `unarchive` and `delete`."""

from typing import Annotated

import typer
from typer import Argument, Option

from qwenctl.cli.cells import counted
from qwenctl.cli.context import App, app_of
from qwenctl.cli.params import SESSION_HELP, Yes
from qwenctl.flows import session_storage
from qwenctl.flows.sessions import Row

Sessions = Annotated[list[str], Argument(metavar="SESSION", help=SESSION_HELP)]
Force = Annotated[
    bool, Option("--force", help="Even if that stops a running turn, a background task or a schedule.")
]

_WORDING = {
    "removed": "Deleted {}",
    "archived": "Archived {}",
    "unarchived": "Unarchived {}",
    "alreadyArchived": "{} was archived already",
    "alreadyActive": "{} was not archived",
}


def archive(ctx: typer.Context, sessions: Sessions, force: Force = False) -> None:
    """Close sessions and move them out of the list.

    Examples:
      qwenctl session archive last
      qwenctl session list --archived
    """
    _apply(app_of(ctx), sessions, "archive", force=force)


def unarchive(ctx: typer.Context, sessions: Sessions) -> None:
    """Bring archived sessions back.

    Examples:
      qwenctl session unarchive "Release notes"
    """
    _apply(app_of(ctx), sessions, "unarchive")


def delete(ctx: typer.Context, sessions: Sessions, yes: Yes = False, force: Force = False) -> None:
    """Erase sessions and their history for good.

    If one of the names is unknown or ambiguous, nothing is deleted.

    Examples:
      qwenctl session delete last
      qwenctl session list --archived | cut -f1 | xargs qwenctl session delete --yes
    """
    _apply(app_of(ctx), sessions, "delete", force=force, yes=yes)


def _label(row: Row) -> str:
    return f"{row['sessionId']} ({(row.get('displayName') or 'untitled')[:60]})"


def _apply(
    app: App, names: list[str], action: session_storage.Action, *, force: bool = True, yes: bool = True
) -> None:
    from qwenctl.cli.inputs import confirm

    conn = app.connect(start=True)
    with app.out.spinner("Finding the sessions"):
        rows = session_storage.find_all(conn, names)
    labels = {row["sessionId"]: _label(row) for row in rows}
    what = f"session {labels[rows[0]['sessionId']]}" if len(rows) == 1 else counted(len(rows), "session")
    confirm(app, f"{action} {what}", yes=yes)
    with app.out.spinner(f"{action[:-1].capitalize()}ing {what}"):
        if not force:
            session_storage.refuse_if_working(conn, rows, action)
            session_storage.refuse_if_scheduled(conn, rows, action)
        outcome = session_storage.apply(conn, rows, action)
    lines = [text.format(labels[done]) for key, text in _WORDING.items() for done in outcome.get(key, [])]
    app.out.result(outcome, "\n".join(lines))
