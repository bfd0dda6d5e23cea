"""The stream follower: each frame of a session once and in order, through dropped connections and holes.

A connection that ends is reopened at the position. Where the daemon's ring no longer reaches back that
far, the hole is filled from a snapshot. Only what is gone from both is passed on as a gap frame.
"""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from itertools import chain

from qwenctl.client import events, sessions
from qwenctl.client.connection import Connection
from qwenctl.client.session_handle import SessionHandle
from qwenctl.errors import ConnectionLost, Failed, NotFound, QwenctlError
from qwenctl.flows.frames import GAP, SESSION_ENDS, TURN_ENDS, Frame, gap_frame, part, prompt_id_of, update_of
from qwenctl.flows.history import Snapshot, epoch_of, finished_turns
from qwenctl.flows.outage import PATIENCE, Outage
from qwenctl.flows.permission_request import request_frame
from qwenctl.flows.position import Position
from qwenctl.flows.stop import Stop

_CONNECTION_NOTICES = ("slow_client_warning", "client_evicted", "stream_error")
_OPEN_TIMEOUT = 5.0
# After this many connections without a frame, something on the way cannot carry the stream.
_FRUITLESS_CONNECTIONS = 4


class SessionLost(Failed):
    """The session is no longer the live one that was being followed."""

    code = "session_lost"


