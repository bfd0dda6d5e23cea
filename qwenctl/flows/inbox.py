"""The requests that block a workspace's sessions."""

from typing import NamedTuple

from qwenctl.client import permissions, sessions
from qwenctl.client.connection import Connection
from qwenctl.errors import Failed, InputError, NotFound
from qwenctl.flows.permission_request import PermissionRequest, Vote, request_frame
from qwenctl.flows.sessions import Row, live_status


class Blocked(NamedTuple):
    session: Row
    interaction: Row  # as the daemon lists it

    @property
    def request(self) -> PermissionRequest:
        return PermissionRequest(request_frame(self.interaction))


def blocked_requests(conn: Connection) -> list[Blocked]:
    """Oldest first."""
    rows: list[Row]
    if conn.supports("workspace_session_live_state"):  # spares reading every saved session
        live = sessions.live_state(conn)["sessions"]
        waiting = [
            row for row in live if row.get("isWaitingForPermission") or row.get("isWaitingForUserQuestion")
        ]
        rows = [status for row in waiting if (status := live_status(conn, row["sessionId"]))]
    else:
        rows = list(sessions.list_all(conn))
    found = [Blocked(row, interaction) for row in rows for interaction in row.get("pendingInteractions", [])]
    return sorted(found, key=lambda blocked: blocked.interaction.get("createdAt", ""))


def find_request(conn: Connection, prefix: str) -> Blocked:
    """The open request with this id, or the only one whose id starts so."""
    if not (prefix := prefix.strip().lower()):
        raise InputError("the request's id is empty")
    found = [blocked for blocked in blocked_requests(conn) if blocked.request.id.startswith(prefix)]
    if len(found) > 1:
        shown = "".join(f"\n  {blocked.request.id}  {blocked.request.title[:60]}" for blocked in found)
        raise InputError(
            f"{prefix!r} could mean {len(found)} requests", hint=f"Give one of their ids:{shown}"
        )
    if not found:
        raise NotFound(
            f"no open request has the id {prefix!r}; another client may have answered it already",
            hint="`qwenctl permission list` shows the open ones.",
            code="request_not_found",
        )
    return found[0]


def cast_vote(conn: Connection, blocked: Blocked, vote: Vote) -> None:
    try:
        permissions.vote(
            conn,
            blocked.session["sessionId"],
            blocked.request.id,
            option_id=vote.option_id,
            answers=vote.answers,
        )
    except NotFound:
        raise Failed(
            "another client answered this request first; your vote did not count", code="vote_lost"
        ) from None
