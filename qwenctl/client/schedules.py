"""Prompts that the daemon runs on a cron schedule."""

from typing import TYPE_CHECKING, Unpack

from qwenctl.client.bodies import call_with_nulls, camel_cased
from qwenctl.client.connection import Connection
from qwenctl.client.paths import twin
from qwenctl.client.replies import Json

if TYPE_CHECKING:
    from qwenctl.client.types import ScheduleFields


def list_all(conn: Connection) -> Json:
    """The workspace's `tasks`, each with its `nextRunAt` and latest `runs`."""
    return conn.call("GET", twin(conn, "/scheduled-tasks"))


def create(
    conn: Connection,
    *,
    cron: str,
    prompt: str,
    session_id: str | None = None,
    **fields: "Unpack[ScheduleFields]",
) -> Json:
    """`cron` has five fields. Without `session_id` the task gets a session of its own, which stays live."""
    body = {"cron": cron, "prompt": prompt, "sessionId": session_id, **camel_cased(fields)}
    return call_with_nulls(conn, "POST", twin(conn, "/scheduled-tasks"), body)


def update(
    conn: Connection,
    task_id: str,
    *,
    cron: str | None = None,
    prompt: str | None = None,
    **fields: "Unpack[ScheduleFields]",
) -> Json:
    """Change the given fields and keep the others."""
    body = {"cron": cron, "prompt": prompt, **camel_cased(fields)}
    return call_with_nulls(conn, "PATCH", twin(conn, "/scheduled-tasks/{}", task_id), body, idempotent=True)


def delete(conn: Connection, task_id: str) -> Json:
    """Also closes the session that was made for the task."""
    return conn.call("DELETE", twin(conn, "/scheduled-tasks/{}", task_id))


def run(conn: Connection, task_id: str) -> Json:
    """Runs a `per_run` task now. For a `persistent` one it only records a run: send the prompt yourself."""
    return conn.call("POST", twin(conn, "/scheduled-tasks/{}/run", task_id), body={})
