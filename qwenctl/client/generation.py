"""The streamed reply of the two `generate` routes."""

from collections.abc import Iterator
from contextlib import closing

from qwenctl.client.connection import Connection
from qwenctl.client.replies import Json
from qwenctl.errors import ConnectionLost


def generated_events(conn: Connection, route: str, prompt: str) -> Iterator[Json]:
    """Events up to the `done` or `error` one. The request is sent when iteration starts."""
    from qwenctl.client.sse import read_frames  # only here, to keep sseclient out of start-up

    with closing(conn.stream("POST", route, body={"prompt": prompt})) as stream:
        for event in read_frames(stream):
            yield event
            if event.get("type") in ("done", "error"):
                return
    raise ConnectionLost("the generated text ended before it was complete")
