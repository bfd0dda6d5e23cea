"""Extensions by name, as the primary workspace sees them. `extensions` works in every workspace.

A change answers with an `operationId` before it is done: poll `operation`.
"""

from typing import TYPE_CHECKING, Unpack

from qwenctl.client.bodies import camel_cased
from qwenctl.client.connection import Connection
from qwenctl.client.paths import primary_only
from qwenctl.client.replies import Json

if TYPE_CHECKING:
    from qwenctl.client.types import InstallOptions


def list_all(conn: Connection) -> Json:
    """Each extension with its source and what it provides."""
    return conn.call("GET", _route(conn, ""))


def install(conn: Connection, source: str, *, consent: bool, **options: "Unpack[InstallOptions]") -> Json:
    """The operation may stop to ask something: see `answer`. Refused without `consent`."""
    body = {"source": source, "consent": consent, **camel_cased(options)}
    return conn.call("POST", _route(conn, "/install"), body=body)


def install_archive(conn: Connection, *, filename: str, content: bytes, consent: bool) -> Json:
    """Install an uploaded `.zip` or `.tar.gz`. Refused without `consent`. Not on 0.20.1."""
    return conn.call(
        "POST",
        _route(conn, "/install-archive"),
        query={"filename": filename, "consent": consent},
        content=content,
        headers={"Content-Type": "application/octet-stream"},
        usual_timeout=120,
    )


def set_enabled(conn: Connection, name: str, *, enabled: bool, scope: str) -> Json:
    """The scope is `workspace`, or `user`, which covers only workspaces inside the home folder."""
    route = _route(conn, "/{}/{}", name, "enable" if enabled else "disable")
    return conn.call("POST", route, body={"scope": scope})


def check_updates(conn: Connection) -> Json:
    """Answers with the `states` themselves, not with an operation."""
    return conn.call("POST", _route(conn, "/check-updates"), body={})


def update(conn: Connection, name: str) -> Json:
    """Fetch it again from its source."""
    return conn.call("POST", _route(conn, "/{}/update", name), body={})


def uninstall(conn: Connection, name: str) -> Json:
    """From every workspace."""
    return conn.call("DELETE", _route(conn, "/{}", name))


def refresh(conn: Connection) -> Json:
    """Answers with the counts of sessions `refreshed` and `failed`, not with an operation."""
    return conn.call("POST", _route(conn, "/refresh"), body={})


def operations(conn: Connection) -> Json:
    """The ones that have not ended."""
    return conn.call("GET", _route(conn, "/operations"))


def operation(conn: Connection, operation_id: str) -> Json:
    """With the status `waiting_for_input`, its `interaction` needs an `answer`."""
    return conn.call("GET", _route(conn, "/operations/{}", operation_id))


def answer(
    conn: Connection,
    operation_id: str,
    interaction_id: str,
    *,
    value: str | None = None,
    plugin_name: str | None = None,
    cancelled: bool | None = None,
) -> Json:
    """Give a setting's `value`, choose a plugin, or cancel."""
    route = _route(conn, "/operations/{}/interactions/{}", operation_id, interaction_id)
    return conn.call("POST", route, body={"value": value, "pluginName": plugin_name, "cancelled": cancelled})


def _route(conn: Connection, suffix: str, *ids: str) -> str:
    return primary_only(conn, "/workspace/extensions" + suffix, *ids)