class Follower:
    """Iterate over it for the frames after `position`, which moves as each one has been handled.

    It ends after the frame that ends the session, or when told to `finish`.
    """

    def __init__(
        self, session: SessionHandle, position: Position, stop: Stop, *, patience: float = PATIENCE
    ) -> None:
        self.session, self.position = session, position
        self._stop = stop
        self._outage = Outage(session.conn, stop, patience)
        self._finishing = False
        self._ended = threading.Event()
        self._abort: Callable[[], None] = lambda: None
        self._has_hole = False
        self._replayed_once = False
        # While the running turn is too large for a snapshot: where to watch for its end and its requests.
        self._watching_from: int | None = None
        self._requests_passed_early: set[str] = set()

    def finish(self) -> None:
        """End the iteration once everything up to now is delivered. Any thread may call this."""
        if not self._finishing:
            self._finishing = True
            self.hang_up()

    def hang_up(self) -> None:
        """Close the present connection. The iteration opens another when it gets there."""
        self._abort()

    def finish_when(self, is_done: Callable[[], bool]) -> None:
        """Ask `is_done` now and then, in the background."""

        def watch() -> None:
            pause = 0.05
            while not self._ended.is_set():
                with suppress(QwenctlError):  # the stream meets the same fault, and reports it
                    if is_done():
                        return self.finish()
                self._ended.wait(pause)
                pause = min(pause * 2, 0.5)
            return None

        threading.Thread(target=watch, daemon=True).start()

    def catch_up(self, snapshot: Snapshot) -> Iterator[Frame]:
        """What the snapshot holds beyond the position; for a blank position, the whole history."""
        position = self.position
        running = [] if snapshot.lacks_turn_start else snapshot.running
        unread: Iterable[Frame]
        if position.epoch == snapshot.epoch:
            oldest = min((frame.get("id", 0) for frame in snapshot.finished), default=0)
            if snapshot.lacks_old_turns and oldest > position.event_id + 1:
                yield gap_frame("history_truncated", after=position.event_id, before=oldest)
                position = Position.at(position.event_id, position.epoch)
            unread = position.unread_in_replay(snapshot.finished + running)
        else:
            history = chain(finished_turns(self.session.conn, self.session.id, snapshot), running)
            unread = position.unread_in_history(history)
        for frame in unread:
            self._stop.check()
            is_request = frame.get("type") == "permission_request"
            if not (is_request and part(frame, "data").get("requestId") in self._requests_passed_early):
                yield frame
        # Only now does the position move: a replay's ids are out of order, so a part of it has none.
        end = snapshot.position_at_end()
        if position.epoch != end.epoch or position.event_id < end.event_id:
            self.position = end
        self._watching_from = snapshot.last_event_id if snapshot.lacks_turn_start else None
        if snapshot.lacks_turn_start:
            yield from self._open_requests(snapshot)
        self._has_hole = False

    def __iter__(self) -> Generator[Frame, None, None]:
        try:
            while True:
                self._stop.check()
                try:
                    if self._has_hole or self._outage.failures >= _FRUITLESS_CONNECTIONS:
                        yield from self._fill_hole()
                    if (yield from self._read_connection()):
                        return
                except NotFound as error:
                    raise SessionLost(f"session {self.session.id} is no longer live") from error
                except QwenctlError as error:
                    self._outage.endure(error)
        finally:
            self._ended.set()

    def _fill_hole(self) -> Iterator[Frame]:
        sessions.status(self._impatient, self.session.id)  # a load would bring a closed session back
        snapshot = Snapshot(self.session.snapshot())
        self._require_epoch(snapshot.epoch)
        self._outage.end()
        yield from self.catch_up(snapshot)

    @property
    def _impatient(self) -> Connection:
        return self.session.conn.with_timeout(_OPEN_TIMEOUT)

    def _require_epoch(self, epoch: str) -> None:
        if epoch != self.position.epoch:
            raise SessionLost(f"session {self.session.id} was closed and opened again meanwhile")

    def _read_connection(self) -> Generator[Frame, None, bool]:
        """Read one connection. True if the iteration is over."""
        is_last = self._finishing
        start = self.position.event_id if self._watching_from is None else self._watching_from
        stream = events.subscribe(
            self.session.conn, self.session.id, last_event_id=start, open_timeout=_OPEN_TIMEOUT
        )
        with stream, self._stop.calling(stream.abort):
            if not stream.epoch or stream.epoch != self.session.epoch:
                self._require_epoch(epoch_of(sessions.status(self._impatient, self.session.id)))
                self.session.epoch = stream.epoch
            self._abort = stream.abort
            if self._finishing and not is_last:
                return False
            for frame in stream:
                self._stop.check()
                self._outage.end()
                kind, event_id = frame.get("type"), frame.get("id")
                if kind == GAP:
                    self._has_hole = part(frame, "data").get("reason") != "replay_budget_exceeded"
                    return False
                if kind == "replay_complete":
                    if not self._replayed_once:
                        self._replayed_once = True
                        yield frame
                    if is_last:
                        yield from self._announce_unfinished()
                        return True
                elif self._watching_from is not None and kind not in SESSION_ENDS:
                    self._watching_from = event_id or self._watching_from
                    if kind in TURN_ENDS:
                        self._has_hole = True
                        return False
                    if kind == "permission_request":
                        yield self._early(frame)
                elif isinstance(event_id, int) and event_id > self.position.event_id:
                    if event_id > self.position.event_id + 1 and kind not in SESSION_ENDS:
                        self._has_hole = True  # ids are consecutive
                        return False
                    yield frame
                    self.position = self.position.after(frame)
                elif event_id is None and kind not in _CONNECTION_NOTICES:
                    yield frame
                if kind in SESSION_ENDS:
                    return True
        raise ConnectionLost("the event stream ended")

    def _open_requests(self, snapshot: Snapshot) -> Iterator[Frame]:
        """The turn's text must wait for its end, which may in turn wait for these."""
        journaled = {
            part(frame, "data").get("requestId"): frame
            for frame in snapshot.running
            if frame.get("type") == "permission_request"
        }
        running_id = next(
            filter(None, (prompt_id_of(frame) for frame in snapshot.running if update_of(frame))), None
        )
        for waiting in sessions.status(self.session.conn, self.session.id).get("pendingInteractions", []):
            if waiting["requestId"] not in self._requests_passed_early:
                yield self._early(journaled.get(waiting["requestId"]) or request_frame(waiting, running_id))

    def _early(self, request: Frame) -> Frame:
        self._requests_passed_early.add(request["data"]["requestId"])
        return request

    def _announce_unfinished(self) -> Iterator[Frame]:
        if self._watching_from is not None:
            yield gap_frame("turn_too_large", after=self.position.event_id, before=self._watching_from + 1)
