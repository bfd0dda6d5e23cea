"""MCP servers in the settings of the user or of a workspace. No agent needs to run. Not on 0.20.1."""

from typing import Literal

from qwenctl.client.connection import Connection
from qwenctl.client.paths import rooted
from qwenctl.client.replies import Json
from qwenctl.client.scopes import saved_in

Scope = Literal["user", "workspace"]


def list_all(conn: Connection) -> Json:
    """The servers under `user`, `workspace` and `effective`, with secrets redacted."""
    return conn.call("GET", rooted(conn, "/config/mcp/servers"))


def save(conn: Connection, name: str, *, scope: Scope, config: Json) -> Json:
    """Add or replace a server. It connects after the reply: poll `mcp.servers`."""
    route = saved_in(conn, scope, "/mcp/servers/{}", name)
    return conn.call("PUT", route, body={"scope": scope, "config": config}, idempotent=True)


def remove(conn: Connection, name: str, *, scope: Scope) -> Json:
    """Succeeds for an unknown name too."""
    return conn.call(
        "DELETE", saved_in(conn, scope, "/mcp/servers/{}", name), query={"scope": scope}, idempotent=True
    )


def set_enabled(conn: Connection, name: str, *, scope: Scope, enabled: bool) -> Json:
    """Succeeds for an unknown name too."""
    route = saved_in(conn, scope, "/mcp/{}/{}", name, "enable" if enabled else "disable")
    return conn.call("POST", route, body={}, idempotent=True)
