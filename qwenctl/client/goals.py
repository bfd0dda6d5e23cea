"""The objective that a live session keeps working towards, turn after turn."""

from typing import Literal

from qwenctl.client.connection import Connection
from qwenctl.client.paths import path
from qwenctl.client.replies import Json


def get(conn: Connection, session_id: str) -> Json:
    """`snapshot.goal` is null when there is none. Not on 0.20.1."""
    return conn.call("GET", path("/session/{}/goal", session_id))


def control(
    conn: Connection,
    session_id: str,
    *,
    action: Literal["create", "replace", "edit", "pause", "resume", "clear"],
    objective: str | None = None,
    expected_goal_id: str | None = None,
    expected_revision: int | None = None,
    reason: str | None = None,
) -> Json:
    """`create` starts work at once; other actions need the id and revision from `get`. Not on 0.20.1."""
    body = {
        "action": action,
        "objective": objective,
        "expectedGoalId": expected_goal_id,
        "expectedRevision": expected_revision,
        "reason": reason,
    }
    return conn.call("POST", path("/session/{}/goal", session_id), body=body)


def clear(conn: Connection, session_id: str) -> Json:
    """Drop whichever goal is set. `cleared` is false when there was none."""
    return conn.call("POST", path("/session/{}/goal/clear", session_id), body={})
