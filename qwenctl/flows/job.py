"""A piece of work from start to end: a session, a turn and any repairs, and one result for every outcome."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from qwenctl.client.session_handle import SessionHandle
from qwenctl.errors import CheckFailed, Failed, Refused, TimedOut, describe
from qwenctl.flows.content import Block
from qwenctl.flows.policy import Policy
from qwenctl.flows.stop import Stop
from qwenctl.flows.turn import Turn
from qwenctl.flows.turn_outcome import CANCELLED, is_latest, stop_reason
from qwenctl.flows.turn_record import USAGE_FIELDS, Listener, Tool

if TYPE_CHECKING:
    from qwenctl.flows.gate import Gate

COMPLETED = "completed"


@dataclass
class Job:
    """Its methods raise unless the work happened. The other members describe it either way."""

    policy: Policy = field(default_factory=Policy)
    gate: "Gate | None" = None
    stop: Stop = field(default_factory=Stop)
    listener: Listener = field(default_factory=Listener)

    def __post_init__(self) -> None:
        self.session_id: str | None = None
        # With a gate: the valid answer, as written and parsed.
        self.structured: tuple[str, Any] | None = None
        self._turns: list[Turn] = []
        self._started = time.monotonic()

    def prompt(self, session: SessionHandle, blocks: list[Block], *, follow: bool = True) -> None:
        self._take_turn(session, lambda turn: turn.run(blocks, follow=follow))
        if follow:
            self._pass_gate(session)

    def wait(self, session: SessionHandle, prompt_id: str | None = None) -> None:
        self._take_turn(session, lambda turn: turn.join(prompt_id))
        self.policy = Policy()  # the turn may have been held to a stricter mode than a repair is
        self._pass_gate(session)

    def _take_turn(self, session: SessionHandle, drive: Callable[[Turn], None]) -> None:
        self.session_id = session.id
        self._turns.append(Turn(session, self.policy, self.stop, self.listener))
        drive(self._turns[-1])

    def _pass_gate(self, session: SessionHandle) -> None:
        if self.gate is None:
            return
        from qwenctl.flows.gate import REPAIRS, InvalidAnswer

        while self.structured is None:
            try:
                self.structured = self.gate.extract(self.answer)
            except InvalidAnswer as problem:
                if len(self._turns) > REPAIRS:
                    message = f"the answer is still unusable after {REPAIRS} repairs: {problem}"
                    raise Failed(message, code="invalid_answer") from None
                if not is_latest(session, self._turns[-1].record.prompt_id):  # it would repair that one
                    message = f"the answer is unusable, and a later prompt rules out a repair: {problem}"
                    raise Failed(message, code="invalid_answer") from None
                session.conn.notify(f"Asking for a repair, as {problem}")
                request = [{"type": "text", "text": self.gate.repair_request(problem)}]
                self._take_turn(session, partial(Turn.run, blocks=request))
        self.gate.check(self.structured[1])

    @property
    def answer(self) -> str:
        if self.structured:
            return self.structured[0]
        return self._turns[-1].answer if self._turns else ""

    @property
    def streamed_a_discarded_attempt(self) -> bool:
        return any(turn.streamed_a_discarded_attempt for turn in self._turns)

    def report(self, error: BaseException | None = None) -> dict[str, Any]:
        """The object that `--json` prints."""
        records = [turn.record for turn in self._turns]
        usage = sum((record.usage for record in records), Counter[str]())
        status = _status(error)
        tools: list[Tool] = [tool for record in records for tool in record.tools.values()]
        report = {
            "sessionId": self.session_id,
            "promptId": records[-1].prompt_id if records else None,
            "status": status,
            "result": self.answer,
            "stopReason": stop_reason(records[-1].end) if records else None,
            "usage": {name: usage[name] for name in USAGE_FIELDS}
            | {"totalTokens": usage["inputTokens"] + usage["outputTokens"]},
            "tools": tools,
            # Cancelling a turn resolves its open request just as a refusal does.
            "refused": [] if status == CANCELLED else [tool for record in records for tool in record.refused],
            "durationMs": round((time.monotonic() - self._started) * 1000),
        }
        if self.structured:
            report["value"] = self.structured[1]
        if error:
            report["error"] = describe(error).to_json()
        return report


def _status(error: BaseException | None) -> str:
    if error is None or isinstance(error, CheckFailed):
        return COMPLETED
    if isinstance(error, KeyboardInterrupt | BrokenPipeError) or describe(error).code == CANCELLED:
        return CANCELLED
    return "refused" if isinstance(error, Refused) else "timeout" if isinstance(error, TimedOut) else "failed"
