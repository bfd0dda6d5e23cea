"""Files and links that a live session has produced."""

from qwenctl.client.connection import Connection
from qwenctl.client.downloads import Download, download
from qwenctl.client.paths import path
from qwenctl.client.replies import Json


def list_all(conn: Connection, session_id: str) -> Json:
    """What tools, hooks and clients have recorded, as `artifacts`."""
    return conn.call("GET", path("/session/{}/artifacts", session_id))


def add(
    conn: Connection,
    session_id: str,
    *,
    title: str,
    workspace_path: str | None = None,
    url: str | None = None,
    managed_id: str | None = None,
    kind: str | None = None,
    storage: str | None = None,
    description: str | None = None,
    mime_type: str | None = None,
    size_bytes: int | None = None,
    metadata: Json | None = None,
    retention: str | None = None,
    client_retained: bool | None = None,
) -> Json:
    """Record one of `workspace_path`, `url` and `managed_id`. Needs the session's client id."""
    body = {
        "title": title,
        "workspacePath": workspace_path,
        "url": url,
        "managedId": managed_id,
        "kind": kind,
        "storage": storage,
        "description": description,
        "mimeType": mime_type,
        "sizeBytes": size_bytes,
        "metadata": metadata,
        "retention": retention,
        "clientRetained": client_retained,
    }
    return conn.call("POST", path("/session/{}/artifacts", session_id), body=body)


def read(conn: Connection, session_id: str, artifact_id: str) -> Download:
    """The saved copy of a published page. Read workspace files with `files.read_bytes`. Not on 0.20.1."""
    return download(conn, path("/session/{}/artifacts/{}/content", session_id, artifact_id))


def remove(conn: Connection, session_id: str, artifact_id: str) -> Json:
    """Forget the record and keep the file. Needs the session's client id."""
    return conn.call("DELETE", path("/session/{}/artifacts/{}", session_id, artifact_id))
