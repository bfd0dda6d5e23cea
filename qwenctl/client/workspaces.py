"""The directories that the daemon serves. `daemon.capabilities` lists them."""

from typing import Literal

from qwenctl.client.bodies import Clear, call_with_nulls
from qwenctl.client.connection import Connection
from qwenctl.client.paths import rooted, twin
from qwenctl.client.replies import Json


def add(conn: Connection, cwd: str, *, persist: bool | None = None, display_name: str | None = None) -> Json:
    """Register an absolute path on the daemon's host. Without `persist` a restart forgets it."""
    return conn.call(
        "POST", "/workspaces", body={"cwd": cwd, "persist": persist, "displayName": display_name}
    )


def add_scratch(conn: Connection) -> Json:
    """Register a new, empty directory of the daemon's choosing."""
    return conn.call("POST", "/workspaces", body={"kind": "scratch"})


def rename(conn: Connection, *, display_name: str | Clear) -> Json:
    """Set the label of the connection's workspace; its directory stays as it is."""
    return call_with_nulls(conn, "PATCH", rooted(conn, ""), {"displayName": display_name}, idempotent=True)


def remove(conn: Connection, *, force: bool | None = None) -> Json:
    """Unregister the connection's workspace and keep its files. `force` ends its live sessions."""
    return conn.call("DELETE", rooted(conn, ""), body={"force": force})


def suggest_paths(conn: Connection, *, prefix: str) -> Json:
    """Directories on the daemon's host whose absolute path starts with `prefix`."""
    return conn.call("GET", "/workspace-path-suggestions", query={"prefix": prefix})


def pick_directory(conn: Connection) -> Json:
    """Show a folder dialog on the daemon's desktop and wait for the choice. Not on 0.20.1."""
    return conn.call("POST", "/workspace-directory-picker", body={}, usual_timeout=310)


def open_on_desktop(conn: Connection, *, target: Literal["terminal"] | None = None) -> Json:
    """Show the workspace in a file manager, or a terminal, on the daemon's desktop. Not on 0.20.1."""
    return conn.call("POST", rooted(conn, "/open"), body={"target": target})


def init(conn: Connection, *, force: bool | None = None) -> Json:
    """Create an empty QWEN.md. `force` empties one that exists."""
    return conn.call("POST", twin(conn, "/workspace/init"), body={"force": force})


def reload(conn: Connection) -> Json:
    """Read the settings and environment files again and apply them to idle sessions."""
    return conn.call("POST", twin(conn, "/workspace/reload"), body={}, idempotent=True)


def env(conn: Connection) -> Json:
    """The daemon's runtime, proxies and variables as `cells`. Secrets show only as present or not."""
    return conn.call("GET", twin(conn, "/workspace/env"))


def preflight(conn: Connection) -> Json:
    """Readiness checks as `cells`. A failed check is a cell with the status `error`."""
    return conn.call("GET", twin(conn, "/workspace/preflight"))


def hooks(conn: Connection) -> Json:
    """The configured hooks. `initialized` is false until the agent runs: see `runtime.ensure`."""
    return conn.call("GET", twin(conn, "/workspace/hooks"))


def trust(conn: Connection, *, status_version: int | None = None) -> Json:
    """The verdict is `effective.state`. `status_version=2` also tells whether a change has been applied."""
    return conn.call("GET", twin(conn, "/workspace/trust"), query={"statusVersion": status_version})


def request_trust(conn: Connection, *, desired_state: str, reason: str | None = None) -> Json:
    """Ask the operator for `trusted` or `untrusted`. The request itself changes nothing."""
    body = {"desiredState": desired_state, "reason": reason}
    return conn.call("POST", twin(conn, "/workspace/trust/request"), body=body)
