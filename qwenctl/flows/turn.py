"""The turn runner: send a prompt or join one, see it to its end, and raise unless the work happened."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain
from typing import TypeVar

from qwenctl.client import prompts, sessions
from qwenctl.client.replies import is_lost_in_transit
from qwenctl.client.session_handle import SessionHandle
from qwenctl.errors import ConnectionLost, Failed, NotFound, QwenctlError, TimedOut
from qwenctl.flows import background, turn_outcome
from qwenctl.flows.content import Block
from qwenctl.flows.final_answer import final_answer
from qwenctl.flows.follow import Follower, SessionLost
from qwenctl.flows.frames import GAP, SESSION_ENDS, Frame, prompt_id_of
from qwenctl.flows.history import Snapshot, epoch_of, saved_turn
from qwenctl.flows.outage import patiently
from qwenctl.flows.permission_request import PermissionRequest
from qwenctl.flows.policy import Policy
from qwenctl.flows.polling import poll
from qwenctl.flows.position import Position
from qwenctl.flows.sessions import parting
from qwenctl.flows.stop import OutOfTime, Stop, signals_held
from qwenctl.flows.turn_record import Listener, TurnRecord

T = TypeVar("T")

_SEARCH_SECONDS = 5.0


class Turn:
    """`record` holds what has happened so far, whatever is raised."""

    def __init__(self, session: SessionHandle, policy: Policy, stop: Stop, listener: Listener) -> None:
        self.record = TurnRecord(listener=listener)
        self._session, self._policy, self._stop, self._listener = session, policy, stop, listener
        self._recorded_answer: str | None = None
        self._has_gap = False
        self._heard = ""
        self._has_repeated = False
        self._may_be_running = False

    @property
    def answer(self) -> str:
        return self.record.answer if self._recorded_answer is None else self._recorded_answer

    @property
    def streamed_a_discarded_attempt(self) -> bool:
        return self._has_repeated or self.answer != self.record.answer

    def run(self, blocks: list[Block], *, follow: bool = True) -> None:
        """Send a prompt. If this raises, the prompt is withdrawn."""
        session = self._session
        with (
            parting(session, self._withdraw, "withdraw the prompt"),
            self._stop.calling(self._withdraw_quietly),
        ):
            self._stop.check()
            self._send(blocks)
            if follow:
                position = Position.at(session.last_event_id, epoch_of(session.grant))
                self._follow(Follower(session, position, self._stop))
            self._may_be_running = False

    def join(self, prompt_id: str | None = None) -> None:
        """Follow a prompt that was sent earlier, by default the latest. The session must have been loaded."""
        session = self._session
        snapshot = Snapshot(session.grant)
        chosen = turn_outcome.choose_turn(session, snapshot, prompt_id)
        self.record = TurnRecord(chosen.prompt_id, self._listener)
        follower = Follower(session, Position(time=chosen.not_before), self._stop)

        def history() -> Iterator[Frame]:
            yield from follower.catch_up(snapshot)
            if not (chosen.is_pending or self.record.end):  # no frame will end it
                follower.finish()

        self._follow(follower, history())

    def _send(self, blocks: list[Block]) -> None:
        self._may_be_running = True
        try:
            with signals_held():
                self.record = TurnRecord(self._session.prompt(blocks)["promptId"], self._listener)
        except QwenctlError as error:
            if not (is_lost_in_transit(error) or isinstance(error, TimedOut)):
                self._may_be_running = False
                raise
            # Sending it again could run it twice.
            self._session.conn.notify(f"no reply to the prompt ({error.message}); looking for it")
            self.record = TurnRecord(self._find_own_prompt(error), self._listener)

    def _find_own_prompt(self, cause: QwenctlError) -> str:
        session = self._session

        def look() -> str | None:
            snapshot = Snapshot(session.snapshot())
            ours = (
                prompt_id_of(frame)
                for frame in snapshot.finished + snapshot.running
                if frame.get("originatorClientId") == session.conn.client_id
                and frame.get("id", 0) > session.last_event_id
            )
            return next(filter(None, ours), None)

        try:
            return poll(
                lambda: self._patiently(look), what="it", timeout=_SEARCH_SECONDS, sleep=self._stop.sleep
            )
        except OutOfTime:
            raise
        except QwenctlError:
            raise ConnectionLost(
                f"it is unknown whether the prompt ran: {cause.message}",
                hint=f"It was not sent twice. Look with: qwenctl transcript {session.id}",
                code="outcome_unknown",
            ) from cause

    def _follow(self, follower: Follower, history: Iterable[Frame] = ()) -> None:
        try:
            with closing(iter(follower)) as live:
                last = self._read(chain(history, live), follower)
        except (ConnectionLost, SessionLost) as error:
            error.hint = f"If the turn went on, `qwenctl wait {self._session.id}` gets its answer."
            raise
        self._session.last_event_id = follower.position.event_id
        if self._has_gap:
            self._patiently(self._rebuild_from_disk)
        record = self.record
        if record.end is None and last.get("type") not in SESSION_ENDS:
            record.end = self._patiently(lambda: turn_outcome.recorded_end(self._session, record.prompt_id))
        turn_outcome.require_finished(record, last)
        answer = self._patiently(lambda: final_answer(self._session, record))
        self._recorded_answer = answer.text
        turn_outcome.require_nothing_refused(record)
        turn_outcome.require_an_answer(record)
        if answer.is_cut_short:
            hint = "The daemon stopped asking for more. Ask for less at a time, or raise the model's limit."
            raise Failed(
                "the answer kept hitting the model's length limit", hint=hint, code="answer_cut_short"
            )

    def _read(self, frames: Iterable[Frame], follower: Follower) -> Frame:
        """Handle frames until the turn is over. Returns the last one."""
        record, awaits_agents = self.record, False
        frame: Frame = {}
        for frame in frames:
            if frame.get("type") == GAP:
                record.listener.frame(frame)
                self._on_gap(follower)
            elif not record.add(frame):
                continue
            if frame.get("type") == "permission_request":
                self._answer(PermissionRequest(frame))
            elif frame is record.end:
                if not (record.background_agents and turn_outcome.ended_normally(frame)):
                    break
                if not awaits_agents:
                    awaits_agents = True
                    follower.finish_when(background.watch(self._session, record.background_agents))
        return frame

    def _on_gap(self, follower: Follower) -> None:
        """Our frames, the last one too, may be among the missing. The disk has them once the turn is over."""
        if not self._has_gap:
            self._has_gap = True
            self._heard = "".join(self.record.texts)
            self.record.listener = Listener()
            follower.finish_when(lambda: self.record.prompt_id not in turn_outcome.pending_ids(self._session))

    def _rebuild_from_disk(self) -> None:
        session, partial = self._session, self.record
        frames = saved_turn(session.conn, session.id, partial.prompt_id, partial.started_at)
        if not frames:
            raise Failed("part of the turn is no longer in the daemon's history", code="incomplete")
        self.record = TurnRecord(partial.prompt_id)
        for frame in frames:
            self.record.add({**frame, "promptId": partial.prompt_id})
        self.record.end = partial.end
        whole = "".join(self.record.texts)
        rest, self._has_repeated = whole.removeprefix(self._heard), not whole.startswith(self._heard)
        update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": rest}}
        self._listener.text(rest)
        self._listener.frame(
            {"v": 1, "type": "session_update", "promptId": partial.prompt_id, "data": {"update": update}}
        )

    def _answer(self, request: PermissionRequest) -> None:
        session = self._session

        def is_open() -> bool:
            self._stop.check()
            status = self._patiently(lambda: sessions.status(session.conn, session.id))
            return any(
                waiting["requestId"] == request.id for waiting in status.get("pendingInteractions", [])
            )

        with suppress(NotFound):  # the session is gone, as the stream will say
            if vote := self._policy.decide(request, session.conn, is_open):
                self._patiently(lambda: session.vote(request.id, *vote))
            elif is_open():
                session.conn.notify(
                    f"Waiting for an answer to: {request.masked_title} (qwenctl permission list)"
                )

    def _withdraw(self) -> None:
        """Stop what this turn set going, and nothing else."""
        session, record = self._session, self.record
        if not self._may_be_running:
            return
        if record.prompt_id is None:
            for waiting in prompts.pending(session.conn, session.id)["pendingPrompts"]:
                if waiting.get("originatorClientId") == session.conn.client_id:
                    session.cancel(waiting["promptId"])
        elif record.end is None:
            session.cancel(record.prompt_id)
        if record.background_agents:
            background.cancel(session, record.background_agents)

    def _withdraw_quietly(self) -> None:
        """At the deadline itself, in case this thread is stuck writing to a reader that has stopped."""
        if self.record.prompt_id:
            with suppress(QwenctlError):
                self._session.cancel(self.record.prompt_id)

    def _patiently(self, call: Callable[[], T]) -> T:
        return patiently(call, self._session.conn, self._stop)
