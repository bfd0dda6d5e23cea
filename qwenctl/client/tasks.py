"""A live session's background work: agents, shells, monitors and workflows."""

from typing import TYPE_CHECKING, cast

from qwenctl.client.connection import Connection
from qwenctl.client.paths import path, primary_only
from qwenctl.client.replies import Json

if TYPE_CHECKING:
    from qwenctl.client.types import SessionGrant


def list_all(conn: Connection, session_id: str, *, include_workflows: bool | None = None) -> Json:
    """Running and finished `tasks`, each with the `kind` that `cancel` needs."""
    return conn.call(
        "GET", path("/session/{}/tasks", session_id), query={"includeWorkflows": include_workflows}
    )


def cancel(conn: Connection, session_id: str, task_id: str, *, kind: str) -> Json:
    """`cancelled` is false for a task that is unknown or has ended."""
    return conn.call("POST", path("/session/{}/tasks/{}/cancel", session_id, task_id), body={"kind": kind})


def fork(conn: Connection, session_id: str, *, directive: str) -> Json:
    """Start a background agent that knows the conversation. To copy a session use `history.branch`."""
    return conn.call(
        "POST", primary_only(conn, "/session/{}/fork", session_id), body={"directive": directive}
    )


def start_side_session(conn: Connection, session_id: str, *, name: str | None = None) -> "SessionGrant":
    """A second live session that knows this one's conversation. It needs a detach. Not on 0.20.1."""
    route = primary_only(conn, "/session/{}/side-task", session_id)
    return cast("SessionGrant", conn.call("POST", route, body={"name": name}))


def agents(conn: Connection, session_id: str) -> Json:
    """The session's subagents, saved ones included. Not on 0.20.1."""
    return conn.call("GET", path("/session/{}/agents", session_id))


def agent_trace(conn: Connection, session_id: str, *, root_agent_id: str | None = None) -> Json:
    """Which subagent started which, as `nodes`. Not on 0.20.1."""
    return conn.call("GET", path("/session/{}/agent-trace", session_id), query={"rootAgentId": root_agent_id})


def subagent(conn: Connection, session_id: str, subagent_ref: str) -> Json:
    """The session id under which a subagent can be read, by its task or tool call id. Not on 0.20.1."""
    return conn.call("GET", path("/session/{}/subagents/{}", session_id, subagent_ref))


def cancel_subagent(conn: Connection, session_id: str, subagent_ref: str) -> Json:
    """Stop a subagent, by its task or tool call id. Not on 0.20.1."""
    return conn.call("POST", path("/session/{}/subagents/{}/cancel", session_id, subagent_ref))


def saved_workflow(conn: Connection, session_id: str, name: str) -> Json:
    """`workflow` is null for an unknown name, and while workflows are off. Not on 0.20.1."""
    return conn.call("GET", path("/session/{}/saved-workflows/{}", session_id, name))


def control_workflow(
    conn: Connection,
    session_id: str,
    task_id: str,
    *,
    action: str,
    args: object = None,
    source_ref: Json | None = None,
    script: str | None = None,
) -> Json:
    """`task_id` is a run's id, a name for `run-saved`, or any key for `run-script`. Not on 0.20.1."""
    body = {"action": action, "args": args, "sourceRef": source_ref, "script": script}
    return conn.call("POST", path("/session/{}/tasks/{}/workflow-action", session_id, task_id), body=body)
