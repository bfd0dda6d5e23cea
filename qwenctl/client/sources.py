"""Files and links noted as a live session's reference material. Not on 0.20.1."""

from qwenctl.client.connection import Connection
from qwenctl.client.paths import path
from qwenctl.client.replies import Json


def list_all(conn: Connection, session_id: str) -> Json:
    """The `sources`, and a `revision` that grows with each change."""
    return conn.call("GET", path("/session/{}/sources", session_id))


def save(
    conn: Connection, session_id: str, *, title: str, locator: Json, description: str | None = None
) -> Json:
    """Add a source, or update the one with this `locator`. Needs the session's client id."""
    body = {"title": title, "locator": locator, "description": description}
    return conn.call("POST", path("/session/{}/sources", session_id), body=body, idempotent=True)


def remove(conn: Connection, session_id: str, source_id: str) -> Json:
    """Forget the note and keep what it points to. Needs the session's client id."""
    return conn.call("DELETE", path("/session/{}/sources/{}", session_id, source_id))
