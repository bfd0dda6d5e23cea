"""A live session's event stream."""

from qwenctl.client import sse
from qwenctl.client.connection import DEFAULT_TIMEOUT, Connection
from qwenctl.client.paths import path


def subscribe(
    conn: Connection,
    session_id: str,
    *,
    last_event_id: int | None = None,
    epoch: str | None = None,
    max_queued: int = 2048,
    connect_reason: str | None = None,
    previous_stream_id: str | None = None,
    open_timeout: float = DEFAULT_TIMEOUT,
) -> sse.EventStream:
    """One connection, which replays nothing without `last_event_id` and never reconnects. Close it."""
    position = {"Last-Event-ID": last_event_id, "X-Qwen-Event-Epoch": epoch}
    source = conn.stream(
        "GET",
        path("/session/{}/events", session_id),
        query={
            "maxQueued": max_queued,
            "connectReason": connect_reason,
            "previousStreamId": previous_stream_id,
        },
        headers={name: str(value) for name, value in position.items() if value is not None},
        open_timeout=open_timeout,
        silence=sse.STALL_SECONDS,
    )
    return sse.EventStream(source)
