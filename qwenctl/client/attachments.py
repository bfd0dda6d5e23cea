"""Files uploaded to a live session for use in its prompts. Not on 0.20.1."""

from qwenctl.client.connection import Connection
from qwenctl.client.downloads import Download, download
from qwenctl.client.paths import path
from qwenctl.client.replies import Json


def list_all(conn: Connection, session_id: str) -> Json:
    """The content block of each upload, as `attachments`."""
    return conn.call("GET", path("/session/{}/attachments", session_id))


def upload(
    conn: Connection,
    session_id: str,
    *,
    name: str,
    content: bytes,
    mime_type: str = "application/octet-stream",
) -> Json:
    """Gives a content block to put into a prompt. The limit is 8 MiB."""
    route = path("/session/{}/attachments", session_id)
    return conn.call(
        "POST", route, query={"name": name}, content=content, headers={"Content-Type": mime_type}
    )


def read(conn: Connection, session_id: str, attachment_id: str) -> Download:
    """The bytes as they were uploaded."""
    return download(conn, path("/session/{}/attachments/{}", session_id, attachment_id))


def remove(conn: Connection, session_id: str, attachment_id: str) -> Json:
    """`removed` is false for an unknown id."""
    return conn.call("DELETE", path("/session/{}/attachments/{}", session_id, attachment_id))
