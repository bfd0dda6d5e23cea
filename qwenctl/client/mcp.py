"""A workspace's MCP servers. Send no client id, or one that a live session was given."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, cast

from qwenctl.client.connection import Connection
from qwenctl.client.paths import twin
from qwenctl.client.replies import Json

if TYPE_CHECKING:
    from qwenctl.client.types import McpList

Action = Literal["approve", "enable", "disable", "authenticate", "clear-auth"]

# The daemon gives a server 300 s to come up.
CONNECT_TIMEOUT = 330.0


def servers(conn: Connection) -> "McpList":
    """Empty or wrong until `discoveryState` is `completed`; `runtime.ensure` or `initialize` starts that."""
    return cast("McpList", conn.call("GET", twin(conn, "/workspace/mcp")))


def tools(conn: Connection, name: str) -> Json:
    """An unknown server gives `errors`, and a broken one just an empty list."""
    return conn.call("GET", twin(conn, "/workspace/mcp/{}/tools", name))


def resources(conn: Connection, name: str) -> Json:
    """An unknown server gives `errors`, and a broken one just an empty list."""
    return conn.call("GET", twin(conn, "/workspace/mcp/{}/resources", name))


def initialize(conn: Connection) -> Json:
    """Start discovery and return before it ends. An `accepted` of false is no error."""
    return conn.call("POST", twin(conn, "/workspace/mcp/initialize"), body={}, idempotent=True)


def reload(
    conn: Connection,
    *,
    force_reconnect_all: bool | None = None,
    force_reconnect_which: Sequence[str] | None = None,
) -> Json:
    """Read the settings again and return before discovery ends."""
    body = {"forceReconnectAll": force_reconnect_all, "forceReconnectWhich": force_reconnect_which}
    return conn.call("POST", twin(conn, "/workspace/mcp/reload"), body=body)


def restart(conn: Connection, name: str, *, entry_index: int | Literal["*"] | None = None) -> Json:
    """A failure can be a reply: `restarted` false, here or in one of `entries`, or no entries at all."""
    route = twin(conn, "/workspace/mcp/{}/restart", name)
    return conn.call("POST", route, query={"entryIndex": entry_index}, body={}, usual_timeout=CONNECT_TIMEOUT)


def manage(conn: Connection, name: str, *, action: Action) -> Json:
    """Disabling a server from the user's settings disables it in every workspace."""
    route = twin(conn, "/workspace/mcp/{}/{}", name, action)
    return conn.call("POST", route, body={}, usual_timeout=CONNECT_TIMEOUT)


def add_temporary(conn: Connection, name: str, *, config: Json, display_name: str | None = None) -> Json:
    """Connect a server until the agent exits. Needs a session's client id. `mcp_config.save` lasts."""
    body = {"name": name, "config": config, "displayName": display_name}
    return conn.call("POST", twin(conn, "/workspace/mcp/servers"), body=body, usual_timeout=CONNECT_TIMEOUT)


def remove_temporary(conn: Connection, name: str) -> Json:
    """Undo `add_temporary`. Any other name, a configured server's too, gives `skipped`."""
    return conn.call("DELETE", twin(conn, "/workspace/mcp/servers/{}", name), usual_timeout=CONNECT_TIMEOUT)
