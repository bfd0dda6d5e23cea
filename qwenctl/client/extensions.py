"""The user's extensions, by id, and where they are active.

A change answers with an `operationId` before it is done: poll `operation`.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, Unpack

from qwenctl.client.bodies import camel_cased
from qwenctl.client.connection import Connection
from qwenctl.client.paths import path, rooted
from qwenctl.client.replies import Json

if TYPE_CHECKING:
    from qwenctl.client.types import InstallOptions

State = Literal["enabled", "disabled"]


def catalog(conn: Connection) -> Json:
    """Everything installed, with its id and whether it is active by default."""
    return conn.call("GET", "/extensions")


def operation(conn: Connection, operation_id: str) -> Json:
    """A failed operation is a reply with the status `failed`."""
    return conn.call("GET", path("/extensions/operations/{}", operation_id))


def install(
    conn: Connection,
    source: str,
    *,
    consent: bool,
    workspace_id: str | None = None,
    **options: "Unpack[InstallOptions]",
) -> Json:
    """Active everywhere, or only in `workspace_id`. Refused without `consent`."""
    activation = {"scope": "workspace", "workspaceId": workspace_id} if workspace_id else {"scope": "user"}
    body = {"source": source, "consent": consent, "activation": activation, **camel_cased(options)}
    return conn.call("POST", "/extensions/install", body=body)


def check_updates(conn: Connection) -> Json:
    """Ask each extension's source for a newer version."""
    return conn.call("POST", "/extensions/check-updates", body={})


def update(conn: Connection, extension_id: str) -> Json:
    """Fetch it again from its remote source. For one from a folder use `primary_extensions.update`."""
    return conn.call("POST", path("/extensions/{}/update", extension_id), body={})


def uninstall(conn: Connection, extension_id: str) -> Json:
    """From every workspace. An id that is not installed gives an empty reply."""
    return conn.call("DELETE", path("/extensions/{}", extension_id))


def set_default(conn: Connection, extension_id: str, *, state: State) -> Json:
    """For every workspace that has no override."""
    return conn.call("PUT", path("/extensions/{}/activation", extension_id), body={"state": state})


def set_defaults(conn: Connection, names: Sequence[str], *, state: State) -> Json:
    """Like `set_default` for several, by name rather than id. Not on 0.20.1."""
    return conn.call("PUT", "/extensions/activation", body={"extensionNames": names, "state": state})


def activations(conn: Connection) -> Json:
    """Each extension's default, override and `effectiveActivation` in the connection's workspace."""
    return conn.call("GET", rooted(conn, "/extensions"))


def set_override(conn: Connection, extension_id: str, *, state: State) -> Json:
    """For the connection's workspace alone."""
    return conn.call("PUT", rooted(conn, "/extensions/{}/activation", extension_id), body={"state": state})


def set_overrides(conn: Connection, names: Sequence[str], *, state: State | Literal["inherit"]) -> Json:
    """Like `set_override` for several, by name rather than id. Not on 0.20.1."""
    return conn.call(
        "PUT", rooted(conn, "/extensions/activation"), body={"extensionNames": names, "state": state}
    )


def clear_override(conn: Connection, extension_id: str) -> Json:
    """Let the connection's workspace follow the default again."""
    return conn.call("DELETE", rooted(conn, "/extensions/{}/activation", extension_id))


def skill_states(conn: Connection, extension_id: str) -> Json:
    """Which of the extension's skills are on in the connection's workspace. Not on 0.20.1."""
    return conn.call("GET", rooted(conn, "/extensions/{}/state", extension_id))


def set_skill_states(conn: Connection, extension_id: str, *, states: Mapping[str, State]) -> Json:
    """Turn the named skills on or off in the connection's workspace. Not on 0.20.1."""
    skills = [{"name": name, "state": state} for name, state in states.items()]
    return conn.call("PUT", rooted(conn, "/extensions/{}/state", extension_id), body={"skills": skills})


def refresh(conn: Connection) -> Json:
    """Make the workspace's live sessions load their extensions again."""
    return conn.call("POST", rooted(conn, "/extensions/refresh"), body={})
