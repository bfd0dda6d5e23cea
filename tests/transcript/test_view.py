from qwenctl.transcript.frames import frame, numbered, permission_request, resync, update, vote
from qwenctl.transcript.view import apply_frame, session_view
from tests.transcript.catalogue import FRAMES

REQUEST = permission_request("r", "t", "ls", {})


def test_well_formed_frames_are_all_recognized():
    view = session_view(numbered(*FRAMES))
    assert (view.unrecognized_known_event_count, view.unknown_event_count) == (0, 0)
    assert sum(view.counts.values()) == view.last_event_id == len(FRAMES)
    assert (view.session_id, view.display_name, view.recording_degraded) == ("s1", "Trip", True)
    assert view.last["tool_toggled"]["toolName"] == "glob"


def test_bad_and_unknown_frames_are_counted():
    view = session_view(numbered(frame("model_switched"), frame("brand_new"), frame("brand_new")))
    assert (view.unrecognized_known_event_count, view.unknown_event_count, view.last_event_id) == (1, 2, 3)


def test_permissions():
    asked = session_view([REQUEST])
    answered = apply_frame(asked, vote("r", "cancel"))
    assert list(asked.pending_permissions) == ["r"] and not answered.pending_permissions
    assert apply_frame(answered, vote("r", "cancel")).unmatched_permission_resolution_count == 1


def test_the_sessions_own_ending_outranks_the_streams():
    endings = [
        frame("stream_error", error="x"),
        frame("session_died", reason="x"),
        frame("session_closed", reason="x"),
    ]
    view = session_view([REQUEST, *endings])
    assert (view.alive, view.terminal_event["type"], view.pending_permissions) == (False, "session_died", {})


def test_frames_apply_after_a_resync():
    view = session_view(
        [
            resync(1, 9),
            frame("model_switched", modelId="m"),
            update("current_mode_update", currentModeId="plan"),
        ]
    )
    assert (view.awaiting_resync, view.current_model_id, view.approval_mode) == (True, "m", "plan")
    assert not apply_frame(view, frame("replay_complete", replayedCount=2)).awaiting_resync
