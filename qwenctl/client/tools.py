"""The agent's built-in tools."""

from qwenctl.client.connection import Connection
from qwenctl.client.paths import twin
from qwenctl.client.replies import Json


def list_all(conn: Connection) -> Json:
    """Empty, with `errors`, while the agent is not running: see `runtime.ensure`."""
    return conn.call("GET", twin(conn, "/workspace/tools"))


def set_enabled(conn: Connection, name: str, *, enabled: bool) -> Json:
    """Applies to later sessions. A misspelt name succeeds and is saved."""
    route = twin(conn, "/workspace/tools/{}/enable", name)
    return conn.call("POST", route, body={"enabled": enabled}, idempotent=True)
