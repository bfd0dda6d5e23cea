"""MCP routes whose replies are tied to the running agent's `runtimeEpoch`. Not on 0.20.1."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, cast

from qwenctl.client.connection import Connection
from qwenctl.client.mcp import CONNECT_TIMEOUT
from qwenctl.client.paths import rooted
from qwenctl.client.replies import Json

if TYPE_CHECKING:
    from qwenctl.client.types import McpList


def servers(conn: Connection) -> "McpList":
    """Does not start the agent; `runtime.ensure` does."""
    return cast("McpList", conn.call("GET", rooted(conn, "/runtime/mcp")))


def tools(conn: Connection, name: str) -> Json:
    """An unknown server gives `errors`."""
    return conn.call("GET", rooted(conn, "/runtime/mcp/{}/tools", name))


def resources(conn: Connection, name: str) -> Json:
    """An unknown server gives `errors`."""
    return conn.call("GET", rooted(conn, "/runtime/mcp/{}/resources", name))


def reload(
    conn: Connection,
    *,
    force_reconnect_all: bool | None = None,
    force_reconnect_which: Sequence[str] | None = None,
) -> Json:
    """Read the settings again, starting the agent if need be. Then poll `servers`."""
    body = {"forceReconnectAll": force_reconnect_all, "forceReconnectWhich": force_reconnect_which}
    return conn.call("POST", rooted(conn, "/runtime/mcp/reload"), body=body, usual_timeout=CONNECT_TIMEOUT)


def restart(conn: Connection, name: str) -> Json:
    """A failure can be a reply, as with `mcp.restart`."""
    return conn.call(
        "POST", rooted(conn, "/runtime/mcp/{}/restart", name), body={}, usual_timeout=CONNECT_TIMEOUT
    )


def manage(conn: Connection, name: str, *, action: Literal["approve", "authenticate", "clear-auth"]) -> Json:
    """To enable or disable a server use `mcp_config.set_enabled`."""
    return conn.call(
        "POST", rooted(conn, "/runtime/mcp/{}/{}", name, action), body={}, usual_timeout=CONNECT_TIMEOUT
    )
