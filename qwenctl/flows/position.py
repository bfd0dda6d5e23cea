"""How far a reader has got in a session, and which frames of a replay are new to it.

An event id is not enough for that, twice over:

- A replay merges text chunks into one frame with the id of the last, so a frame can be half read. The
  position therefore counts the text read since the last turn end, where the daemon's merging starts afresh.
- Ids start again whenever the session is restored from disk. Across such epochs the position goes by time.
"""

from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple

from qwenctl.flows.frames import (
    TEXT_UPDATES,
    TURN_ENDS,
    Frame,
    gap_frame,
    part,
    starts_turn,
    text_of,
    time_of,
    update_of,
    with_text,
)

_TAIL_BYTES = 128
_MAIN_ANSWER = "agent_message_chunk "


def _channel(frame: Frame) -> str | None:
    """Who is speaking or thinking; None for a frame that is not agent text."""
    update = update_of(frame)
    kind = update.get("sessionUpdate")
    return f"{kind} {part(update, '_meta').get('parentToolCallId', '')}" if kind in TEXT_UPDATES else None


def _units(frame: Frame) -> bytes:
    """UTF-16, as the daemon has it: there a chunk can end in the middle of an emoji."""
    return text_of(update_of(frame)).encode("utf-16-le", "surrogatepass")


class Position(NamedTuple):
    event_id: int = 0
    epoch: str | None = None
    time: float = 0
    in_turn: bool = False
    # The id after which `read` counts, and for each channel the bytes read and the last few of them.
    counted_from: int = 0
    read: Mapping[str, tuple[int, bytes]] = MappingProxyType({})

    @classmethod
    def at(cls, event_id: int, epoch: str | None, *, time: float = 0) -> "Position":
        return cls(event_id, epoch, time, counted_from=event_id)

    def after(self, frame: Frame) -> "Position":
        event_id, epoch, time, in_turn, counted_from, read = self
        event_id = max(event_id, frame.get("id", 0))
        if channel := _channel(frame):
            units = _units(frame)
            count, tail = read.get(channel, (0, b""))
            read = {**read, channel: (count + len(units), (tail + units[-_TAIL_BYTES:])[-_TAIL_BYTES:])}
        elif frame.get("type") in TURN_ENDS:
            in_turn, counted_from, read = False, event_id, {}
        elif starts_turn(frame):
            in_turn = True
        return Position(event_id, epoch, max(time, time_of(frame)), in_turn, counted_from, read)

    def unread_in_replay(self, replay: list[Frame]) -> list[Frame]:
        """What is new in a replay of this position's epoch."""
        frames = [frame for frame in replay if frame.get("id", 0) > self.counted_from]
        end = next((at for at, frame in enumerate(frames) if frame.get("type") in TURN_ENDS), len(frames))
        fresh = [frame for frame in self._without_read_text(frames[:end]) if frame["id"] > self.event_id]
        return fresh + frames[end:]

    def unread_in_history(self, history: Iterable[Frame]) -> Iterator[Frame]:
        """What is new in the whole history of a later epoch. A half-read turn's tool calls come again."""
        frames = iter(history)
        last_turn: list[Frame] = []
        first_new = []
        for frame in frames:
            if not self.time or (starts_turn(frame) and time_of(frame) > self.time):
                first_new.append(frame)
                break
            if starts_turn(frame):
                last_turn.clear()
            else:
                last_turn.append(frame)
        if self.in_turn:
            yield from self._rest_of_turn(last_turn)
        else:
            yield from (frame for frame in last_turn if time_of(frame) > self.time)
        yield from first_new
        yield from frames

    def _rest_of_turn(self, saved: list[Frame]) -> Iterator[Frame]:
        # A subagent's text is never saved; the main agent's is missing if the daemon died over it.
        if self._read_lengths(saved).get(_MAIN_ANSWER, 0) is None:
            yield gap_frame("epoch_reset", after=self.event_id)
        for frame in self._without_read_text(saved):
            update = update_of(frame)
            if time_of(frame) > self.time or "toolCallId" in update or text_of(update):
                yield frame

    def _read_lengths(self, frames: list[Frame]) -> dict[str, int | None]:
        """For each channel, how many bytes of these frames were read; None if they do not hold that text."""
        lengths: dict[str, int | None] = {}
        for channel, (count, tail) in self.read.items():
            whole = b"".join(_units(frame) for frame in frames if _channel(frame) == channel)
            # Counting may have begun inside a merged frame, which moves the read text further on.
            found = whole.find(tail, count - len(tail))
            while found > 0 and found % 2:
                found = whole.find(tail, found + 1)
            lengths[channel] = found + len(tail) if found >= 0 else None
        return lengths

    def _without_read_text(self, frames: list[Frame]) -> list[Frame]:
        """Where the read text cannot be found, repeating beats skipping."""
        to_skip = self._read_lengths(frames)
        kept = []
        for frame in frames:
            if skip := to_skip.get(channel := _channel(frame) or ""):
                units = _units(frame)
                to_skip[channel] = max(skip - len(units), 0)
                frame = with_text(frame, units[skip:].decode("utf-16-le", "surrogatepass"))
            kept.append(frame)
        return kept
