import copy
from typing import get_args

import pytest

from qwenctl.transcript.frames import answer, frame, numbered, tool_call, tool_result, update, user
from qwenctl.transcript.normalize import PLAN_TOOL_CALL_ID, WIRE_TYPES, normalize
from qwenctl.transcript.previews import tool_preview
from qwenctl.transcript.redact import mask_secrets
from qwenctl.transcript.types import UiEvent, UiEventType
from qwenctl.transcript.wire import is_known_frame
from tests.transcript.catalogue import FRAMES, PREVIEWS
from tests.transcript.pipeline import events_of, every_format


def test_the_catalogue_reaches_every_wire_type_and_event_type():
    assert {known["type"] for known in FRAMES} == WIRE_TYPES
    assert {event["type"] for event in events_of(FRAMES)} == set(get_args(UiEventType)) - {"debug"}
    assert len(get_args(UiEventType)) == 47


def test_every_field_is_typed():
    assert {key for event in events_of(numbered(*FRAMES)) for key in event} <= UiEvent.__annotations__.keys()


def test_frames_are_left_unchanged():
    frames = copy.deepcopy(FRAMES)
    every_format(frames)
    assert frames == FRAMES


def test_narrowing():
    assert all(is_known_frame(known, known["type"]) for known in FRAMES)
    assert not is_known_frame(frame("model_switched", modelId="m"), "turn_error")
    assert not any(map(is_known_frame, [None, frame("model_switched"), frame("tool_toggled"), frame("new")]))


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (None, "malformed_payload"),
        ({"type": ["x"]}, "unrecognized_event"),
        (frame("brand_new"), "unrecognized_event"),
        (update("brand_new"), "unrecognized_session_update"),
        (frame("agent_changed", change="sideways"), "malformed_payload"),
    ],
)
def test_a_bad_frame_becomes_debug_and_can_keep_its_raw_event(bad, reason):
    [event] = normalize(bad, include_raw_event=True)
    assert (event["type"], event["debugReason"], event["rawEvent"]) == ("debug", reason, bad)


def test_only_our_own_echo_is_dropped():
    options = {"client_id": "me", "suppress_own_user_echo": True}
    assert normalize({**user("x"), "originatorClientId": "me"}, **options) == []
    assert normalize({**user("x"), "originatorClientId": "you"}, **options)
    assert normalize({**answer("x"), "originatorClientId": "me"}, **options)


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        (frame("turn_complete", promptId="p", stopReason="max_tokens"), "max_tokens"),
        (frame("turn_error", promptId="p", message="No"), "error"),
        (frame("background_notification_turn_complete", turnId="p", reason="end_turn"), "end_turn"),
    ],
)
def test_a_turn_ends_in_done(ending, reason):
    assert normalize(ending)[-1] == {"type": "assistant.done", "promptId": "p", "reason": reason}


def test_values_that_the_sdk_rejects():
    frames = [
        frame("mcp_server_restart_refused", serverName="m", reason="restart_failed"),
        frame("auth_device_flow_started", deviceFlowId="f", providerId="elsewhere", expiresAt=1),
    ]
    types = [event["type"] for event in events_of(frames)]
    assert types == ["workspace.mcp.server_restart_refused", "auth.device_flow.started"]


def test_a_plan_without_an_id_uses_the_constant():
    assert normalize(update("plan", entries=[]))[0]["toolCallId"] == PLAN_TOOL_CALL_ID


@pytest.mark.parametrize("kind", PREVIEWS)
def test_previews(kind):
    name, args = PREVIEWS[kind]
    assert tool_preview(args, tool_name=name)["kind"] == kind


@pytest.mark.parametrize(
    "secret_bearing",
    [
        tool_call("t", "x", {"nested": [{"X-Api-Key": "SESAME"}]}),
        tool_call(
            "t", "x", {"command": "export GH_TOKEN='SESAME'; go"}, title="Shell: run --password SESAME"
        ),
        tool_call(
            "t",
            "x",
            {"command": 'curl -u me:SESAME -H "Authorization: Bearer SESAME" -H "x-api-key: SESAME"'},
        ),
        tool_call("t", "x", {"url": "https://me:SESAME@x.test/?a=1&key=SESAME&access_token=SESAME"}),
        tool_result("t", "Command: SECRET=SESAME go\nDirectory: (root)\nOutput: ok"),
        answer("hi", apiKey="SESAME"),
        frame("user_shell_command", command="login sk-SESAME0123456789abcdef"),
        frame("settings_changed", key="env.OPENAI_API_KEY", value="SESAME"),
        frame("brand_new", password="SESAME"),
    ],
)
def test_secrets_are_hidden(secret_bearing):
    text = str(normalize(secret_bearing, include_raw_event=True))
    assert "SESAME" not in text and "[redacted]" in text


@pytest.mark.parametrize(
    "command",
    [
        "TOKEN=$(rm -rf build) make",
        "rm --password /etc/hosts",
        "git commit -m 'Fix the token: again'",
        "sort --key=2 auth.log",
        "git clone git@x.test:a/b",
    ],
)
def test_masking_leaves_what_a_command_does(command):
    assert mask_secrets(command) == command


def test_a_paging_cursor_and_file_text_are_not_secrets():
    args = {"nextPageToken": "page-2", "max_tokens": 5, "content": "password=example"}
    assert normalize(tool_call("t", "x", args))[0]["rawInput"] == args
