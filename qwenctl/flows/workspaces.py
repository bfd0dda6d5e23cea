"""Which of a daemon's workspaces a directory belongs to."""

import os
from pathlib import PurePath

from qwenctl.client.connection import Connection
from qwenctl.client.replies import Json
from qwenctl.errors import NotFound


def registered(conn: Connection) -> list[Json]:
    capabilities = conn.capabilities()
    return list(capabilities.get("workspaces") or [{"cwd": capabilities["workspaceCwd"], "primary": True}])


def enter(conn: Connection, name: str | None) -> Connection:
    """A connection to the named workspace, else to that of the current directory, else to the primary."""
    return conn.with_workspace(named(conn, name) if name else holding(conn, "."))


def holding(conn: Connection, directory: str) -> str | None:
    """The root of the workspace that holds `directory`, or None."""
    # The path as written comes first: a remote daemon's paths mean nothing to this machine's links.
    for spelling in (os.path.abspath(directory), os.path.realpath(directory)):
        roots = [str(row["cwd"]) for row in registered(conn) if PurePath(spelling).is_relative_to(row["cwd"])]
        if roots:
            return max(roots, key=len)
    return None


def named(conn: Connection, name: str) -> str:
    """The root of the workspace with this id, root or display name, or that holds this directory."""
    rows = registered(conn)
    for row in rows:
        if name in (row.get("id"), row["cwd"], row.get("displayName")):
            return str(row["cwd"])
    # Any misspelt name would pass for a folder below the current one.
    directory = os.path.expanduser(name)
    if (os.path.isabs(directory) or os.path.isdir(directory)) and (root := holding(conn, directory)):
        return root
    raise NotFound(
        f"the daemon does not serve {name}; it serves {', '.join(row['cwd'] for row in rows)}",
        hint="Register it with `qwenctl workspace add`.",
        code="workspace_not_found",
    )
