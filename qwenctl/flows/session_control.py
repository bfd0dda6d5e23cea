"""Starting, renaming and steering sessions, and ending their turns."""

from qwenctl.client import prompts, sessions
from qwenctl.client.connection import DEFAULT_TIMEOUT, Connection
from qwenctl.client.replies import Json
from qwenctl.client.session_handle import SessionHandle
from qwenctl.errors import Failed, NotFound
from qwenctl.flows.lookup import pick
from qwenctl.flows.polling import poll
from qwenctl.flows.sessions import Row, holding, live_status
from qwenctl.flows.stop import signals_held


def is_live(row: Row) -> bool:
    return "pendingInteractions" in row


def state_of(row: Row) -> str:
    if not is_live(row):
        return "archived" if row.get("isArchived") else "saved"
    if row["pendingInteractions"]:
        return "blocked"
    return "running" if row["hasActivePrompt"] else "idle"


def require_live(row: Row, consequence: str) -> None:
    if not is_live(row):
        raise Failed(
            f"session {row['sessionId']} is not live, so {consequence}",
            hint="`qwenctl session resume` keeps it live until you close it.",
            code="session_not_live",
        )


def require_idle(row: Row) -> None:
    if row.get("hasActivePrompt"):
        raise Failed(
            f"session {row['sessionId']} is in the middle of a turn",
            hint="Let it end with `qwenctl wait`, or stop it with `qwenctl session cancel`.",
            code="session_busy",
        )


def create(conn: Connection, title: str | None) -> Json:
    """An empty session on disk that holds no live slot. The daemon saves one only once it has a title."""
    with holding(lambda: SessionHandle.create(conn)) as handle:
        renamed = handle.rename(title or f"Session {handle.id[:8]}")
        return {**renamed, "workspaceCwd": handle.conn.workspace}


def rename(conn: Connection, row: Row, title: str) -> Json:
    if conn.supports("workspace_session_metadata") and not is_live(row):
        return sessions.update_saved_metadata(conn, row["sessionId"], display_name=title)
    with holding(lambda: SessionHandle.resume(conn, row["sessionId"])) as handle:
        return handle.rename(title)


def keep_live(conn: Connection, session_id: str, *, with_history: bool) -> Json:
    """Restore a saved session and stay attached. A session that was live gains no further attachment."""
    with signals_held():
        handle = SessionHandle.resume(conn, session_id, with_history=with_history)
        grant = dict(handle.grant)
        if grant["attached"]:
            handle.detach()
            del grant["clientId"]
    return grant


def queue(conn: Connection, session_id: str) -> list[Json]:
    """The running prompt and those behind it."""
    try:
        return list(prompts.pending(conn, session_id)["pendingPrompts"])
    except NotFound:  # not live
        return []


def cancel(conn: Connection, session_id: str, *, everything: bool, prompt_id: str | None) -> Json:
    """Stop the running turn, `everything` that is pending, or one prompt, and wait until that is done."""
    pending = queue(conn, session_id)
    if prompt_id is not None:
        listed_by = f"session queue {session_id}"
        chosen = [pick("prompt", prompt_id, pending, ("promptId",), by_prefix=True, listed_by=listed_by)]
    else:
        chosen = [entry for entry in pending if everything or entry["state"] == "running"]
    # From the back, so that no queued prompt starts when the one before it goes.
    withdrawn = [
        entry["promptId"]
        for entry in reversed(chosen)
        if prompts.withdraw(conn, session_id, entry["promptId"])["removed"]
    ]
    # A turn that the daemon started itself, for a goal or a background agent, is in no queue.
    is_unlisted = not pending and _is_running(conn, session_id)
    if is_unlisted:
        prompts.cancel(conn, session_id)
    if cancelled := bool(withdrawn) or is_unlisted:
        poll(
            lambda: True if queue(conn, session_id) or not _is_running(conn, session_id) else None,
            what="the turn to stop",
            timeout=conn.timeout_or(DEFAULT_TIMEOUT),
        )
    return {
        "sessionId": session_id,
        "cancelled": cancelled,
        "promptIds": withdrawn[::-1],
        "stillPending": len(pending) - len(chosen),
    }


def _is_running(conn: Connection, session_id: str) -> bool:
    return bool((live_status(conn, session_id) or {}).get("hasActivePrompt"))


def steer(conn: Connection, row: Row, message: str) -> Json:
    session_id = row["sessionId"]
    if not row.get("hasActivePrompt"):
        hint = f"Start one with `qwenctl prompt -s {session_id}`."
        raise Failed("no turn is running in this session", hint=hint, code="session_idle")
    reply = {"sessionId": session_id, **prompts.steer(conn, session_id, message=message)}
    if not reply["accepted"]:
        raise Failed(
            "the daemon did not take the message: the turn has ended, or too many messages are waiting",
            code="steer_rejected",
            partial=reply,
        )
    return reply
