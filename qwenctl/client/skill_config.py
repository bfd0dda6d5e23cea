"""Skills as the files and settings have them. No agent needs to run. Not on 0.20.1."""

from qwenctl.client.connection import Connection
from qwenctl.client.paths import rooted, twin
from qwenctl.client.replies import Json
from qwenctl.client.scopes import saved_in


def list_all(conn: Connection) -> Json:
    """Read from disk, so it shows a change before the agent has loaded it."""
    return conn.call("GET", twin(conn, "/workspace/config/skills"))


def set_enabled(conn: Connection, name: str, *, enabled: bool) -> Json:
    """Write the workspace's settings; a running agent follows after the reply."""
    return conn.call(
        "POST", rooted(conn, "/config/skills/{}/enable", name), body={"enabled": enabled}, idempotent=True
    )


def install(conn: Connection, name: str, *, scope: str, source: Json) -> Json:
    """Takes the arguments of `skills.install`; a running agent follows after the reply."""
    body = {"name": name, "scope": scope, "source": source}
    return conn.call("POST", saved_in(conn, scope, "/skills/install"), body=body)


def delete(conn: Connection, name: str, *, scope: str) -> Json:
    """Remove an installed skill's folder; a running agent follows after the reply."""
    return conn.call("DELETE", saved_in(conn, scope, "/skills/{}", name), query={"scope": scope})
