"""Paths of routes that write either the user's files or a workspace's."""

from qwenctl.client.connection import Connection
from qwenctl.client.paths import path, rooted, twin

_USER_SCOPES = ("user", "global")  # routes differ in which word they use


def scoped(conn: Connection, scope: str | None, template: str, *ids: str) -> str:
    """Like `twin`. Twins refuse the user's scope, which is the same from every workspace."""
    return path(template, *ids) if scope in _USER_SCOPES else twin(conn, template, *ids)


def saved_in(conn: Connection, scope: str, template: str, *ids: str) -> str:
    """For `/workspace/config` routes, where even the primary workspace's scope needs the twin."""
    if scope in _USER_SCOPES:
        return path("/workspace/config" + template, *ids)
    return rooted(conn, "/config" + template, *ids)
