"""Chat services that talk to the agent. On 0.20.1 only the four `worker` functions exist."""

from collections.abc import Sequence
from typing import Literal

from qwenctl.client.connection import Connection
from qwenctl.client.paths import twin
from qwenctl.client.replies import Json, parse_json

# A change waits for the worker to stop and to start, and perhaps to be rolled back.
_CHANGE_TIMEOUT = 2130.0


def worker(conn: Connection) -> Json:
    """Which channels the daemon runs, across all workspaces."""
    return conn.call("GET", "/workspace/channel")


def start_worker(conn: Connection, *, names: Sequence[str] | None = None) -> Json:
    """Run exactly these channels, or with None all that are configured."""
    selection = {"mode": "all"} if names is None else {"mode": "names", "names": names}
    return _change(conn, "PUT", "/workspace/channel", {"selection": selection})


def stop_worker(conn: Connection) -> Json:
    """Stop every channel."""
    return _change(conn, "DELETE", "/workspace/channel", None)


def reload_worker(conn: Connection) -> Json:
    """Start the running channels again with the present settings."""
    return _change(conn, "POST", "/workspace/channel/reload", {})


def kinds(conn: Connection) -> list[Json]:
    """The services that a channel can use, and the fields of each."""
    reply = conn.request("GET", twin(conn, "/workspace/channel-types"))
    found = parse_json(reply.content, f"the reply to {reply.request}")
    if not isinstance(found, list):
        raise reply.unexpected("a JSON array")
    return found


def list_all(conn: Connection) -> Json:
    """The configured `instances`, and the `revision` that a change must quote."""
    return conn.call("GET", twin(conn, "/workspace/channels"))


def save(
    conn: Connection, name: str, *, config: Json, expected_revision: str, secrets: Json | None = None
) -> Json:
    """Add or replace a channel. Each secret has an `operation`: `preserve`, `replace` or `clear`."""
    body = {"config": config, "secrets": secrets, "expectedRevision": expected_revision}
    return _change(conn, "PUT", _route(conn, name), body)


def delete(conn: Connection, name: str, *, expected_revision: str) -> Json:
    """Stop the channel and remove its settings."""
    return _change(conn, "DELETE", _route(conn, name), {"expectedRevision": expected_revision})


def set_startup(conn: Connection, name: str, *, enabled: bool, expected_revision: str) -> Json:
    """Whether the channel starts with the daemon."""
    body = {"enabled": enabled, "expectedRevision": expected_revision}
    return _change(conn, "PUT", _route(conn, name, "/startup"), body)


def control(conn: Connection, name: str, *, action: Literal["start", "stop", "restart"]) -> Json:
    """Acts now, and leaves `set_startup` as it is."""
    return _change(conn, "POST", twin(conn, "/workspace/channels/{}/{}", name, action), {})


def pairing_requests(conn: Connection, name: str) -> Json:
    """The people and groups that wait to be let in, each with a code."""
    return conn.call("GET", _route(conn, name, "/pairing-requests"))


def approve_pairing(conn: Connection, name: str, *, code: str) -> Json:
    """Let the holder of `code` talk to the agent."""
    return _change(conn, "POST", _route(conn, name, "/pairing-requests/approve"), {"code": code})


def pairings(conn: Connection, name: str) -> Json:
    """The people and groups that have been let in."""
    return conn.call("GET", _route(conn, name, "/pairing-approvals"))


def revoke_pairing(
    conn: Connection, name: str, *, sender_id: str | None = None, group_id: str | None = None
) -> Json:
    """Give one of `sender_id` and `group_id`."""
    body = {"senderId": sender_id, "groupId": group_id}
    return _change(conn, "DELETE", _route(conn, name, "/pairing-approvals"), body)


def notify(conn: Connection, *, text: str, delivery: Json) -> Json:
    """Send `text` through a running channel, without the model. Sent twice, it arrives twice."""
    body = {"text": text, "delivery": delivery}
    return conn.call("POST", twin(conn, "/workspace/notify"), body=body, usual_timeout=35)


def _route(conn: Connection, name: str, suffix: str = "") -> str:
    return twin(conn, "/workspace/channels/{}" + suffix, name)


def _change(conn: Connection, method: str, route: str, body: Json | None) -> Json:
    return conn.call(method, route, body=body, usual_timeout=_CHANGE_TIMEOUT)
