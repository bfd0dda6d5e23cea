"""The settings that the daemon lets clients read and write."""

from qwenctl.client.connection import Connection
from qwenctl.client.paths import twin
from qwenctl.client.replies import Json
from qwenctl.client.scopes import scoped


def list_all(conn: Connection) -> Json:
    """Each key with its type, its default and its `values` by scope."""
    return conn.call("GET", twin(conn, "/workspace/settings"))


def set_value(
    conn: Connection, key: str, *, scope: str, value: object, mcp_server_mutation: Json | None = None
) -> Json:
    """Write to the `user` or `workspace` scope. A key that `list_all` lacks is `disallowed_key`."""
    body = {"scope": scope, "key": key, "value": value, "mcpServerMutation": mcp_server_mutation}
    return conn.call("POST", scoped(conn, scope, "/workspace/settings"), body=body, idempotent=True)


def set_language(conn: Connection, *, language: str, sync_output_language: bool = False) -> Json:
    """The user's language, in every workspace and without a session. Not on 0.20.1."""
    body = {"language": language, "syncOutputLanguage": sync_output_language}
    return conn.call("POST", "/language", body=body, idempotent=True)
