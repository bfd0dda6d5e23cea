"""Finding the session that a user means, and holding it for as long as a command needs it."""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from qwenctl.client import sessions
from qwenctl.client.connection import Connection
from qwenctl.client.session_handle import OPENING_SECONDS, SessionHandle
from qwenctl.errors import InputError, NotFound, QwenctlError, TimedOut, Unreachable
from qwenctl.flows import workspaces
from qwenctl.flows.outage import PATIENCE, Outage
from qwenctl.flows.stop import OutOfTime, Stop, signals_held

Row = Mapping[str, Any]

_FULL_ID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_CANDIDATES_SHOWN = 10
_LONGEST_TITLE = 200  # the daemon takes 256, but lists only these
_PARTING_TIMEOUT = 4.0
_RECHECK_PAUSES = (0.0, 0.05, 0.2)


def live_status(conn: Connection, session_id: str) -> Row | None:
    """The session's status, or None if it is not live."""
    try:
        return sessions.status(conn, session_id)
    except NotFound:
        return None


def locate(conn: Connection, name: str, *, archived: bool = False) -> tuple[Connection, Row]:
    """The session that an id, id prefix, title or `last` names, and a connection to its workspace.

    Only a full id reaches beyond the connection's workspace. `archived` also looks in the archive.
    """
    name = name.strip()
    if not name:
        raise InputError("the session's name is empty")
    row: Row | None
    if name == "last":
        row = next(iter(sessions.list_page(conn, size=1)["sessions"]), None)
    elif re.fullmatch(_FULL_ID, name.lower()):
        row = _with_id(conn, name.lower(), archived) or titled(conn, name)
    else:
        row = _only(name, _matching(list(_rows(conn, archived)), name, by_prefix=True))
    if row is None:
        raise _missing(conn, name)
    return conn.with_workspace(row["workspaceCwd"]), row


def _missing(conn: Connection, name: str) -> NotFound:
    if found := _matching(list(sessions.list_all(conn, archive_state="archived")), name, by_prefix=True):
        hint = f"Bring it back with `qwenctl session unarchive {found[0]['sessionId']}`."
        return NotFound(f"session {name!r} is archived", hint=hint, code="session_archived")
    missing = "this workspace has no session yet" if name == "last" else f"no session is named {name!r}"
    hint = "`qwenctl session list` shows them; with --archived, the archived ones."
    return NotFound(missing, hint=hint, code="session_not_found")


def valid_title(title: str) -> str:
    """Old daemons take an empty title, and `last` could never name its session."""
    title = title.strip()
    if not title or len(title) > _LONGEST_TITLE:
        raise InputError(f"a title has 1 to {_LONGEST_TITLE} characters, not {len(title)}")
    if re.search(r"[\x00-\x1f\x7f]", title):
        raise InputError("a title cannot hold a tab, a line break or another control character")
    if title == "last":
        raise InputError("`last` means the latest session, so it cannot be a title")
    return title


def titled(conn: Connection, title: str) -> Row | None:
    return _only(title, _matching(list(_rows(conn, False)), title.strip(), by_prefix=False))


def _rows(conn: Connection, archived: bool) -> Iterator[Row]:
    yield from sessions.list_all(conn)
    if archived:
        yield from sessions.list_all(conn, archive_state="archived")


def _with_id(conn: Connection, session_id: str, archived: bool) -> Row | None:
    if status := live_status(conn, session_id):
        return status
    roots = sorted(
        (row["cwd"] for row in workspaces.registered(conn)), key=lambda root: root != conn.workspace
    )
    rows = (row for root in roots for row in _rows(conn.with_workspace(root), archived))
    return next((row for row in rows if row["sessionId"] == session_id), None)


def _matching(rows: list[Row], name: str, *, by_prefix: bool) -> list[Row]:
    """Exact titles and id prefixes; failing those, titles in any letter case."""
    exact = [
        row
        for row in rows
        if row.get("displayName") == name or (by_prefix and row["sessionId"].startswith(name.lower()))
    ]
    return exact or [row for row in rows if (row.get("displayName") or "").casefold() == name.casefold()]


def _only(name: str, rows: list[Row]) -> Row | None:
    if len(rows) > 1:
        shown = [
            f"  {row['sessionId']}  {row.get('displayName', '')[:60]}" for row in rows[:_CANDIDATES_SHOWN]
        ]
        raise InputError(
            f"{name!r} could mean {len(rows)} sessions",
            hint="\n".join(["Give one of their ids:", *shown]),
            code="ambiguous_session",
            partial={"candidates": [row["sessionId"] for row in rows]},
        )
    return rows[0] if rows else None


@contextmanager
def holding(attach: Callable[[], SessionHandle]) -> Iterator[SessionHandle]:
    """The handle that `attach` makes, detached afterwards whatever happens, signals included."""
    with ExitStack() as stack:
        with signals_held(OPENING_SECONDS):
            handle = attach()
            stack.enter_context(parting(handle, lambda: release(handle), f"release session {handle.id}"))
        yield handle


def release(handle: SessionHandle) -> None:
    """Detach, and see to it that a session which nobody needs any more does close.

    The daemon keeps it if it has not yet seen our stream close; another detach makes it look again.
    """
    handle.detach()
    for pause in _RECHECK_PAUSES:
        status = live_status(handle.conn, handle.id)
        if status is None or status.get("clientCount") or status.get("hasActivePrompt"):
            return
        if status.get("hasRunningBackgroundTasks"):
            if handle.conn.client_id:
                handle.conn.notify(f"Background work goes on; see `qwenctl task list {handle.id}`.")
            return
        time.sleep(pause)
        sessions.detach(handle.conn.with_client(None), handle.id)


@contextmanager
def parting(handle: SessionHandle, undo: Callable[[], object], purpose: str) -> Iterator[None]:
    """Call `undo` after the block. Its failure is a notice, so that it never hides the block's outcome."""
    is_lost = False
    try:
        yield
    except (Unreachable, TimedOut) as error:
        is_lost = not isinstance(error, OutOfTime)
        raise
    finally:
        usual = handle.conn
        # Leaving is quick on a daemon that works, and is not cut short by what stopped the block.
        handle.conn = usual.with_timeout(_PARTING_TIMEOUT / (2 if is_lost else 1)).with_sleep(time.sleep)
        try:
            with signals_held():
                _insist(undo, usual, patience=0 if is_lost else PATIENCE)
        except NotFound:
            pass
        except QwenctlError as error:
            if not is_lost:
                usual.notify(f"could not {purpose}: {error.message}")
        finally:
            handle.conn = usual


def _insist(undo: Callable[[], object], conn: Connection, patience: float) -> None:
    outage = Outage(conn, Stop(), patience)
    while True:
        try:
            undo()
            return
        except QwenctlError as error:
            if isinstance(error, TimedOut) or type(error) is Unreachable:  # silent or gone, not just busy
                raise
            outage.endure(error)
