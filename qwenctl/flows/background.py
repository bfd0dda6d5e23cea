"""Agents that a turn left running. The model gives its real answer only after they report."""

from collections.abc import Callable, Collection

from qwenctl.client import sessions, tasks
from qwenctl.client.replies import Json
from qwenctl.client.session_handle import SessionHandle
from qwenctl.errors import Unsupported
from qwenctl.flows.turn_outcome import pending_ids


def _running(session: SessionHandle, call_ids: Collection[str]) -> list[Json]:
    return [
        task
        for task in tasks.list_all(session.conn, session.id)["tasks"]
        if task.get("status") == "running" and task.get("toolUseId") in call_ids
    ]


def watch(session: SessionHandle, call_ids: Collection[str]) -> Callable[[], bool]:
    """A test for whether these agents, and the turns that follow their reports, are over."""
    if "activeWorkState" not in sessions.status(session.conn, session.id):
        raise Unsupported(
            "the answer is unfinished: the model started a background agent, and this daemon cannot say when"
            " it is done",
            hint="Upgrade the daemon, or ask the model to run its agents in the foreground.",
        )
    session.conn.notify(
        "Waiting for background agents. They cannot ask, so only the session's mode allows their tools."
    )
    quiet_checks = 0

    def is_done() -> bool:
        nonlocal quiet_checks
        is_busy = bool(_running(session, call_ids))
        status = sessions.status(session.conn, session.id)
        quiet_checks = 0 if is_busy or status.get("backgroundTurn") else quiet_checks + 1
        # Other work, such as a background shell, keeps a session from ever being idle. Then a pause that
        # outlasts the step from an agent's end to its follow-up turn has to do.
        return (quiet_checks > 0 and status.get("activeWorkState") == "idle") or quiet_checks > 5

    return is_done


def cancel(session: SessionHandle, call_ids: Collection[str]) -> None:
    """Cancelling an agent wakes the model to hear of it, so prevent that where no other prompt suffers."""
    if not pending_ids(session):
        if (
            not session.grant.get("attached")
            and sessions.status(session.conn, session.id)["clientCount"] == 1
        ):
            session.close()
            return
        session.cancel()
    for task in _running(session, call_ids):
        tasks.cancel(session.conn, session.id, task["id"], kind=task["kind"])
