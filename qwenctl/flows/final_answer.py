"""The answer as the daemon recorded it. The stream also carries the text of attempts that it threw away."""

from contextlib import suppress
from typing import NamedTuple

from qwenctl.client import prompts
from qwenctl.client.session_handle import SessionHandle
from qwenctl.errors import DaemonError, NotFound, TimedOut
from qwenctl.flows.frames import part, text_of, update_of
from qwenctl.flows.history import saved_turn
from qwenctl.flows.polling import poll
from qwenctl.flows.turn_record import TurnRecord
from qwenctl.transcript.sanitize import repair_surrogates

# At the model's length limit the daemon asks for this many more pieces, then ends the turn as usual.
_CONTINUATIONS = 3
_SAVE_TIMEOUT = 3.0


class FinalAnswer(NamedTuple):
    text: str
    is_cut_short: bool = False


def final_answer(session: SessionHandle, record: TurnRecord) -> FinalAnswer:
    streamed = record.answer
    if not (streamed and record.is_from_model) or record.has_follow_up:
        return FinalAnswer(streamed)
    status = {}
    if record.prompt_id and session.conn.supports("session_turn_status"):
        with suppress(NotFound):
            status = prompts.turn(session.conn, session.id, record.prompt_id)
    recorded = repair_surrogates(status.get("resultText") or "")
    is_whole = bool(recorded) and not status.get("resultTruncated")
    if is_whole and recorded.strip() == streamed.strip():
        return FinalAnswer(streamed)
    replies = _saved_replies(session, record)
    # The cut may have split an emoji.
    text = recorded if is_whole else _kept_part(streamed, replies, recorded[:-1].strip())
    was_restarted = text != streamed  # the first reply is then asked for again, with a higher limit
    return FinalAnswer(text, len(replies) > _CONTINUATIONS + was_restarted)


def _saved_replies(session: SessionHandle, record: TurnRecord) -> list[str]:
    """The text of each model call after the last tool call; empty if the disk does not have it."""

    def read() -> list[str] | None:
        replies: list[str] = []
        for frame in saved_turn(session.conn, session.id, record.prompt_id, record.started_at):
            update = update_of(frame)
            if update.get("sessionUpdate") in ("tool_call", "plan"):
                replies.clear()
            elif update.get("sessionUpdate") == "agent_message_chunk" and not part(update, "_meta").get(
                "source"
            ):
                replies.append(repair_surrogates(text_of(update)))
        replies = [reply for reply in replies if reply.strip()]
        return replies if replies and record.answer.rstrip().endswith(replies[-1].strip()) else None

    try:
        # Older daemons save a moment after the turn ends.
        return poll(read, what="the answer to be saved", timeout=_SAVE_TIMEOUT)
    except (TimedOut, DaemonError):
        return []


def _kept_part(streamed: str, replies: list[str], beginning: str) -> str:
    """The end of `streamed` from the reply with which the daemon's record begins."""
    kept = [reply.strip() for reply in replies]
    if beginning:
        starts = [at for at in range(len(kept)) if "".join(replies[at:]).lstrip().startswith(beginning)]
        kept = kept[starts[-1] :] if starts else [beginning]
    start = len(streamed)
    for reply in reversed(kept):
        start = streamed.rfind(reply, 0, start)
        if start < 0:
            return streamed
    return streamed[start:] if kept and streamed[:start].strip() else streamed
