"""`list`, `show` and `search`. None of them makes a session live."""

from itertools import islice
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from qwenctl.cli.cells import short_id, when
from qwenctl.cli.context import app_of
from qwenctl.cli.params import Session
from qwenctl.cli.session.common import found
from qwenctl.client import sessions
from qwenctl.errors import Failed, InputError
from qwenctl.flows import session_history
from qwenctl.flows.models import plain_id
from qwenctl.flows.session_control import is_live, state_of
from qwenctl.flows.session_storage import with_title

State = Literal["blocked", "running", "idle", "saved"]

_MOST_MATCHES = 50  # the daemon's limit


def list_(
    ctx: typer.Context,
    state: Annotated[State | None, Option("--state", help="Only sessions in this state.")] = None,
    archived: Annotated[bool, Option("--archived", help="List the archived sessions instead.")] = False,
    limit: Annotated[
        int | None, Option("--limit", "-L", metavar="N", min=1, help="At most this many.")
    ] = None,
) -> None:
    """List the workspace's sessions, the most recently active first.

    A session is blocked (its turn waits for a permission or an answer), running, idle (live, with no turn) or
    saved (on disk only).

    Examples:
      qwenctl session list
      qwenctl session list --state blocked
      qwenctl session list --json | jq -r '.[].sessionId'
    """
    app = app_of(ctx)
    conn = app.connect(start=True)
    with app.out.spinner("Listing sessions"):
        listed = sessions.list_all(conn, archive_state="archived" if archived else None)
        rows = list(islice((row for row in listed if state in (None, state_of(row))), limit))
    app.out.table(
        rows,
        {
            "id": lambda row: short_id(app, row["sessionId"]),
            "state": state_of,
            "updated": lambda row: when(app, row.get("updatedAt") or row.get("createdAt")),
            "title": "displayName",
        },
        empty=f"No {'archived ' * archived}{f'{state} ' if state else ''}sessions in this workspace.",
    )
    if app.out.is_terminal and not app.options.json and any(state_of(row) == "blocked" for row in rows):
        app.out.notice("`qwenctl permission list` shows what the blocked sessions wait for.")


def show(ctx: typer.Context, session: Session) -> None:
    """Show a session's title, state and times.

    Examples:
      qwenctl session show last
    """
    app = app_of(ctx)
    with found(app, session, "Reading the session", archived=True) as (conn, row):
        row = with_title(conn, row)
        if is_live(row):
            state = sessions.context(conn, row["sessionId"])["state"]
            row = {
                **row,
                "modelId": state["models"]["currentModelId"],
                "mode": state["modes"]["currentModeId"],
            }
    app.out.fields(
        row,
        {
            "id": "sessionId",
            "title": "displayName",
            "state": state_of,
            "waiting for": lambda row: [
                request.get("action", {}).get("title") or request["kind"]
                for request in row.get("pendingInteractions", [])
            ],
            "model": lambda row: plain_id(row.get("modelId", "")),
            "mode": "mode",
            "clients": lambda row: row["clientCount"] if is_live(row) else None,
            "workspace": "workspaceCwd",
            "created": lambda row: when(app, row.get("createdAt")),
            "updated": lambda row: when(app, row.get("updatedAt")),
        },
    )


def search(
    ctx: typer.Context,
    words: Annotated[list[str], Argument(metavar="TEXT", help="What to look for, in any letter case.")],
    limit: Annotated[
        int | None,
        Option("--limit", "-L", metavar="N", min=1, max=_MOST_MATCHES, help="Stop after this many sessions."),
    ] = None,
) -> None:
    """Find the sessions whose messages hold some text.

    The daemon gives 50 at most. Reaching that without --limit is exit 1, since there may be more.

    Examples:
      qwenctl session search flaky test
    """
    from qwenctl.cli.inputs import typed

    app = app_of(ctx)
    text = typed(words).strip()
    if not 0 < len(text) <= 200:
        raise InputError(f"the text to look for has 1 to 200 characters, not {len(text)}")
    conn = app.connect(start=True)
    with app.out.spinner("Searching"):
        matches = session_history.search(conn, text, limit or _MOST_MATCHES)
    is_cut = limit is None and len(matches) == _MOST_MATCHES
    if not (is_cut and app.options.json):
        app.out.table(
            matches,
            {
                "id": lambda match: short_id(app, match["session"]["sessionId"]),
                "updated": lambda match: when(app, match["session"].get("updatedAt")),
                "title": lambda match: match["session"].get("displayName"),
                "match": "snippet",
            },
            empty="No session holds that text.",
        )
    if is_cut:
        raise Failed(
            f"the daemon stops at {_MOST_MATCHES} sessions, and there may be more",
            hint=f"Narrow the text, or add --limit {_MOST_MATCHES} to accept that.",
            code="truncated",
            partial={"results": matches},
        )
