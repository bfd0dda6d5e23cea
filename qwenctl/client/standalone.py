"""Sessions that belong to no workspace, each in a directory of its own. Not on 0.20.1."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack, cast

from qwenctl.client.bodies import camel_cased
from qwenctl.client.connection import Connection
from qwenctl.client.downloads import Download, download
from qwenctl.client.paths import path
from qwenctl.client.replies import Json
from qwenctl.client.sessions import RESTORE_TIMEOUT

if TYPE_CHECKING:
    from qwenctl.client.types import ReplayOptions, SessionGrant, SessionPage


def options(conn: Connection) -> Json:
    """The models and the approval mode that a new session would have."""
    return conn.call("GET", "/standalone/session-options")


def create(
    conn: Connection, session_id: str, *, model: str | None = None, approval_mode: str | None = None
) -> "SessionGrant":
    """The caller picks the id, a UUID, so that `get` can tell the outcome after a lost reply."""
    body = {"sessionId": session_id, "modelServiceId": model, "approvalMode": approval_mode}
    return cast("SessionGrant", conn.call("POST", "/standalone/sessions", body=body))


def list_page(
    conn: Connection, *, size: int | None = None, cursor: str | None = None, archive_state: str | None = None
) -> "SessionPage":
    """One page; pass its `nextCursor` as `cursor` for the next."""
    query = {"size": size, "cursor": cursor, "archiveState": archive_state}
    return cast("SessionPage", conn.call("GET", "/standalone/sessions", query=query))


def get(conn: Connection, session_id: str) -> Json:
    """The session's row, or only `state: "creating"` while it is being made."""
    return conn.call("GET", path("/standalone/sessions/{}", session_id))


def load(
    conn: Connection, session_id: str, *, approval_mode: str | None = None, **replay: "Unpack[ReplayOptions]"
) -> "SessionGrant":
    """Attach, and get the history with the grant. Each call needs its own `sessions.detach`."""
    return _restore(conn, path("/standalone/sessions/{}/load", session_id), approval_mode, replay)


def resume(
    conn: Connection, session_id: str, *, approval_mode: str | None = None, **replay: "Unpack[ReplayOptions]"
) -> "SessionGrant":
    """Attach without the history. Each call needs its own `sessions.detach`."""
    return _restore(conn, path("/standalone/sessions/{}/resume", session_id), approval_mode, replay)


def _restore(
    conn: Connection, route: str, approval_mode: str | None, replay: "ReplayOptions"
) -> "SessionGrant":
    body = {"approvalMode": approval_mode, **camel_cased(replay)}
    return cast("SessionGrant", conn.call("POST", route, body=body, usual_timeout=RESTORE_TIMEOUT))


def rename(conn: Connection, session_id: str, *, display_name: str) -> Json:
    """Works whether or not the session is live."""
    route = path("/standalone/sessions/{}/metadata", session_id)
    return conn.call("PATCH", route, body={"displayName": display_name}, idempotent=True)


def repair_directory(conn: Connection, session_id: str) -> Json:
    """Make the session's directory again, empty, if it has gone."""
    return conn.call("POST", path("/standalone/sessions/{}/repair-directory", session_id), body={})


def export(conn: Connection, session_id: str, *, format: str | None = None) -> Download:
    """As `html` (the default), `md`, `json` or `jsonl`."""
    return download(conn, path("/standalone/sessions/{}/export", session_id), format=format)


def archive(conn: Connection, session_ids: Sequence[str]) -> Json:
    """Close a live session first. Failures are listed under `notFound` and `errors`."""
    return conn.call("POST", "/standalone/sessions/archive", body={"sessionIds": session_ids})


def unarchive(conn: Connection, session_ids: Sequence[str]) -> Json:
    """Failures are listed under `notFound` and `errors`."""
    return conn.call("POST", "/standalone/sessions/unarchive", body={"sessionIds": session_ids})


def delete(conn: Connection, session_ids: Sequence[str]) -> Json:
    """Erase the sessions and their directories. Failures are listed under `notFound` and `errors`."""
    return conn.call("POST", "/standalone/sessions/delete", body={"sessionIds": session_ids})
