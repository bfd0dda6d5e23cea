"""Deleting, archiving and unarchiving several sessions, with a true account of each."""

from collections.abc import Iterable
from functools import cache
from typing import Literal

from qwenctl.client import history, schedules, sessions
from qwenctl.client.connection import Connection
from qwenctl.client.paths import workspace_root
from qwenctl.client.replies import Json
from qwenctl.errors import DaemonError, Failed, NotFound, QwenctlError
from qwenctl.flows.session_control import is_live
from qwenctl.flows.sessions import Row, live_status, locate

Action = Literal["delete", "archive", "unarchive"]

_LARGEST_BATCH = 100
_ROUTES = {"delete": history.delete, "archive": history.archive, "unarchive": history.unarchive}


def find_all(conn: Connection, names: Iterable[str]) -> list[Row]:
    """The list row of each named session, archived ones included, once each. Lists are read only once."""

    @cache
    def rows_by_id(workspace: str) -> dict[str, Row]:
        there = conn.with_workspace(workspace)
        rows = (*sessions.list_all(there, archive_state="archived"), *sessions.list_all(there))
        return {row["sessionId"]: row for row in rows}

    def find(name: str) -> Row:
        row = rows_by_id(workspace_root(conn)).get(name) or locate(conn, name, archived=True)[1]
        return rows_by_id(row["workspaceCwd"]).get(row["sessionId"], row)

    return list({row["sessionId"]: row for row in map(find, names)}.values())


def refuse_if_working(conn: Connection, rows: list[Row], action: Action) -> None:
    """The daemon would end their work without a word. Each is asked afresh: a question takes time."""
    statuses = filter(None, (live_status(conn, row["sessionId"]) for row in rows if is_live(row)))
    working = [
        status["sessionId"]
        for status in statuses
        if status["hasActivePrompt"] or status.get("hasRunningBackgroundTasks")
    ]
    if working:
        raise Failed(
            f"a turn or background task is running in {', '.join(working)}; nothing was changed",
            hint=f"Add --force to stop it and {action} all the same.",
            code="session_busy",
        )


def refuse_if_scheduled(conn: Connection, rows: list[Row], action: Action) -> None:
    """The daemon removes a schedule with its session, and disables it while that is archived."""
    ids = {row["sessionId"] for row in rows}
    tasks: list[Json] = []
    for root in {row["workspaceCwd"] for row in rows}:
        try:
            tasks += schedules.list_all(conn.with_workspace(root))["tasks"]
        except DaemonError as error:
            if error.status != 403:  # an untrusted workspace runs no schedules
                raise
    if names := [task["name"] or task["id"] for task in tasks if task["sessionId"] in ids]:
        effect = "remove" if action == "delete" else "disable"
        raise Failed(
            f"that would {effect} the schedule {', '.join(names)} too; nothing was changed",
            hint="Add --force to accept that, or run `qwenctl schedule remove` first.",
            code="session_scheduled",
        )


def apply(conn: Connection, rows: list[Row], action: Action) -> Json:
    """The daemon's replies for all the workspaces, merged. It reports what it skipped inside a 200."""
    unused = [row["sessionId"] for row in rows if is_live(row) and "displayName" not in row]
    if action == "archive" and unused:  # the daemon would close them, and so lose them
        raise Failed(
            f"nothing is saved yet of {', '.join(unused)}; nothing was changed", code="session_empty"
        )
    outcome: Json = {}
    try:
        for workspace in dict.fromkeys(row["workspaceCwd"] for row in rows):
            ids = [row["sessionId"] for row in rows if row["workspaceCwd"] == workspace]
            for start in range(0, len(ids), _LARGEST_BATCH):
                reply = _ROUTES[action](conn.with_workspace(workspace), ids[start : start + _LARGEST_BATCH])
                for key, listed in reply.items():
                    outcome.setdefault(key, []).extend(listed)
    except QwenctlError as error:
        error.partial = outcome
        raise
    for session_id in unused:  # closing erased it, though the daemon found no file
        if action == "delete" and session_id in outcome["notFound"] and not live_status(conn, session_id):
            outcome["notFound"].remove(session_id)
            outcome["removed"].append(session_id)
    _raise_for_skipped(outcome, action, len(rows))
    return outcome


def _raise_for_skipped(outcome: Json, action: Action, total: int) -> None:
    skipped = [f"{failure['sessionId']}: {failure['error']}" for failure in outcome["errors"]]
    skipped += [f"{session_id}: not found" for session_id in outcome["notFound"]]
    if skipped:
        kind = Failed if outcome["errors"] else NotFound
        summary = f"could not {action} {len(skipped)} of {total}:"
        raise kind("\n  ".join([summary, *skipped]), code=f"{action}_incomplete", partial=outcome)


def with_title(conn: Connection, row: Row) -> Row:
    """A live session's status lacks the title and the times that are on disk; its list row has them."""
    if "isArchived" in row:
        return row
    return next(
        (listed for listed in sessions.list_all(conn) if listed["sessionId"] == row["sessionId"]), row
    )
