"""One client's attachment to one session."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, Self

from qwenctl.client import events, permissions, prompts, sessions
from qwenctl.client.connection import Connection
from qwenctl.client.replies import Json
from qwenctl.errors import InputError, NotFound

# Whoever stops waiting for a session to open leaves it live, and a cold or busy agent can take this long.
OPENING_SECONDS = 20.0


def _patient(conn: Connection) -> Connection:
    return conn.with_timeout(conn.timeout and max(conn.timeout, OPENING_SECONDS))


def valid_event_id(value: object) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or not 0 <= value < 1 << 53:
        raise InputError(f"an event id is a whole number from 0 up, not {value!r}")
    return value


class SessionHandle:
    """Calls on a session with the client id that the daemon granted. Leaving a `with` block detaches.

    `last_event_id` and `epoch` say where `events` starts, and follow what it yields.
    """

    def __init__(
        self,
        conn: Connection,
        grant: Mapping[str, Any],
        *,
        last_event_id: int | None = None,
        epoch: str | None = None,
    ) -> None:
        self.grant = grant
        self.id: str = grant["sessionId"]
        self.conn = conn.with_client(grant.get("clientId")).with_workspace(
            grant.get("workspaceCwd", conn.workspace)
        )
        if last_event_id is None:
            last_event_id, epoch = grant.get("lastEventId", 0), grant.get("eventEpoch")
        self.last_event_id = valid_event_id(last_event_id)
        self.epoch = epoch
        self._attachments = int("clientId" in grant)

    @classmethod
    def create(cls, conn: Connection, *, shared: bool = False, **options: Any) -> Self:
        """A new private session, or the workspace's `shared` one. Takes `sessions.create`'s options."""
        return cls(conn, sessions.create(_patient(conn), scope="single" if shared else "thread", **options))

    @classmethod
    def resume(
        cls,
        conn: Connection,
        session_id: str,
        *,
        with_history: bool = False,
        last_event_id: int | None = None,
        epoch: str | None = None,
        **options: Any,
    ) -> Self:
        """Attach to a live or saved session, optionally at a saved cursor."""
        if last_event_id is not None:
            valid_event_id(last_event_id)  # before there is an attachment to leak
        attach = sessions.load if with_history else sessions.resume
        return cls(
            conn, attach(_patient(conn), session_id, **options), last_event_id=last_event_id, epoch=epoch
        )

    @classmethod
    def load(cls, conn: Connection, session_id: str, **options: Any) -> Self:
        """Like `resume`, with the session's history in `grant`."""
        return cls.resume(conn, session_id, with_history=True, **options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.detach()

    def prompt(self, blocks: list[Json]) -> Mapping[str, Any]:
        """Queue a prompt, and move the cursor to just before it."""
        ticket = prompts.send(self.conn, self.id, prompt=blocks)
        self.last_event_id, self.epoch = ticket["lastEventId"], ticket.get("eventEpoch")
        return ticket

    def events(self) -> Iterator[Json]:
        """The frames of one connection. `flows.follow` is the stream that survives faults."""
        with events.subscribe(
            self.conn, self.id, last_event_id=self.last_event_id, epoch=self.epoch
        ) as stream:
            self.epoch = stream.epoch
            for frame in stream:
                self.last_event_id = frame.get("id", self.last_event_id)
                yield frame

    def snapshot(self) -> Mapping[str, Any]:
        """The reply to a load: the history so far."""
        # A load is one more attachment under our id, even if its reply is lost. `detach` gives it up.
        self._attachments += bool(self._attachments)
        grant = sessions.load(self.conn, self.id)
        if grant["clientId"] != self.conn.client_id:
            SessionHandle(self.conn, grant).detach()
        return grant

    def cancel(self, prompt_id: str | None = None) -> None:
        """Withdraw that prompt, or with none stop whoever's turn is running."""
        if prompt_id:
            prompts.withdraw(self.conn, self.id, prompt_id)
        else:
            prompts.cancel(self.conn, self.id)

    def vote(self, request_id: str, option_id: str | None, answers: dict[str, str] | None = None) -> bool:
        """Answer a permission request. False if it was no longer open."""
        try:
            permissions.vote(self.conn, self.id, request_id, option_id=option_id, answers=answers)
        except NotFound:
            return False
        return True

    def set_model(self, model: str, *, save_default: bool = False) -> Json:
        if not save_default:
            require_session_only_models(self.conn)
        return sessions.set_model(self.conn, self.id, model=model, save_default=save_default)

    def heartbeat(self) -> Json:
        return sessions.heartbeat(self.conn, self.id)

    def rename(self, title: str) -> Json:
        return sessions.update_metadata(self.conn, self.id, display_name=title)

    def close(self) -> None:
        """End the session for every client. It stays on disk."""
        sessions.close(self.conn, self.id)
        self._attachments = 0

    def detach(self) -> None:
        """Give up this attachment. The last one to go closes an idle session."""
        with suppress(NotFound):
            while self._attachments:
                sessions.detach(self.conn, self.id)
                self._attachments -= 1
        self._attachments = 0


def require_session_only_models(conn: Connection) -> None:
    conn.require_recent(
        "switch one session's model without changing your saved default",
        "Add --save-default to accept that, or upgrade the daemon.",
    )
