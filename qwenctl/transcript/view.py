"""The state of a session as its wire frames tell it, without the transcript."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import TYPE_CHECKING, Any

from qwenctl.transcript.values import Json, as_object, is_number, is_text, pick, string
from qwenctl.transcript.wire import has_known_type, is_known_frame

if TYPE_CHECKING:
    from qwenctl.transcript.types import WireFrame

_MAX_FORBIDDEN_VOTES = 32
_SESSION_ENDINGS = ("session_died", "session_closed")


@dataclass(frozen=True)
class SessionView:
    session_id: str | None = None
    display_name: str | None = None
    current_model_id: str | None = None
    approval_mode: str | None = None
    last_event_id: float | None = None
    recording_degraded: bool = False
    awaiting_resync: bool = False
    terminal_event: WireFrame | None = None
    # Payloads by request id.
    pending_permissions: Mapping[str, Json] = field(default_factory=dict)
    permission_vote_progress: Mapping[str, Json] = field(default_factory=dict)
    forbidden_votes: tuple[Json, ...] = ()
    unmatched_permission_resolution_count: int = 0
    # By wire type: how many well-formed frames came, and the payload of the last.
    counts: Mapping[str, int] = field(default_factory=dict)
    last: Mapping[str, Json] = field(default_factory=dict)
    # Frames of a known type that lack a required field, and frames of no known type.
    unrecognized_known_event_count: int = 0
    unknown_event_count: int = 0
    last_unrecognized_event: Any = None

    @property
    def alive(self) -> bool:
        return self.terminal_event is None


def _stated(data: Json, **keys: str) -> Json:
    return {name: data[key] for name, key in keys.items() if is_text(data.get(key))}


def _without(requests: Mapping[str, Json], request_id: str) -> dict[str, Json]:
    return {key: value for key, value in requests.items() if key != request_id}


def _resolved(view: SessionView, frame: WireFrame) -> Json:
    request_id = frame["data"]["requestId"]
    is_unmatched = request_id not in view.pending_permissions
    return {
        "pending_permissions": _without(view.pending_permissions, request_id),
        "permission_vote_progress": _without(view.permission_vote_progress, request_id),
        "unmatched_permission_resolution_count": view.unmatched_permission_resolution_count + is_unmatched,
    }


def _ended(view: SessionView, frame: WireFrame) -> Json:
    """The first ending is kept, except that the session's own outranks the stream's."""
    ending = view.terminal_event
    if ending is None or (frame["type"] in _SESSION_ENDINGS and ending["type"] not in _SESSION_ENDINGS):
        ending = frame
    return {
        "terminal_event": ending,
        "pending_permissions": {},
        "permission_vote_progress": {},
        "forbidden_votes": (),
    }


def _snapshot(view: SessionView, frame: WireFrame) -> Json:
    data = frame["data"]
    stated = _stated(data, current_model_id="currentModelId", approval_mode="currentApprovalMode")
    return {**stated, "recording_degraded": data.get("recordingDegraded", view.recording_degraded)}


def _update(view: SessionView, frame: WireFrame) -> Json:
    update = as_object(frame["data"].get("update", frame["data"]))
    return (
        _stated(update, approval_mode="currentModeId")
        if update.get("sessionUpdate") == "current_mode_update"
        else {}
    )


def _with(requests: Mapping[str, Json], frame: WireFrame) -> dict[str, Json]:
    return {**requests, frame["data"]["requestId"]: frame["data"]}


_CHANGES: dict[str, Callable[[SessionView, WireFrame], Json]] = {
    **dict.fromkeys((*_SESSION_ENDINGS, "client_evicted", "stream_error"), _ended),
    "permission_request": lambda view, frame: {"pending_permissions": _with(view.pending_permissions, frame)},
    "permission_partial_vote": lambda view, frame: {
        "permission_vote_progress": _with(view.permission_vote_progress, frame)
    },
    "permission_forbidden": lambda view, frame: {
        "forbidden_votes": (*view.forbidden_votes, frame["data"])[-_MAX_FORBIDDEN_VOTES:]
    },
    "permission_resolved": _resolved,
    "permission_already_resolved": _resolved,
    "session_update": _update,
    "session_snapshot": _snapshot,
    "session_metadata_updated": lambda view, frame: {"display_name": string(frame["data"], "displayName")},
    "session_recording_degraded": lambda view, frame: {"recording_degraded": True},
    "model_switched": lambda view, frame: {"current_model_id": frame["data"]["modelId"]},
    "approval_mode_changed": lambda view, frame: {"approval_mode": frame["data"]["next"]},
    "state_resync_required": lambda view, frame: {"awaiting_resync": True},
    "replay_complete": lambda view, frame: {"awaiting_resync": False},
}


def apply_frame(view: SessionView, frame: object) -> SessionView:
    """The view after one more frame. The given view is not changed."""
    changes: Json = {}
    if is_number(event_id := as_object(frame).get("id")):
        changes["last_event_id"] = max(view.last_event_id or 0, event_id)
    if not is_known_frame(frame):
        counter = "unrecognized_known_event_count" if has_known_type(frame) else "unknown_event_count"
        changes[counter] = getattr(view, counter) + 1
        return replace(view, **changes, last_unrecognized_event=frame)
    wire_type = frame["type"]
    changes |= _stated(frame["data"], session_id="sessionId")
    changes["counts"] = {**view.counts, wire_type: view.counts.get(wire_type, 0) + 1}
    changes["last"] = {**view.last, wire_type: {**pick(frame, ["originatorClientId"]), **frame["data"]}}
    if wire_type in _CHANGES:
        changes |= _CHANGES[wire_type](view, frame)
    return replace(view, **changes)


def session_view(frames: Iterable[object]) -> SessionView:
    """The view that these frames make."""
    return reduce(apply_frame, frames, SessionView())
