"""Following every session of a workspace. The daemon has no stream for that, so its lists are polled.

A live session gets a follower in a thread of its own. One that came and went between two polls is read
from disk. An open stream keeps a session live, so each is let go as soon as its last client has left.
"""

import math
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from functools import partial
from typing import Any

from qwenctl.client import sessions
from qwenctl.client.connection import Connection
from qwenctl.client.session_handle import SessionHandle
from qwenctl.errors import NotFound, QwenctlError, Unreachable
from qwenctl.flows.follow import Follower, SessionLost
from qwenctl.flows.frames import Frame, time_of
from qwenctl.flows.history import Snapshot, milliseconds, saved_frames
from qwenctl.flows.outage import patiently
from qwenctl.flows.position import Position
from qwenctl.flows.sessions import live_status, release
from qwenctl.flows.stop import SIGNAL_GRACE, Stop
from qwenctl.flows.watch import RESTART_PATIENCE, Until

Row = Mapping[str, Any]

_POLL_SECONDS = 0.15
_RELIST_SECONDS = 2.0
_LINGER_SECONDS = 2.0
_MOST_READERS = 64
# Lists are ordered by a time that the daemon may set a little after the fact.
_OVERLAP_MS = 5000


def _changed_at(row: Row) -> float:
    return milliseconds(row.get("updatedAt") or row["createdAt"])


def _is_in_use(row: Row) -> bool:
    return bool(row.get("clientCount") or row.get("hasActivePrompt") or row.get("hasRunningBackgroundTasks"))


class _Reader:
    """The thread that reads one session. Only these write output, so a slow consumer stops no poll."""

    def __init__(self, follower: Follower) -> None:
        self.follower = follower
        self.done = threading.Event()
        self.unused_since: float | None = None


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
        self._readers: dict[str, _Reader] = {}
        self._read_until: dict[str, float] = {}
        self._listed_until = since or 0
        self._next_listing = 0.0
        self._catalog_version = None
        self._emitting = threading.Lock()

    @property
    def positions(self) -> dict[str, Position]:
        reading = {name: reader.follower.position for name, reader in self._readers.copy().items()}
        return self._positions | reading

    def run(self, until: Until, on_ready: Callable[[], None]) -> None:
        try:
            if self.since is None:
                self._start_at_present()
            on_ready()
            while until != "now" and (self._patiently(self._poll) or until == "closed"):
                self._stop.sleep(_POLL_SECONDS)
            self._finish_readers()
            self._patiently(self._poll)
            self._finish_readers()
            while self._patiently(lambda: self._start_disk_readers(self._changed_rows())):
                self._finish_readers()
        except BaseException as error:
            self._stop.fire(error)
            deadline = time.monotonic() + SIGNAL_GRACE
            for reader in self._readers.values():
                reader.done.wait(max(deadline - time.monotonic(), 0))
            raise

    def _patiently(self, call: Callable[[], bool]) -> bool:
        return patiently(call, self._conn, self._stop, RESTART_PATIENCE)

    def _start_at_present(self) -> None:
        rows = sessions.list_page(self._conn, size=sessions.LARGEST_PAGE)["sessions"]
        for row in filter(_is_in_use, self._live_rows() or rows):
            with suppress(NotFound):
                snapshot = Snapshot(self._handle(row["sessionId"]).snapshot())
                self._positions[row["sessionId"]] = snapshot.position_at_end()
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
        for count, row in enumerate(sessions.list_all(self._conn), 1):
            if _is_in_use(row) or _changed_at(row) > self._listed_until - _OVERLAP_MS:
                rows.append(row)
            elif count >= sessions.LARGEST_PAGE:
                break
        return rows

    def _poll(self) -> bool:
        """Start and end readers. True if a turn is running."""
        self._collect_readers()
        live = self._live_rows()
        is_due = live is None or time.monotonic() >= self._next_listing
        listed = self._changed_rows() if is_due else []
        in_use = {row["sessionId"]: row for row in (listed if live is None else live) if _is_in_use(row)}
        for name, reader in self._readers.items():
            if name not in in_use:
                self._let_go(reader)
        for name in in_use.keys() - self._readers.keys():
            self._start(name, self._read_live)
        if is_due:
            self._next_listing = time.monotonic() + _RELIST_SECONDS
            self._start_disk_readers(listed)
            if not self._readers:
                self._listed_until = max([self._listed_until, *map(_changed_at, listed)])
        return any(row.get("hasActivePrompt") for row in in_use.values())

    def _let_go(self, reader: _Reader) -> None:
        reader.follower.finish()
        reader.unused_since = reader.unused_since or time.monotonic()
        if time.monotonic() - reader.unused_since > _LINGER_SECONDS:
            # It is stuck on the output, and can have the rest from disk.
            reader.unused_since = math.inf
            reader.follower.hang_up()
            release(reader.follower.session)

    def _collect_readers(self) -> None:
        for name, reader in list(self._readers.items()):
            if reader.done.is_set():
                self._positions[name], self._next_listing = reader.follower.position, 0
                del self._readers[name]

    def _finish_readers(self) -> None:
        for reader in self._readers.values():
            reader.follower.finish()
            reader.done.wait()
        self._stop.check()
        self._collect_readers()

    def _start_disk_readers(self, rows: list[Row]) -> bool:
        for row in reversed(rows):
            name = row["sessionId"]
            is_unread = _changed_at(row) > self._read_until.get(name, self.since or 0)
            if is_unread and name not in self._readers and not _is_in_use(row):
                self._start(name, partial(self._read_saved, changed_at=_changed_at(row)))
        return bool(self._readers)

    def _handle(self, session_id: str) -> SessionHandle:
        return SessionHandle(self._conn.with_sleep(time.sleep), {"sessionId": session_id})

    def _start(self, session_id: str, read: Callable[[Follower], None]) -> None:
        if len(self._readers) >= _MOST_READERS:
            return  # a later round takes it
        position = self._positions.get(session_id) or Position(time=self.since or 0)
        reader = _Reader(Follower(self._handle(session_id), position, self._stop, patience=RESTART_PATIENCE))

        def work() -> None:
            try:
                # After a restart or an outage, a later round reads what is missing.
                with suppress(SessionLost, NotFound, Unreachable):
                    read(reader.follower)
            except BaseException as error:
                self._stop.fire(error)
            finally:
                reader.done.set()

        self._readers[session_id] = reader
        threading.Thread(target=work, daemon=True).start()

    def _read_live(self, follower: Follower) -> None:
        session = follower.session
        try:
            self._pass_on(session.id, follower.catch_up(Snapshot(session.snapshot())))
            with closing(iter(follower)) as frames:
                self._pass_on(session.id, frames)
        finally:
            with suppress(QwenctlError):
                release(session)

    def _read_saved(self, follower: Follower, changed_at: float) -> None:
        name, position = follower.session.id, follower.position
        unread = list(position.unread_in_history(saved_frames(self._conn, name)))
        if _is_in_use(live_status(self._conn, name) or {}):
            return  # it may hold half a turn; the live reader takes over
        self._pass_on(name, unread)
        follower.position = Position(time=max([position.time, *map(time_of, unread)]))
        self._read_until[name] = changed_at

    def _pass_on(self, session_id: str, frames: Iterable[Frame]) -> None:
        for frame in frames:
            with self._emitting:
                self._emit(session_id, frame)
