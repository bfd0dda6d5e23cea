"""Which turn is meant, and how it ended. `end_turn` alone is not success."""

from contextlib import suppress
from typing import NamedTuple

from qwenctl.client import prompts
from qwenctl.client.credentials import explain_missing_credentials
from qwenctl.client.session_handle import SessionHandle
from qwenctl.errors import ConnectionLost, Failed, NotFound, Refused
from qwenctl.flows.frames import SESSION_ENDS, Frame, part, prompt_id_of, starts_turn, time_of
from qwenctl.flows.history import Snapshot, finished_turns, saved_frames
from qwenctl.flows.turn_record import UNANSWERED, UNAPPROVED, TurnRecord

CANCELLED = "cancelled"
_REFUSAL_HINT = "To allow it, use --allow TOOL[:GLOB], --approve or --mode, or say yes on a terminal."
_RULE_HINT = "`qwenctl permission rules` shows the saved rules, and --remove takes one out."
_PERSON_HINT = (
    "Only a person can answer that: on a terminal, or with --approve wait and `qwenctl permission`."
)
_NEEDS_A_PERSON = {
    UNANSWERED: "the agent asked a question and got no answer",
    UNAPPROVED: "the plan was not approved",
}


class ChosenTurn(NamedTuple):
    prompt_id: str | None
    is_pending: bool = False
    not_before: float = 0  # tells the turn from earlier ones where the daemon saved no ids


def pending_ids(session: SessionHandle) -> list[str]:
    return [waiting["promptId"] for waiting in prompts.pending(session.conn, session.id)["pendingPrompts"]]


def choose_turn(session: SessionHandle, snapshot: Snapshot, prompt_id: str | None) -> ChosenTurn:
    """That prompt's turn, or else that of the prompt sent last."""
    pending = pending_ids(session)
    if pending and prompt_id in (None, *pending):
        return ChosenTurn(prompt_id or pending[-1], is_pending=True)
    sent: dict[str | None, float] = {}
    for frame in (*finished_turns(session.conn, session.id, snapshot), *snapshot.running):
        if starts_turn(frame) or frame.get("type") == "pending_prompt_added":
            sent_id = prompt_id_of(frame)
            if sent_id is None:
                sent.pop(None, None)
            sent.setdefault(sent_id, time_of(frame))
        elif frame.get("type") == "mid_turn_message_injected":  # queued like a prompt, but part of a turn
            for message_id in part(frame, "data").get("messageIds", []):
                sent.pop(message_id, None)
        elif frame.get("type") == "session_rewound":
            kept = set(map(prompt_id_of, saved_frames(session.conn, session.id)))
            sent = {sent_id: time for sent_id, time in sent.items() if sent_id in kept}
    latest = max(sent.values(), default=0)
    # A prompt that was dropped from the queue left only its end behind.
    for end in session.grant.get("promptTerminals", []):
        if end.get("terminal") != "completed" and (end["promptId"] == prompt_id or end.get("at", 0) > latest):
            sent.setdefault(end["promptId"], end.get("at", 0))
    if not sent or (prompt_id and prompt_id not in sent):
        missing = f"prompt {prompt_id}" if prompt_id else "prompt yet"
        raise NotFound(f"session {session.id} has no {missing}", code="prompt_not_found")
    chosen = prompt_id or list(sent)[-1]
    return ChosenTurn(chosen, not_before=0 if chosen else sent[None] - 1)


def is_latest(session: SessionHandle, prompt_id: str | None) -> bool:
    return choose_turn(session, Snapshot(session.snapshot()), None).prompt_id == prompt_id


def recorded_end(session: SessionHandle, prompt_id: str | None) -> Frame | None:
    """The frame that ended a turn, rebuilt from the daemon's records. None if it kept none."""
    status = {}
    if prompt_id and session.conn.supports("session_turn_status"):
        with suppress(NotFound):
            status = prompts.turn(session.conn, session.id, prompt_id)
    for end in session.grant.get("promptTerminals", []):
        if end["promptId"] == prompt_id and not status:
            status = {**end, "state": end.get("terminal"), "error": {"code": end.get("code")}}
    if status.get("state") == "completed":
        return {"type": "turn_complete", "data": {"stopReason": status.get("stopReason")}}
    if status.get("state") == CANCELLED:
        return {"type": "turn_complete", "data": {"stopReason": CANCELLED}}
    return {"type": "turn_error", "data": part(status, "error")} if status.get("state") == "error" else None


def stop_reason(end: Frame | None) -> str | None:
    reason: str | None = part(end, "data").get("stopReason")
    return reason


def ended_normally(end: Frame | None) -> bool:
    return stop_reason(end) == "end_turn"


def require_finished(record: TurnRecord, last_frame: Frame) -> None:
    """Raise unless the model, or a refusal, ended the turn."""
    is_session_over = last_frame.get("type") in SESSION_ENDS
    end = last_frame if is_session_over else record.end
    data = part(end, "data")
    code = data.get("errorKind") or data.get("code") or data.get("reason")
    if end is None:
        hint = "The daemon stopped during the turn, or is too old to save how a turn ends."
        raise Failed("it is unknown whether the turn finished", hint=hint, code="outcome_unknown")
    if code == "daemon_shutdown":
        raise ConnectionLost("the daemon shut down during the turn", code=code)
    if is_session_over:
        raise Failed(f"the session ended during the turn ({code})", code="session_lost")
    if end["type"] == "turn_error":
        is_named = isinstance(code, str) and not code.lstrip("-").isdigit()  # a number says nothing
        message = data.get("message") or code or "no reason was given"
        error = Failed(f"the turn failed: {message}", code=code if is_named else "turn_failed", body=data)
        raise explain_missing_credentials(error)
    if stop_reason(end) == CANCELLED:
        raise Failed("the turn was cancelled", code=CANCELLED)
    if not ended_normally(end):
        raise Failed(f"the answer was cut short ({stop_reason(end)})", code="answer_cut_short")


def require_an_answer(record: TurnRecord) -> None:
    """Raise for a turn that the daemon calls finished although the model never got to answer."""
    if record.follow_up_error:
        error = Failed(f"the turn failed: {record.follow_up_error}", code="turn_failed")
        raise explain_missing_credentials(error)
    if record.background_agents - record.reported_agents or (record.has_follow_up and not record.answer):
        raise Failed("the model never answered a background agent's report", code="outcome_unknown")
    if record.usage and not (record.texts or record.tools):
        raise Failed("the model gave no answer", code="empty_answer")


def require_nothing_refused(record: TurnRecord) -> None:
    if refused := record.refused:
        first = refused[0]
        more = f" (and {len(refused) - 1} more)" if len(refused) > 1 else ""
        if first["reason"] in _NEEDS_A_PERSON:
            raise Refused(_NEEDS_A_PERSON[first["reason"]] + more, hint=_PERSON_HINT)
        hint = _RULE_HINT if "permission rule" in first["reason"] else _REFUSAL_HINT
        what = first.get("title") or first.get("toolName")
        raise Refused(f"{first['reason'].rstrip('.')}: {what}{more}", hint=hint)
