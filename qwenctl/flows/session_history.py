"""Copying, rewinding and exporting what a session has said."""

from contextlib import suppress

from qwenctl.client import history
from qwenctl.client.connection import Connection
from qwenctl.client.replies import Json
from qwenctl.client.session_handle import SessionHandle
from qwenctl.errors import Failed, InputError, NotFound, Unsupported
from qwenctl.flows.session_control import is_live, require_idle
from qwenctl.flows.sessions import Row, holding


def search(conn: Connection, text: str, limit: int) -> list[Json]:
    try:
        return list(history.search(conn, text=text, max_results=limit)["results"])
    except Unsupported:  # no feature announces the route
        hint = "Upgrade it. `qwenctl session list` shows the titles."
        raise Unsupported("this daemon cannot search sessions", hint=hint) from None


def branch(conn: Connection, row: Row, title: str | None) -> Json:
    """A saved copy of the session."""
    require_idle(row)  # old daemons would wait for the turn, however long it takes
    with (
        holding(lambda: SessionHandle.resume(conn, row["sessionId"])) as original,
        holding(lambda: SessionHandle(conn, history.branch(original.conn, original.id, name=title))) as copy,
    ):
        made = {
            key: copy.grant.get(key) for key in ("sessionId", "workspaceCwd", "displayName", "forkedFrom")
        }
        # The daemon adds a number to the name that it is given.
        return {**made, **(copy.rename(title) if title else {})}


def rewind_points(handle: SessionHandle) -> list[Json]:
    """The daemon's snapshots, each with its `turn`, counted from 1, and its `prompt` where that is known."""
    turns = []
    if handle.conn.supports("session_turn_navigation"):
        with suppress(NotFound):  # nothing is saved yet
            turns = history.turn_index(handle.conn, handle.id)["turns"]
    points = []
    for snapshot in history.snapshots(handle.conn, handle.id)["snapshots"]:
        # The two lists share no id, but a snapshot is taken just after its prompt is recorded.
        earlier = [turn["label"] for turn in turns if turn["timestamp"] <= snapshot["timestamp"]]
        points.append({**snapshot, "turn": snapshot["turnIndex"] + 1, "prompt": (earlier or [None])[-1]})
    return points


def points_from(points: list[Json], turn: int | None) -> list[Json]:
    """The turns that a rewind to just before `turn`, or else the last one, drops."""
    if not points:
        raise Failed("this session has no turn to rewind", code="nothing_to_rewind")
    numbers = [point["turn"] for point in points]
    if turn is not None and turn not in numbers:
        raise InputError(
            f"turn {turn} cannot be rewound; turns {numbers[0]} to {numbers[-1]} can",
            hint="--list shows them.",
        )
    return points[-1:] if turn is None else points[numbers.index(turn) :]


def rewind(handle: SessionHandle, point: Json, *, files: bool) -> Json:
    reply = history.rewind(handle.conn, handle.id, point["promptId"], rewind_files=files)
    reply = {"sessionId": handle.id, **reply}
    if reply["filesFailed"]:
        failed = ", ".join(reply["filesFailed"])
        raise Failed(f"these files were not reverted: {failed}", code="rewind_incomplete", partial=reply)
    if not reply["rewound"]:
        raise Failed("the daemon did not rewind the session", code="rewind_failed", partial=reply)
    return reply


def export(conn: Connection, row: Row, format: str) -> bytes:
    download = history.export_archived if row.get("isArchived") else history.export
    try:
        return download(conn, row["sessionId"], format=format).content
    except NotFound:
        if not is_live(row):
            raise
        raise Failed("this session has had no prompt, so nothing is saved", code="session_empty") from None
