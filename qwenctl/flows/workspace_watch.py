"""Following every session of a workspace. The daemon has no stream for that, so its lists are polled.

A live session gets a follower in a thread of its own. One that came and went between two polls is read
from disk. An open stream keeps a session live, so each is let go as soon as its last client has left.
"""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from typing import Any

from qwenctl.client import sessions
from qwenctl.client.connection import Connection
from qwenctl.client.session_handle import SessionHandle
from qwenctl.errors import NotFound, QwenctlError
from qwenctl.flows.follow import Follower, SessionLost
from qwenctl.flows.frames import Frame, time_of
from qwenctl.flows.history import Snapshot, milliseconds, saved_frames
from qwenctl.flows.outage import Outage
from qwenctl.flows.position import Position
from qwenctl.flows.sessions import live_status, release
from qwenctl.flows.stop import SIGNAL_GRACE, Stop
from qwenctl.flows.watch import RESTART_PATIENCE, Until

Row = Mapping[str, Any]

_POLL_SECONDS = 0.15
_RELIST_SECONDS = 2.0
# Lists are ordered by a time that the daemon may set a little after the fact.
_OVERLAP_MS = 5000


def _changed_at(row: Row) -> float:
    return milliseconds(row.get("updatedAt") or row["createdAt"])


def _is_in_use(row: Row) -> bool:
    return bool(row.get("clientCount") or row.get("hasActivePrompt") or row.get("hasRunningBackgroundTasks"))


class WorkspaceWatch:
    """`emit` gets a session's id and a frame, from one thread at a time.

    `since` is a time on the daemon's clock, by default now. `positions` says where sessions have got past it.
    """

    def __init__(
        self,
        conn: Connection,
        emit: Callable[[str, Frame], None],
        stop: Stop,
        *,
        since: float | None = None,
        positions: Mapping[str, Position] | None = None,
    ) -> None:
        self._conn, self._emit, self._stop = conn, emit, stop
        self.since = since
        self._positions = dict(positions or {})
        self._following: dict[str, tuple[Follower, threading.Thread]] = {}
        self._read_until: dict[str, float] = {}
        self._listed_until = since or 0
        self._next_listing = 0.0
        self._catalog_version = None
        self._emitting = threading.Lock()

    @property
    def positions(self) -> dict[str, Position]:
        return self._positions | {name: pair[0].position for name, pair in self._following.copy().items()}

    def run(self, until: Until, on_ready: Callable[[], None]) -> None:
        outage = Outage(self._conn, self._stop, RESTART_PATIENCE)
        try:
            if self.since is None:
                self._start_at_present()
            on_ready()
            is_last_round = until == "now"
            while True:
                try:
                    is_busy = self._poll(is_last_round)
                except QwenctlError as error:
                    outage.endure(error)
                    continue
                outage.end()
                if is_last_round:
                    break
                is_last_round = until == "idle" and not is_busy
                self._stop.sleep(_POLL_SECONDS)
            for follower, thread in self._following.values():
                follower.finish()
                thread.join()
            self._stop.check()
        except BaseException as error:
            self._stop.fire(error)
            deadline = time.monotonic() + SIGNAL_GRACE
            for _, thread in self._following.values():
                thread.join(max(deadline - time.monotonic(), 0))
            raise

    def _start_at_present(self) -> None:
        rows = sessions.list_page(self._conn, size=sessions.LARGEST_PAGE)["sessions"]
        for row in self._live_rows() or rows:
            if _is_in_use(row):
                with suppress(NotFound):
                    self._positions[row["sessionId"]] = Snapshot(
                        self._handle(row).snapshot()
                    ).position_at_end()
        self.since = self._listed_until = max(map(_changed_at, rows), default=0)

    def _live_rows(self) -> list[Row] | None:
        if not self._conn.supports("workspace_session_live_state"):
            return None
        state = sessions.live_state(self._conn)
        if state.get("catalogVersion") != self._catalog_version:
            self._catalog_version, self._next_listing = state.get("catalogVersion"), 0
        return list(state["sessions"])

    def _changed_rows(self) -> list[Row]:
        rows: list[Row] = []
        for count, row in enumerate(sessions.list_all(self._conn)):
            if _is_in_use(row) or _changed_at(row) > self._listed_until - _OVERLAP_MS:
                rows.append(row)
            elif count + 1 >= sessions.LARGEST_PAGE:
                break
        return rows

    def _poll(self, is_last_round: bool) -> bool:
        """Start and end followers. True if a turn is running."""
        for name, (follower, thread) in list(self._following.items()):
            if not thread.is_alive():
                self._positions[name], self._next_listing = follower.position, 0
                del self._following[name]
        live = self._live_rows()
        is_due = live is None or is_last_round or time.monotonic() >= self._next_listing
        listed = self._changed_rows() if is_due else []
        in_use = {row["sessionId"]: row for row in (listed if live is None else live) if _is_in_use(row)}
        for name, (follower, _) in self._following.items():
            if name not in in_use:
                follower.finish()
        for name in in_use.keys() - self._following.keys():
            self._follow(in_use[name])
        for row in reversed(listed):
            if row["sessionId"] not in self._following:
                self._read_from_disk(row)
        if is_due:
            self._next_listing = time.monotonic() + _RELIST_SECONDS
            if not self._following:
                self._listed_until = max([self._listed_until, *map(_changed_at, listed)])
        return any(row.get("hasActivePrompt") for row in in_use.values())

    def _handle(self, row: Row) -> SessionHandle:
        return SessionHandle(self._conn, {"sessionId": row["sessionId"]})

    def _position(self, session_id: str) -> Position:
        return self._positions.get(session_id) or Position(time=self.since or 0)

    def _follow(self, row: Row) -> None:
        session = self._handle(row)
        follower = Follower(session, self._position(session.id), self._stop, patience=RESTART_PATIENCE)

        def follow() -> None:
            try:
                with suppress(SessionLost, NotFound), closing(iter(follower)) as frames:
                    self._pass_on(session.id, follower.catch_up(Snapshot(session.snapshot())))
                    self._pass_on(session.id, frames)
            except BaseException as error:
                self._stop.fire(error)
            with suppress(QwenctlError):
                release(session)

        thread = threading.Thread(target=follow, daemon=True)
        self._following[session.id] = follower, thread
        thread.start()

    def _read_from_disk(self, row: Row) -> None:
        name, position = row["sessionId"], self._position(row["sessionId"])
        if _changed_at(row) <= self._read_until.get(name, self.since or 0) or live_status(self._conn, name):
            return
        unread = list(position.unread_in_history(saved_frames(self._conn, name)))
        self._pass_on(name, iter(unread))
        self._positions[name] = Position(time=max([position.time, *map(time_of, unread)]))
        self._read_until[name] = _changed_at(row)

    def _pass_on(self, session_id: str, frames: Iterator[Frame]) -> None:
        for frame in frames:
            with self._emitting:
                self._emit(session_id, frame)
