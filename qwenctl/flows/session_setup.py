"""The session that a prompt runs in: new, continued or shared, in the mode and with the model asked for."""

import threading
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from qwenctl.client import runtime, sessions
from qwenctl.client.connection import Connection
from qwenctl.client.replies import is_lost_in_transit
from qwenctl.client.session_handle import SessionHandle, require_session_only_models
from qwenctl.errors import InputError, QwenctlError, TimedOut
from qwenctl.flows.project_files import require_readable
from qwenctl.flows.sessions import holding, locate, parting, titled, valid_title
from qwenctl.flows.turn_outcome import pending_ids

# The mode in which the daemon asks before every change, so that a policy decides.
ASKING_MODE = "default"
_MODES = ("plan", ASKING_MODE, "auto-edit", "auto")  # from the strictest; any other allows more


@dataclass(frozen=True)
class SessionSetup:
    """With none of `session`, `title` and `shared`, the session is new and private."""

    session: str | None = None  # an id, prefix, title or `last` to continue
    title: str | None = None  # continued, or else started
    shared: bool = False
    mode: str | None = None
    has_policy: bool = False
    model: str | None = None
    save_default: bool = False

    @contextmanager
    def open(self, conn: Connection, *, restore_mode: bool = True) -> Iterator[SessionHandle]:
        if self.model and not self.save_default:
            require_session_only_models(conn)
        title = self.title and valid_title(self.title)
        if self.session is not None:
            conn, row = locate(conn, self.session)
        else:
            row = (title and titled(conn, title)) or {}
        if row:
            require_readable(conn)  # the guard lets us join a live session, and would stop us after the turn
        # Opening in the asking mode saves requests. Any other mode is only borrowed, as others may join.
        opens_asking = self.has_policy and not (self.mode or row or self.shared)

        def attach() -> SessionHandle:
            if row:
                return SessionHandle.resume(conn, row["sessionId"])
            if self.shared:
                return SessionHandle.create(conn, shared=True)
            return _create(conn, ASKING_MODE if opens_asking else None)

        with holding(attach) as session, ExitStack() as stack:
            _keep_agent_warm(session.conn)
            if (self.mode or self.has_policy) and not opens_asking:
                stack.enter_context(self._borrowed_mode(session, restore_mode))
            if self.model:
                self._switch_model(session, self.model)
            if title and not row:
                session.rename(title)
            yield session

    def _switch_model(self, session: SessionHandle, name: str) -> None:
        from qwenctl.flows.models import id_in_session, of_session

        wanted = id_in_session(session, name)
        if session.grant.get("attached") and wanted != of_session(session)["currentModelId"]:
            _refuse_during_a_turn(session, f"--model {name}")
        session.set_model(wanted, save_default=self.save_default)

    @contextmanager
    def _borrowed_mode(self, session: SessionHandle, restore: bool) -> Iterator[None]:
        """A live session's mode is its other clients' too, so it changes only on request and for our turn."""
        current, is_held = _mode_of(session), session.grant.get("attached")
        if is_held and not self.mode and _freedom(current) > _freedom(ASKING_MODE):
            raise InputError(
                f"another client holds this session in {current} mode, where tools run without asking",
                hint=f"Add --mode {ASKING_MODE} to let your policy decide, or --mode {current}.",
            )
        wanted = self.mode or (current if is_held else ASKING_MODE)
        if is_held and wanted != current:
            _refuse_during_a_turn(session, f"--mode {wanted}")

        def put_back() -> None:
            # A prompt that was queued meanwhile relies on the present mode to ask.
            if _freedom(current) < _freedom(wanted) or not pending_ids(session):
                sessions.set_approval_mode(session.conn, session.id, mode=current)

        with ExitStack() as stack:
            if wanted != current:
                if restore:
                    stack.enter_context(parting(session, put_back, f"put the session back in {current} mode"))
                sessions.set_approval_mode(session.conn, session.id, mode=wanted)
            yield


def _refuse_during_a_turn(session: SessionHandle, option: str) -> None:
    if pending_ids(session):
        raise InputError(
            f"a turn is running, and {option} would hold for that turn too",
            hint=f"Let it end first: qwenctl wait {session.id} --approve wait",
        )


def require_a_turn_that_asks(session: SessionHandle, *, allows_edits: bool) -> None:
    """For a policy that comes after the prompt: it limits nothing unless the daemon asks."""
    loosest = "auto-edit" if allows_edits else ASKING_MODE
    if not (
        pending_ids(session) or sessions.status(session.conn, session.id).get("hasRunningBackgroundTasks")
    ):
        session.conn.notify("The turn is over, so there is no request left to allow or refuse.")
    elif _freedom(mode := _mode_of(session)) > _freedom(loosest):
        raise InputError(
            f"the turn runs in {mode} mode, where tools run without asking, so your policy would not hold",
            hint="Start it with `prompt --detach --approve wait` and no --mode. This one goes on:"
            " wait for it without a policy, or stop it with `qwenctl session cancel`.",
        )


def _mode_of(session: SessionHandle) -> str:
    return str(sessions.context(session.conn, session.id)["state"]["modes"]["currentModeId"])


def _freedom(mode: str) -> int:
    return _MODES.index(mode) if mode in _MODES else len(_MODES)


def _create(conn: Connection, mode: str | None) -> SessionHandle:
    """Choosing the id lets us close a session whose reply never arrived."""
    session_id = str(uuid.uuid4()) if conn.supports("session_id_override") else None
    try:
        return SessionHandle.create(conn, session_id=session_id, approval_mode=mode)
    except QwenctlError as error:
        if session_id and (is_lost_in_transit(error) or isinstance(error, TimedOut)):
            with suppress(QwenctlError):
                sessions.close(conn.with_timeout(2), session_id)
        raise


def _keep_agent_warm(conn: Connection) -> None:
    """The daemon stops its agent with the last session, and the next prompt would wait a second for it.

    After this request it waits ten minutes first. Nothing depends on the reply.
    """

    def ask() -> None:
        with suppress(QwenctlError):
            runtime.ensure(conn.with_client(None))

    if conn.supports("workspace_runtime"):
        threading.Thread(target=ask, daemon=True).start()
