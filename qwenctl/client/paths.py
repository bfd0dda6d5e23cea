"""Route paths: ids escaped, and the workspace chosen by the connection.

A template holds `{}` for each id. Routes come in four kinds:

| Function       | The route                                                  |
|----------------|------------------------------------------------------------|
| `path`         | belongs to the whole daemon or to one session              |
| `twin`         | means the primary workspace, and has a twin for the others |
| `primary_only` | means the primary workspace, and has no twin               |
| `rooted`       | exists only under `/workspaces/<workspace>`                |
"""

from urllib.parse import quote

from qwenctl.client.connection import Connection
from qwenctl.errors import InputError, Unsupported


def path(template: str, *ids: str) -> str:
    for name in ids:
        if name in ("", ".", ".."):  # these would collapse into another route
            raise InputError(f"{name!r} is not a valid name or id")
    return template.format(*(quote(name, safe="", errors="surrogateescape") for name in ids))


def primary_root(conn: Connection) -> str:
    return str(conn.capabilities()["workspaceCwd"])


def workspace_root(conn: Connection) -> str:
    return conn.workspace or primary_root(conn)


def in_primary(conn: Connection) -> bool:
    return conn.workspace is None or conn.workspace == primary_root(conn)


def rooted(conn: Connection, template: str, *ids: str) -> str:
    return path("/workspaces/{}" + template, workspace_root(conn), *ids)


def twin(conn: Connection, template: str, *ids: str) -> str:
    if in_primary(conn):
        return path(template, *ids)
    return rooted(conn, template.removeprefix("/workspace"), *ids)


def primary_only(conn: Connection, template: str, *ids: str) -> str:
    if not in_primary(conn):
        raise Unsupported(
            f"the daemon offers {template.replace('{}', ':id')} only in its primary workspace,"
            f" not in {conn.workspace}",
            hint=f"To act there instead, add -w {primary_root(conn)}",
            code="primary_workspace_only",
        )
    return path(template, *ids)
