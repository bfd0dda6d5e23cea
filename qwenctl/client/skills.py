"""Skills as the agent sees them. A scope is `workspace` or `global`."""

from collections.abc import Sequence

from qwenctl.client.connection import Connection
from qwenctl.client.paths import twin
from qwenctl.client.replies import Json
from qwenctl.client.scopes import scoped


def list_all(conn: Connection) -> Json:
    """Works while the agent is not running."""
    return conn.call("GET", twin(conn, "/workspace/skills"))


def list_loaded(conn: Connection) -> Json:
    """Only what the running agent has loaded: see `runtime.ensure`. Not on 0.20.1."""
    return conn.call("GET", twin(conn, "/workspace/runtime/skills"))


def set_enabled(conn: Connection, name: str, *, enabled: bool) -> Json:
    """A misspelt name succeeds and is saved; on 0.20.1 it is `NotFound`."""
    route = twin(conn, "/workspace/skills/{}/enable", name)
    return conn.call("POST", route, body={"enabled": enabled}, idempotent=True)


def set_many_enabled(conn: Connection, names: Sequence[str], *, enabled: bool) -> Json:
    """One write for all the names. Check `errors`. Not on 0.20.1."""
    body = {"skillNames": names, "enabled": enabled}
    return conn.call("POST", twin(conn, "/workspace/skills/enable"), body=body, idempotent=True)


def install(conn: Connection, name: str, *, scope: str, source: Json) -> Json:
    """`source` has the `type` `folder` (with `path`), `zip` (`contentBase64`) or `github` (`url`)."""
    body = {"name": name, "scope": scope, "source": source}
    return conn.call("POST", scoped(conn, scope, "/workspace/skills/install"), body=body)


def delete(conn: Connection, name: str, *, scope: str) -> Json:
    """Remove an installed skill's folder."""
    return conn.call("DELETE", scoped(conn, scope, "/workspace/skills/{}", name), query={"scope": scope})
