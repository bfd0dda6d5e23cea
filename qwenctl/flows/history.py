"""A session's past frames: from the daemon's memory while it is live, and from its disk."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import reduce
from typing import Any

from qwenctl.client.connection import Connection
from qwenctl.client.history import transcript_page
from qwenctl.errors import DaemonError, Failed, NotFound
from qwenctl.flows.frames import Frame, prompt_id_of, starts_turn, time_of
from qwenctl.flows.position import Position

_LARGEST_PAGE = 500
_TRUNCATED = "history_truncated"


class Snapshot:
    """What a load returns. Either part can have lost its oldest frames to the daemon's size limits."""

    def __init__(self, grant: Mapping[str, Any]) -> None:
        self.last_event_id: int = grant.get("lastEventId", 0)
        self.epoch = epoch_of(grant)
        self.live_since = milliseconds(grant["createdAt"])
        self.is_busy = bool(grant.get("hasActivePrompt"))
        self.finished, self.lacks_old_turns = _unmarked(grant.get("compactedReplay", []))
        self.running, self.lacks_turn_start = _unmarked(grant.get("liveJournal", []))

    def position_at_end(self) -> Position:
        """Where a reader of this is. A running turn that lacks its start is left wholly unread."""
        last_finished = max((frame.get("id", 0) for frame in self.finished), default=0)
        position = Position.at(
            last_finished, self.epoch, time=max([self.live_since, *map(time_of, self.finished)])
        )
        if self.lacks_turn_start:
            return position
        position = reduce(Position.after, self.running, position)
        return position._replace(event_id=self.last_event_id, in_turn=self.is_busy)


def milliseconds(iso_time: str) -> float:
    return round(datetime.fromisoformat(iso_time).timestamp() * 1000)


def _unmarked(frames: list[Frame]) -> tuple[list[Frame], bool]:
    kept = [frame for frame in frames if frame.get("type") != _TRUNCATED]
    return kept, len(kept) < len(frames)


def epoch_of(reply: Mapping[str, Any]) -> str:
    """What changes each time a session is restored. Unlike `eventEpoch`, every daemon and reply has it."""
    return str(reply["createdAt"])


def saved_frames(conn: Connection, session_id: str) -> Iterator[Frame]:
    """All that is on disk, a page at a time. It lacks ids, turn ends and the model call in progress."""
    cursor, limit = None, _LARGEST_PAGE
    while True:
        try:
            page = transcript_page(conn, session_id, cursor=cursor, limit=limit)
        except NotFound:
            if cursor:
                raise
            return  # nothing is saved before the first prompt
        except DaemonError as error:
            if error.status != 413 or limit == 1:
                raise
            limit = max(limit // 8, 1)  # the page would be too large
            continue
        yield from page["events"]
        if page.get("partial") or (page.get("hasMore") and not page.get("nextCursor")):
            reason = page.get("replayError", "it stops early")
            raise Failed(f"the daemon cannot read all of the session's history: {reason}", code="incomplete")
        if not page.get("hasMore"):
            return
        cursor = page["nextCursor"]


def finished_turns(conn: Connection, session_id: str, snapshot: Snapshot) -> Iterator[Frame]:
    """Everything before `snapshot.running`. A resumed session holds no earlier turns, and does not say so."""
    held = snapshot.finished + snapshot.running
    start = next((at for at, frame in enumerate(held) if starts_turn(frame)), len(held))
    for frame in saved_frames(conn, session_id):
        if start < len(held) and _begins(frame, prompt_id_of(held[start]), time_of(held[start])):
            break
        if starts_turn(frame) and time_of(frame) >= snapshot.live_since and not snapshot.lacks_old_turns:
            break
        yield frame
    yield from snapshot.finished[start if snapshot.lacks_old_turns else 0 :]


def _begins(frame: Frame, prompt_id: str | None, started_at: float) -> bool:
    """Whether a saved frame starts that turn. Older daemons save no prompt ids, so there time decides."""
    if not starts_turn(frame):
        return False
    saved_id = prompt_id_of(frame)
    return saved_id == prompt_id if saved_id else time_of(frame) >= started_at > 0


def saved_turn(conn: Connection, session_id: str, prompt_id: str | None, started_at: float) -> list[Frame]:
    """One turn as the disk has it; empty if it is not there."""
    if conn.supports("session_turn_navigation"):  # such a daemon can read from the end
        with suppress(NotFound, DaemonError):
            latest = transcript_page(conn, session_id, direction="backward", limit=50)["events"]
            if turn := _turn_in(latest, prompt_id, started_at):
                return turn
    return _turn_in(saved_frames(conn, session_id), prompt_id, started_at)


def _turn_in(frames: Iterable[Frame], prompt_id: str | None, started_at: float) -> list[Frame]:
    turn: list[Frame] = []
    for frame in frames:
        if turn and starts_turn(frame) and time_of(frame) != time_of(turn[0]):
            break
        if turn or _begins(frame, prompt_id, started_at):
            turn.append(frame)
    return turn
