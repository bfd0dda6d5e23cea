"""What is said to a live session, and the turns that follow."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, cast

from qwenctl.client.connection import Connection
from qwenctl.client.generation import generated_events
from qwenctl.client.paths import path
from qwenctl.client.replies import Json

if TYPE_CHECKING:
    from qwenctl.client.types import PromptTicket


def send(
    conn: Connection,
    session_id: str,
    *,
    prompt: Sequence[Json],
    event_detail_mode: str | None = None,
    delivery: Json | None = None,
    deadline_ms: int | None = None,
    meta: Json | None = None,
) -> "PromptTicket":
    """Queue a turn and return at once. Sent twice, it runs twice: after a lost reply look in `pending`."""
    body = {
        "prompt": prompt,
        "eventDetailMode": event_detail_mode,
        "delivery": delivery,
        "deadlineMs": deadline_ms,
        "_meta": meta,
    }
    # The SDK sets no limit because it may wait for the turn; this reply is only the acceptance.
    return cast("PromptTicket", conn.call("POST", path("/session/{}/prompt", session_id), body=body))


def cancel(conn: Connection, session_id: str) -> None:
    """Stop whichever turn is running, whoever sent it. `withdraw` stops a chosen one."""
    conn.request("POST", path("/session/{}/cancel", session_id), body={})


def pending(conn: Connection, session_id: str) -> Json:
    """The running prompt and those queued behind it."""
    return conn.call("GET", path("/session/{}/pending-prompts", session_id))


def withdraw(conn: Connection, session_id: str, prompt_id: str) -> Json:
    """Drop a queued prompt or cancel a running one. `removed` is false when it has ended already."""
    return conn.call("DELETE", path("/session/{}/pending-prompts/{}", session_id, prompt_id), idempotent=True)


def turn(conn: Connection, session_id: str, prompt_id: str = "current") -> Json:
    """A turn's `state`. Its `resultText` is only the text after the last tool call. Not on 0.20.1."""
    return conn.call("GET", path("/session/{}/turns/{}", session_id, prompt_id))


def continue_turn(conn: Connection, session_id: str) -> Json:
    """Take up an interrupted turn without a new prompt. `accepted` is false when there is none."""
    return conn.call("POST", path("/session/{}/continue", session_id))


def steer(
    conn: Connection,
    session_id: str,
    *,
    message: str,
    message_id: str | None = None,
    content: Sequence[Json] | None = None,
    event_detail_mode: str | None = None,
) -> Json:
    """Add a message to the running turn, for the model's next call. Check `accepted`."""
    body = {
        "message": message,
        "messageId": message_id,
        "content": content,
        "eventDetailMode": event_detail_mode,
    }
    return conn.call("POST", path("/session/{}/mid-turn-message", session_id), body=body)


def pending_steers(conn: Connection, session_id: str) -> Json:
    """The messages of `steer` that the model has not had yet. Not on 0.20.1."""
    return conn.call("GET", path("/session/{}/mid-turn-messages", session_id))


def withdraw_steer(conn: Connection, session_id: str, message_id: str) -> Json:
    """`removed` is false once the model has had the message. Not on 0.20.1."""
    return conn.call(
        "DELETE", path("/session/{}/mid-turn-messages/{}", session_id, message_id), idempotent=True
    )


def btw(conn: Connection, session_id: str, *, question: str) -> Json:
    """Ask about the conversation without adding to it. `answer` may be null."""
    return conn.call(
        "POST", path("/session/{}/btw", session_id), body={"question": question}, usual_timeout=0
    )


def shell(conn: Connection, session_id: str, *, command: str) -> Json:
    """Run a command on the daemon's host. Needs `--enable-session-shell` and the session's client id."""
    return conn.call(
        "POST", path("/session/{}/shell", session_id), body={"command": command}, usual_timeout=0
    )


def generate(conn: Connection, session_id: str, *, prompt: str) -> Iterator[Json]:
    """Stream text from the session's model, without tools or history. The last event may be an `error`."""
    return generated_events(conn, path("/session/{}/generate", session_id), prompt)
