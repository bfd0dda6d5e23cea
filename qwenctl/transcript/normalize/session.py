"""Frames about a session, its turns and its stream."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qwenctl.transcript.normalize import tools
from qwenctl.transcript.normalize.common import (
    Check,
    Handler,
    Malformed,
    copying,
    event,
    is_flag,
    is_string,
    one_of,
    require,
    satisfies,
    silent,
    unrecognized,
)
from qwenctl.transcript.normalize.updates import reported_mode, shell_output, timed_cancellation
from qwenctl.transcript.redact import mask_secrets, redact
from qwenctl.transcript.values import (
    Json,
    as_list,
    is_count,
    is_number,
    is_text,
    number,
    objects,
    pretty,
    string,
)

if TYPE_CHECKING:
    from qwenctl.transcript.types import UiEvent

_ERROR_KINDS = frozenset(
    {
        "auth_env_error",
        "blocked_egress",
        "budget_exhausted",
        "init_timeout",
        "invalid_config",
        "loop_detected",
        "mcp_budget_would_exceed",
        "mcp_server_spawn_failed",
        "missing_binary",
        "missing_file",
        "model_stream_interrupted",
        "parse_error",
        "prompt_deadline_exceeded",
        "protocol_error",
        "restore_timeout",
        "writer_idle_timeout",
    }
)

# The wordings in this module are field values of the shared vocabulary: filters match on them.
_CLOSE_TEXTS = {
    "last_client_detached": "Session closed after the last client detached",
    "idle_timeout": "Session closed after idle timeout",
}
_RECORDING_STOPPED = (
    "Session recording stopped after a write failure. New messages for the affected session will not be "
    "saved. Check disk space and permissions, then start a new session to resume recording."
)
# By scope: where history was cut, and what is said when the rest can and cannot be had.
_TRUNCATION_TEXTS = {
    "live_journal": (
        " for live turn replay",
        "Complete content remains available after the turn finishes.",
        "Complete content is not available for automatic recovery.",
    ),
    None: (
        " in replay history",
        "Older content remains available from the full transcript.",
        "Older content is not available from a full transcript.",
    ),
}
_OTHER_TRUNCATION = (
    "",
    "Full transcript content remains available.",
    "Full transcript content is not available.",
)


def _failure(field: str, what: str, *, recoverable: bool = True, has_kind: bool = False) -> Handler:
    def handle(data: Json, frame: Json, base: Json) -> list[UiEvent]:
        text = string(data, field, default=f"{what} (no details available)")
        kind = data["errorKind"] if has_kind and string(data, "errorKind") in _ERROR_KINDS else None
        return [event(base, "error", text=text, recoverable=recoverable, errorKind=kind)]

    return handle


_prompt_failure = _failure("message", "Prompt failed", has_kind=True)


def _turn_end(data: Json, base: Json, reason: str | None) -> UiEvent:
    return event(base, "assistant.done", reason=reason, promptId=string(data, "promptId", "turnId") or None)


def _turn_error(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    about = {key: data[key] for key in ("code", "promptId") if is_text(data.get(key))}
    failure = _prompt_failure(data, frame, {**base, **about, "source": "turn_error"})
    return [*failure, _turn_end(data, base, "error")]


def _turn_complete(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    reason = string(data, "stopReason", "reason")
    cancellation = timed_cancellation(data.get("promptCancelled"), base) if reason == "cancelled" else []
    return [*cancellation, _turn_end(data, base, reason)]


def _closed(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    if data.get("persistenceUnconfirmed") is True:
        text = "Workspace runtime stopped; session persistence is unconfirmed."
        return [event(base, "error", recoverable=False, text=text)]
    if data.get("cause") == "workspace_runtime_stop":
        return [event(base, "status", text="Workspace runtime stopped.")]
    return [event(base, "status", text=_CLOSE_TEXTS.get(string(data, "reason"), "Session closed"))]


def _recording_stopped(base: Json) -> UiEvent:
    return event(base, "error", recoverable=True, code="session_recording_degraded", text=_RECORDING_STOPPED)


def _recording_degraded(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    require(data, {"sessionId": is_text, "reason": one_of("write_failed")}, "malformed recording state")
    return [_recording_stopped(base)]


def _snapshot(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    degraded = data.get("recordingDegraded", False)
    if not is_text(data.get("sessionId")) or not is_flag(degraded):
        raise Malformed("malformed recording snapshot")
    mode = reported_mode(data.get("currentApprovalMode"), "session_snapshot", data, base)
    return [_recording_stopped(base), *mode] if degraded else mode


def _history_truncated(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    checks: dict[str, Check] = dict.fromkeys(("retainedEvents", "truncatedEvents", "maxBytes"), is_number)
    require(data, {**checks, "reason": one_of("replay_window_exceeded"), "fullTranscriptAvailable": is_flag})
    if ("scope" in data and not is_text(data["scope"])) or not is_count(data.get("maxEvents", 0)):
        raise Malformed
    kept, dropped, max_bytes = (pretty(data[key]) for key in checks)
    where, available, unavailable = _TRUNCATION_TEXTS.get(data.get("scope"), _OTHER_TRUNCATION)
    is_live = data.get("scope") == "live_journal"
    kept_unit, dropped_unit, limit_unit = (
        ("source events", "source events", "replay entries")
        if is_live
        else ("events", "replay events", "events")
    )
    event_limit = f"{pretty(data['maxEvents'])} {limit_unit} / " if "maxEvents" in data else ""
    text = (
        f"History truncated{where}: kept the latest {kept} {kept_unit} and dropped {dropped} older "
        f"{dropped_unit} (limits: {event_limit}{max_bytes} bytes). "
        f"{available if data['fullTranscriptAvailable'] else unavailable}"
    )
    return [event(base, "status", text=text, source="history_truncated", data=data)]


def _has_content(item: Json) -> bool:
    return any(
        part.get("type") in ("image", "resource")
        or (part.get("type") == "text" and is_text(part.get("text")))
        for part in objects(item.get("content"))
    )


def _injected_messages(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    messages = as_list(data.get("messages"))
    is_valid = messages and all(map(is_string, messages))
    if not is_valid or not (any(messages) or any(map(_has_content, objects(data.get("items"))))):
        raise Malformed("malformed mid_turn_message_injected")
    events, seen = [], set()
    for index, message in enumerate(messages):
        own = {**data, "messages": [message]}
        if isinstance(data.get("items"), list):
            own["items"] = data["items"][index : index + 1]
        if isinstance(data.get("messageIds"), list):
            own["messageIds"] = list(filter(is_string, data["messageIds"][index : index + 1]))
        # The index tells a message sent twice from a frame delivered twice.
        fields = {"text": message, "data": own, "messageIndex": index if message in seen else None}
        events.append(event(base, "status", source="mid_turn_message_injected", **fields))
        seen.add(message)
    return events


def _shell_command(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    command = mask_secrets(string(data, "command", default=""))
    if not command:
        return []
    return [
        event(base, "user.shell.command", command=command, cwd=string(data, "cwd") or None),
        event(base, "user.text.delta", text=f"$ {command}", source="user_shell"),
    ]


def _shell_result(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    code = pretty(number(data, "exitCode", default="unknown"))
    ending = "was aborted" if data.get("aborted") is True else f"exited with code {code}"
    return [event(base, "status", text=f"Shell command {ending}")]


def _shell_output(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    return shell_output(frame.get("data", ""), {}, base)


def _replay_complete(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    count, last = number(data, "replayedCount", default=0), number(data, "lastReplayedEventId", "lastEventId")
    return [event(base, "session.replay_complete", replayedCount=count, lastReplayedEventId=last)]


def _model_switched(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    return [event(base, "model.changed", modelId=string(data, "modelId", default="unknown"))]


def _approval_mode(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    checks: dict[str, Check] = dict.fromkeys(("sessionId", "previous", "next"), is_text)
    fields = require(data, checks, "missing sessionId / previous / next")
    return [event(base, "session.approval_mode.changed", **fields, persisted=data.get("persisted") is True)]


def _artifact(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    fields = require(data, {"sessionId": is_text, "change": lambda change: isinstance(change, dict)})
    require(data["change"], {"action": is_text, "artifactId": is_text}, "missing action or artifactId")
    return [event(base, "session.artifact.changed", **fields)]


def _source(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    if not satisfies(data, {"sessionId": is_text, "revision": is_count}):
        return []
    return [event(base, "session.source.changed", sessionId=data["sessionId"], revision=data["revision"])]


def _language(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    if not is_text(language := data.get("language")):
        return unrecognized(frame, base)
    return [event(base, "workspace.settings.changed", key="language", scope="session", value=language)]


def _passing_notice(template: str, required: dict[str, Check]) -> Handler:
    """A handler for news that is worth a line on a live stream, but no block in a transcript."""

    def handle(data: Json, frame: Json, base: Json) -> list[UiEvent]:
        if not satisfies(data, required):
            return unrecognized(frame, base)
        text, about = template.format_map(data), redact(data)
        return [event(base, "status", text=text, source=frame["type"], data=about, transient=True)]

    return handle


HANDLERS: dict[str, Handler] = {
    "permission_request": tools.permission_request,
    "permission_resolved": tools.permission_resolved,
    "permission_already_resolved": tools.permission_resolved,
    "permission_partial_vote": _passing_notice(
        "Permission vote counted: {votesReceived} received, {votesNeeded} more needed",
        {"requestId": is_text, "votesReceived": is_count, "votesNeeded": is_count},
    ),
    "permission_forbidden": _passing_notice(
        "Permission vote not accepted: {reason}", {"requestId": is_text, "reason": is_text}
    ),
    "channel_delivery_result": _passing_notice("Channel delivery: {status}", {"status": is_text}),
    "turn_complete": _turn_complete,
    "background_notification_turn_complete": _turn_complete,
    "turn_error": _turn_error,
    "prompt_cancelled": copying("prompt.cancelled", {}, {"reason": is_text}),
    "pending_prompt_added": silent,
    "pending_prompt_started": silent,
    "pending_prompt_completed": silent,
    "mid_turn_message_injected": _injected_messages,
    "followup_suggestion": copying(
        "followup.suggestion", {"sessionId": is_text, "suggestion": is_text, "promptId": is_text}
    ),
    "user_shell_command": _shell_command,
    "user_shell_result": _shell_result,
    "shell_output": _shell_output,
    "model_switched": _model_switched,
    "model_switch_failed": _failure("error", "Model switch failed"),
    "approval_mode_changed": _approval_mode,
    "language_changed": _language,
    "artifact_changed": _artifact,
    "source_changed": _source,
    "session_metadata_updated": copying(
        "session.metadata.changed", {"sessionId": is_text}, {"displayName": is_string}, ("missing sessionId",)
    ),
    "session_rewound": copying(
        "session.rewound", {"promptId": is_text, "targetTurnIndex": is_number}, {"sessionId": is_text}
    ),
    "session_branched": copying(
        "session.branched", {"sourceSessionId": is_text, "newSessionId": is_text, "displayName": is_text}
    ),
    "session_snapshot": _snapshot,
    "session_recording_degraded": _recording_degraded,
    "session_closed": _closed,
    "session_died": _failure("reason", "Session died", recoverable=False, has_kind=True),
    "client_evicted": _failure("reason", "SSE client evicted"),
    "stream_error": _failure("error", "SSE stream error", has_kind=True),
    "slow_client_warning": silent,
    "replay_complete": _replay_complete,
    "history_truncated": _history_truncated,
    "state_resync_required": copying(
        "session.state_resync_required",
        {"reason": is_text, "lastDeliveredId": is_number, "earliestAvailableId": is_number},
    ),
}
