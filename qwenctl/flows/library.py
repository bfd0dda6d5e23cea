"""Connecting, prompting and following, for Python programs."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

from qwenctl.client.address import TOKEN_VARIABLES, default_url
from qwenctl.client.connection import Connection
from qwenctl.client.session_handle import SessionHandle
from qwenctl.errors import InputError, QwenctlError
from qwenctl.flows import workspaces
from qwenctl.flows.content import Block, file_attachments, prompt_blocks
from qwenctl.flows.gate import Gate
from qwenctl.flows.job import Job
from qwenctl.flows.policy import Approve, Asker, Policy
from qwenctl.flows.project_files import guard_settings
from qwenctl.flows.session_setup import SessionSetup
from qwenctl.flows.sessions import holding
from qwenctl.flows.stop import Stop
from qwenctl.flows.turn_record import Listener
from qwenctl.flows.watch import SessionWatch, Until
from qwenctl.transcript.characters import WholeCharacters

if TYPE_CHECKING:
    from qwenctl.transcript.types import UiEvent

Files = Iterable[str | os.PathLike[str]]
OnEvent = Callable[["UiEvent"], object]


def connect(
    url: str | None = None, *, token: str | None = None, workspace: str | None = None, **options: Any
) -> Connection:
    """A daemon that answers, in the named workspace or else that of the current directory.

    What is not given comes from the command line's environment variables. `options` go to `Connection`.
    """
    token = token or next(filter(None, map(os.environ.get, TOKEN_VARIABLES)), None)
    url = url or os.environ.get("QWEN_DAEMON_URL") or default_url()
    conn = Connection(url, token=token, **{"guard": guard_settings, **options})
    return workspaces.enter(conn, workspace or os.environ.get("QWEN_WORKSPACE_CWD"))


@contextmanager
def open_session(
    conn: Connection,
    session: str | None = None,
    *,
    title: str | None = None,
    mode: str | None = None,
    model: str | None = None,
    approve: Approve | None = None,
    allow: Iterable[str] = (),
    ask: Asker | None = None,
) -> Iterator["Session"]:
    """A private session, or the one that `session` names, released when the block ends.

    The options are those of `qwenctl prompt`. `ask` decides the requests that `allow` does not.
    """
    if session and title:
        raise InputError("a session is named by `session` or by `title`, not both")
    allow = [allow] if isinstance(allow, str) else list(allow)
    policy = Policy(approve or ("ask" if ask else "none"), allow, ask=ask)
    setup = SessionSetup(session, title, mode=mode, has_policy=bool(approve or allow or ask), model=model)
    with setup.open(conn) as handle:
        yield Session(handle, policy)


class _Forwarding(Listener):
    def __init__(self, session_id: str, on_event: OnEvent) -> None:
        self._session_id, self._on_event, self._characters = session_id, on_event, WholeCharacters()

    def frame(self, frame: dict[str, Any]) -> None:
        for event in self._characters.events(frame, self._session_id):
            self._on_event(event)


class Session:
    """An open session. `handle` has its single calls, such as `rename` and `cancel`."""

    def __init__(self, handle: SessionHandle, policy: Policy) -> None:
        self.handle, self.id, self._policy = handle, handle.id, policy

    def prompt(
        self,
        text: str,
        *,
        files: Files = (),
        schema: Any = None,
        timeout: float | None = None,
        on_event: OnEvent | None = None,
    ) -> dict[str, Any]:
        """The result object of `prompt --json`. Raises unless the work happened, with that as `partial`."""
        gate = None if schema is None else Gate(schema)
        blocks = _blocks(text, files, gate)
        with self._job(gate, timeout, on_event) as job:
            job.prompt(self.handle, blocks)
        return job.report()

    def send(self, text: str, *, files: Files = ()) -> str:
        """Queue a prompt and return its id. Its requests stay open until `wait` or another client answers."""
        with self._job(None, None, None) as job:
            job.prompt(self.handle, _blocks(text, files, None), follow=False)
        return str(job.report()["promptId"])

    def wait(
        self, prompt_id: str | None = None, *, timeout: float | None = None, on_event: OnEvent | None = None
    ) -> dict[str, Any]:
        """Like `prompt`, for one that was sent earlier; by default the latest."""
        with (
            self._job(None, timeout, on_event) as job,
            holding(lambda: SessionHandle.load(self.handle.conn.with_client(None), self.id)) as loaded,
        ):
            job.wait(loaded, prompt_id)
        return job.report()

    def events(self, *, until: Until = "idle", live: bool = False) -> Generator["UiEvent", None, None]:
        """The history, unless `live`, and then what follows, through dropped streams and restarts."""
        watch = SessionWatch(self.handle.conn.with_client(None), self.id, live=live, until=until)
        characters = WholeCharacters()
        with closing(iter(watch)) as frames:
            for frame in frames:
                yield from characters.events(frame, self.id)

    @contextmanager
    def _job(self, gate: Gate | None, timeout: float | None, on_event: OnEvent | None) -> Iterator[Job]:
        with Stop(timeout) as stop:
            job = Job(self._policy, gate, stop, _Forwarding(self.id, on_event) if on_event else Listener())
            try:
                yield job
            except QwenctlError as error:
                error.partial = job.report(error)
                raise


def _blocks(text: str, files: Files, gate: Gate | None) -> list[Block]:
    attachments = file_attachments(os.fspath(path) for path in ([files] if isinstance(files, str) else files))
    return prompt_blocks(text, attachments + ([gate.instruction_block] if gate else []))
