"""The agent process that the daemon runs for a workspace."""

from collections.abc import Sequence

from qwenctl.client.connection import Connection
from qwenctl.client.paths import primary_only, rooted, twin
from qwenctl.client.replies import Json

_START_STOP_TIMEOUT = 62.0
_USUAL_PREHEAT_MS = 5000


def ensure(conn: Connection) -> Json:
    """Start the agent and MCP discovery, which may outlast the call. Not on 0.20.1: see `preheat`."""
    route = twin(conn, "/workspace/runtime/ensure")
    return conn.call("POST", route, usual_timeout=_START_STOP_TIMEOUT, idempotent=True)


def status(conn: Connection) -> Json:
    """Whether the agent runs, without starting it. Not on 0.20.1."""
    return conn.call("GET", twin(conn, "/workspace/runtime/status"))


def preheat(conn: Connection, *, timeout_ms: int | None = None) -> Json:
    """Start the primary workspace's agent. `ready` is false if that took longer than `timeout_ms`."""
    route = primary_only(conn, "/workspace/acp/preheat")
    seconds = (timeout_ms or _USUAL_PREHEAT_MS) / 1000 + 2
    return conn.call("POST", route, query={"timeoutMs": timeout_ms}, usual_timeout=seconds, idempotent=True)


def channel_status(conn: Connection) -> Json:
    """`channelLive` tells whether the daemon is connected to the primary workspace's agent."""
    return conn.call("GET", primary_only(conn, "/workspace/acp/status"))


def stop_options(conn: Connection) -> Json:
    """For every workspace, what stopping its agent would interrupt. Not on 0.20.1."""
    return conn.call("GET", "/workspaces/runtime-stop-options")


def stop(
    conn: Connection, *, channel_id: str, runtime_epoch: int, stop_token: str, session_ids: Sequence[str]
) -> Json:
    """Stop the agent and close its sessions, if all is still as `stop_options` showed. Not on 0.20.1."""
    body = {
        "confirmInterruptions": True,
        "expectedChannelId": channel_id,
        "expectedRuntimeEpoch": runtime_epoch,
        "expectedStopToken": stop_token,
        "expectedSessionIds": session_ids,
    }
    return conn.call("POST", rooted(conn, "/runtime/stop"), body=body, usual_timeout=_START_STOP_TIMEOUT)
