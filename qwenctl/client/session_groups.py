"""Named groups of a workspace's sessions. `sessions.organize` puts a session into one."""

from qwenctl.client.connection import Connection
from qwenctl.client.paths import rooted
from qwenctl.client.replies import Json


def list_all(conn: Connection) -> Json:
    """The `groups`, and the preset `colorOptions`."""
    return conn.call("GET", rooted(conn, "/session-groups"))


def create(conn: Connection, *, name: str, color: str) -> Json:
    """The name must be new in the workspace. The colour is a preset or `#rrggbb`."""
    return conn.call("POST", rooted(conn, "/session-groups"), body={"name": name, "color": color})


def update(
    conn: Connection,
    group_id: str,
    *,
    name: str | None = None,
    color: str | None = None,
    order: int | None = None,
) -> Json:
    """Change the given fields and keep the others."""
    body = {"name": name, "color": color, "order": order}
    return conn.call("PATCH", rooted(conn, "/session-groups/{}", group_id), body=body, idempotent=True)


def delete(conn: Connection, group_id: str) -> Json:
    """Its sessions stay, without a group. `deleted` is false for an unknown id."""
    return conn.call("DELETE", rooted(conn, "/session-groups/{}", group_id))
