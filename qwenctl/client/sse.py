"""Server-sent events to wire frames."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Self

import sseclient

from qwenctl.client.replies import MAX_FRAME_BYTES, Json, parse_json
from qwenctl.errors import ProtocolError

if TYPE_CHECKING:
    from qwenctl.client.connection import ByteStream

# The daemon sends a heartbeat comment every 15 s, so a longer silence is a stall.
STALL_SECONDS = 20.0


def whole_frames(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Runs of complete frames with LF line ends. An unfinished last frame is dropped.

    sseclient has no size cap and would dispatch that frame. Each byte is searched once.
    """
    held = bytearray()
    after_cr = False
    for piece in pieces:
        if after_cr:
            piece = piece.removeprefix(b"\n")
        after_cr = piece.endswith(b"\r")
        if b"\r" in piece:
            piece = piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        searched = max(len(held) - 1, 0)
        held += piece
        first_end = held.find(b"\n\n", searched)
        if (len(held) if first_end < 0 else first_end) > MAX_FRAME_BYTES:
            raise ProtocolError(
                f"an event is over the limit of {MAX_FRAME_BYTES >> 20} MiB", code="frame_too_large"
            )
        if first_end >= 0:
            end = held.rfind(b"\n\n") + 2
            yield bytes(held[:end])
            del held[:end]


def read_frames(pieces: Iterable[bytes]) -> Iterator[Json]:
    """The JSON object of each event, whatever its type."""
    for event in sseclient.SSEClient(whole_frames(pieces)).events():
        frame = parse_json(event.data, "an event from the daemon")
        if not isinstance(frame, dict):
            raise ProtocolError("an event from the daemon is not a JSON object")
        yield frame


class EventStream:
    """One open stream of frames. It ends with the connection; `flows.follow` goes on from there."""

    def __init__(self, source: "ByteStream") -> None:
        self.epoch = source.headers.get("X-Qwen-Event-Epoch")
        self.abort = source.abort
        self.close = source.close
        self._frames = read_frames(source)

    def __iter__(self) -> Iterator[Json]:
        return self._frames

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
