"""Following one session for as long as it exists, across restarts of its agent or the daemon."""

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Literal

from qwenctl.client import sessions
from qwenctl.client.connection import Connection
from qwenctl.client.session_handle import SessionHandle, valid_event_id
from qwenctl.errors import Failed, QwenctlError
from qwenctl.flows.follow import Follower, SessionLost
from qwenctl.flows.frames import Frame, gap_frame
from qwenctl.flows.history import Snapshot, finished_turns, saved_frames
from qwenctl.flows.outage import Outage
from qwenctl.flows.position import Position
from qwenctl.flows.sessions import holding, live_status
from qwenctl.flows.stop import Stop
from qwenctl.flows.turn_outcome import pending_ids

# "now" ends with the history, "idle" when no turn is running or queued, and "closed" with the session.
Until = Literal["now", "idle", "closed"]

RESTART_PATIENCE = 60.0
_DYING_SECONDS = 0.5


class SessionWatch:
    """Iterate over it for the session's frames. It never votes or cancels.

    It starts at a saved `position`, after the event id `since`, at the present if `live`, or else at the
    beginning.
    """

    def __init__(
        self,
        conn: Connection,
        session_id: str,
        *,
        position: Position | None = None,
        since: int | None = None,
        live: bool = False,
        until: Until = "closed",
        stop: Stop | None = None,
    ) -> None:
        self._conn, self._session_id, self._until, self._stop = conn, session_id, until, stop or Stop()
        self._start = position or Position()
        is_fresh = self._start.epoch is None
        self._since = valid_event_id(since) if is_fresh and since is not None else None
        self._live = live and is_fresh
        self._follower: Follower | None = None

    @property
    def position(self) -> Position:
        """Just after the last frame that has been handled."""
        return self._follower.position if self._follower else self._start

    def __iter__(self) -> Generator[Frame, None, None]:
        outage = Outage(self._conn, self._stop, RESTART_PATIENCE)
        while True:
            follower_before, last = self._follower, None
            try:
                with holding(lambda: SessionHandle.load(self._conn, self._session_id)) as session:
                    for last in self._frames(session):
                        yield last
                if not last or last.get("type") != "session_died":
                    return
            except SessionLost:
                data = {
                    "sessionId": self._session_id,
                    "reason": "the daemon restarted or dropped the session",
                }
                yield {"v": 1, "type": "session_died", "data": data}
            except QwenctlError as error:
                is_reattaching = follower_before is not None and follower_before is self._follower
                if not is_reattaching:
                    raise
                outage.endure(error)
                continue
            outage.end()
            self._stop.sleep(_DYING_SECONDS)

    def _frames(self, session: SessionHandle) -> Iterator[Frame]:
        snapshot = Snapshot(session.grant)
        position = self.position
        if self._live:
            position = snapshot.position_at_end()
        elif self._since is not None and self._since <= snapshot.last_event_id:
            position = (
                snapshot.position_at_end()
                if self._since == snapshot.last_event_id
                else Position.at(self._since, snapshot.epoch)
            )
        elif self._since is not None:  # an id from before the session was last restored
            yield gap_frame("epoch_reset", after=self._since)
        if self._since and not session.grant.get("attached"):
            self._conn.notify("This session was saved, so --since counts the ids of its restored history.")
        self._live, self._since = False, None
        follower = self._follower = Follower(session, position, self._stop, patience=RESTART_PATIENCE)
        if position.epoch != snapshot.epoch:
            yield from follower.catch_up(snapshot)
        if self._until == "now":
            follower.finish()
        elif self._until == "idle":
            follower.finish_when(lambda: _is_idle(session))
        with closing(iter(follower)) as frames:
            yield from frames


def _is_idle(session: SessionHandle) -> bool:
    return not pending_ids(session) and not sessions.status(session.conn, session.id).get("hasActivePrompt")


def whole_history(conn: Connection, session_id: str) -> Iterator[Frame]:
    """Every frame so far. A saved session is read where it lies, and is not made live."""
    if live_status(conn, session_id) is None:
        yield from saved_frames(conn, session_id)
        return
    with holding(lambda: SessionHandle.load(conn, session_id)) as session:
        snapshot = Snapshot(session.grant)
    if snapshot.lacks_turn_start:
        hint = "Try again when it has ended."
        raise Failed("the running turn is too large for the daemon to replay", hint=hint, code="incomplete")
    yield from finished_turns(conn, session_id, snapshot)
    yield from snapshot.running
