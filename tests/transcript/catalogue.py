"""A well-formed frame of every wire type, update kind and tool preview."""

from qwenctl.transcript.frames import (
    answer,
    frame,
    permission_request,
    resync,
    thought,
    tool_call,
    tool_result,
    update,
    user,
    vote,
)

BUDGET = {"liveCount": 3, "reservedCount": 4, "budget": 4}
FLOW = {"deviceFlowId": "f1", "providerId": "qwen-oauth"}
BACKGROUND = {"turnId": "b1", "taskId": "k1", "kind": "shell", "startedAt": 5}
SHELL_RESULT = {
    "type": "shell_result",
    "version": 1,
    "text": "hi",
    "output": "hi",
    "directory": "/p",
    "exitCode": 0,
    "signal": None,
    "pid": 7,
    "error": None,
    "outcome": "completed",
    "notices": [],
    "truncated": False,
    "outputFiles": [],
}

PREVIEWS = {
    "ask_user_question": (
        "ask",
        {
            "questions": [
                {"header": "H", "question": "Tea?", "options": [{"label": "Yes", "description": "Hot"}]}
            ]
        },
    ),
    "todo_list": (
        "todo_write",
        {
            "todos": [
                {"id": "1", "content": "Pack", "status": "completed", "priority": "low"},
                {"id": "1", "text": "Go", "blockedBy": ["1"]},
            ],
            "planId": "p",
            "revision": 2,
        },
    ),
    "mcp_invocation": ("mcp__maps__route", {"via": {"town": "Ely", "note": "n" * 80}}),
    "subagent_delegation": ("task", {"subagent_type": "scout", "prompt": "Look", "parent_id": "d0"}),
    "search": ("grep", {"pattern": "oar", "results": ["a.txt", {"path": "b.txt"}]}),
    "image_generation": (
        "generate_image",
        {"prompt": "A pier", "model": "m", "thumbnail": "https://x.test/t"},
    ),
    "file_diff": ("edit", {"file_path": "/p/a.txt", "old_string": "one", "new_string": "two"}),
    "file_read": ("read_file", {"path": "/p/a.txt", "offset": 2, "limit": 3}),
    "web_fetch": ("fetch", {"url": "https://x.test/", "method": "GET"}),
    "code_block": ("repl", {"code": "1 + 1", "language": "python", "origin": "cell"}),
    "tabular": ("sql", {"columns": ["n", "s"], "rows": [[1, "a"], [2.5, None]]}),
    "command": ("run_shell_command", {"command": "ls", "directory": "/p"}),
    "key_value": ("other", {"colour": "red", "size": 3}),
    "generic": ("other", {}),
}

UPDATES = [
    user("Hello", source="echo", qwenTranscript={"sourceRecordIds": ["r1"], "segmentId": "r1:0"}),
    update("user_message_chunk", content={"type": "image", "data": "/9j/AAAA", "attachmentId": "i1"}),
    update("user_message_chunk", content={"type": "resource", "attachmentId": "a.pdf", "mimeType": "x/y"}),
    update(
        "user_message_chunk", content={"type": "resource_link", "uri": "file:///a", "name": "a", "size": 3}
    ),
    thought("Hmm", parentToolCallId="t0", timestamp="2030-05-06T07:08:09.123Z"),
    answer(
        "Hi", usage={"inputTokens": 9, "outputTokens": 2, "cachedReadTokens": 1}, backgroundTurn=BACKGROUND
    ),
    answer("Job done", source="background_task_completed", backgroundTask={"id": "k1"}),
    answer("", promptCancelled={"promptId": "p0", "elapsedMs": 40, "cancelledAt": 99}),
    *(tool_call(kind, name, args, kind="other", title="Do") for kind, (name, args) in PREVIEWS.items()),
    tool_call("records", "sql", {"data": [{"n": 1}, {"n": [2]}]}, provenance="builtin"),
    tool_result("command", "hi", rawOutput=SHELL_RESULT, locations=[{"path": "/p"}]),
    tool_result(
        "ask",
        "Yes",
        rawOutput={
            "type": "ask_user_question_answers",
            "text": "Yes",
            "answers": [{"question": "Tea?", "answer": "Yes"}],
        },
    ),
    update(
        "tool_call_update",
        toolCallId="file_diff",
        content=[{"type": "diff", "path": "/p/a.txt", "oldText": "one\n", "newText": "two\n"}],
    ),
    update(
        "tool_call_update",
        toolCallId="generic",
        status="in_progress",
        _meta={"shellProgress": {"elapsedMs": 9}},
    ),
    update(
        "plan", entries=[{"content": "Row", "status": "in_progress"}], _meta={"qwenTodoPlan": {"id": "p"}}
    ),
    update("shell_output", output="out\n", stream="stderr", _meta={"source": "user-shell"}),
    update("tool_output", content=[{"text": "a"}, "b"]),
    update("available_commands_update", availableCommands=[{"name": "help"}]),
    update("current_mode_update", currentModeId="plan"),
    update("session_info_update"),
    update("usage_update", used=1),
]

OTHERS = [
    permission_request("r1", "t9", "ls", {"command": "ls"}, kind="execute"),
    vote("r1", "proceed_once"),
    frame("permission_already_resolved", requestId="r1", outcome={"outcome": "cancelled"}),
    frame("permission_partial_vote", requestId="r2", votesReceived=1, votesNeeded=1, quorum=2),
    frame("permission_forbidden", requestId="r2", reason="remote_not_allowed"),
    frame("channel_delivery_result", status="delivered"),
    frame(
        "turn_complete",
        promptId="p1",
        stopReason="cancelled",
        promptCancelled={"elapsedMs": 5, "cancelledAt": 8},
    ),
    frame("turn_error", promptId="p2", message="No", code="500", errorKind="loop_detected"),
    frame("background_notification_turn_complete", turnId="b1", reason="end_turn"),
    frame("prompt_cancelled", reason="user"),
    frame("pending_prompt_added", promptId="p3", text="Next", queuedAt=1),
    frame("pending_prompt_started", promptId="p3", text="Next"),
    frame("pending_prompt_completed", promptId="p3", state="removed"),
    frame(
        "mid_turn_message_injected",
        messages=["Also", "And"],
        messageIds=["m1", "m2"],
        items=[{"content": []}],
    ),
    frame("followup_suggestion", suggestion="Test it", promptId="p1"),
    frame("user_shell_command", command="pwd", cwd="/p"),
    frame("user_shell_result", exitCode=1, aborted=False),
    frame("shell_output", text="raw\n", stream="stdout"),
    frame("model_switched", modelId="m2"),
    frame("model_switch_failed", requestedModelId="m3", error="Unknown"),
    frame("approval_mode_changed", previous="plan", next="yolo", persisted=True),
    frame("language_changed", language="fr"),
    frame("artifact_changed", change={"action": "created", "artifactId": "a1"}),
    frame("source_changed", revision=3),
    frame("session_metadata_updated", displayName="Trip"),
    frame("session_branched", sourceSessionId="s1", newSessionId="s2", displayName="Fork"),
    frame("session_rewound", promptId="p1", targetTurnIndex=1),
    frame("session_snapshot", currentModelId="m1", currentApprovalMode="default", recordingDegraded=True),
    frame("session_recording_degraded", reason="write_failed"),
    frame("session_closed", reason="idle_timeout"),
    frame("session_died", reason="channel_closed", errorKind="protocol_error"),
    frame("client_evicted", reason="queue_overflow"),
    frame("stream_error", error="Broken"),
    frame("slow_client_warning", queueSize=9, maxQueued=10, lastEventId=4),
    frame("replay_complete", replayedCount=2, lastEventId=6),
    *(
        frame(
            "history_truncated",
            reason="replay_window_exceeded",
            truncatedEvents=5,
            retainedEvents=6,
            maxBytes=7,
            maxEvents=8,
            scope="live_journal",
            fullTranscriptAvailable=available,
        )
        for available in (True, False)
    ),
    resync(3, 9),
    frame("memory_changed", scope="global", filePath="/m.md", mode="append", bytesWritten=4),
    frame("memory_changed", scope="managed", source="dream", taskId="k", touchedScopes=["user"]),
    frame("agent_changed", change="created", name="scout", level="user"),
    frame("tool_toggled", toolName="glob", enabled=False),
    frame(
        "settings_changed",
        key="ui.theme",
        scope="user",
        value="dark",
        mutation={
            "id": "u",
            "kind": "skill_toggle",
            "skills": [{"name": "s", "enabled": True}],
            "activation": "applied",
            "sessionsRefreshed": 1,
            "sessionsFailed": 0,
        },
    ),
    frame("settings_reloaded", changed=["ui"]),
    frame("workspace_initialized", path="/p/QWEN.md", action="created"),
    frame("trust_change_requested", workspaceCwd="/p", desiredState="trusted", reason="Mine"),
    frame(
        "github_setup_completed",
        releaseTag="v1",
        readmeUrl="https://x.test/r",
        workflows=[],
        gitignore={},
        warnings=["w"],
    ),
    frame("extensions_changed", refreshed=1, failed=0, status="enabled", name="x"),
    frame("git_branch_changed", branch="main"),
    frame("git_status_changed"),
    frame("mcp_budget_warning", **BUDGET, thresholdRatio=0.75, mode="warn"),
    frame(
        "mcp_child_refused_batch",
        **BUDGET,
        refusedServers=[{"name": "maps", "transport": "stdio", "reason": "budget_exhausted"}],
    ),
    frame("mcp_server_restarted", serverName="maps", durationMs=12),
    frame("mcp_server_restart_refused", serverName="maps", reason="disabled"),
    frame("mcp_server_added", name="maps"),
    frame("mcp_server_removed", name="maps"),
    frame("mcp_server_changed", serverName="maps", action="enable"),
    frame("auth_device_flow_started", **FLOW, expiresAt=60),
    frame("auth_device_flow_throttled", **FLOW, intervalMs=5),
    frame("auth_device_flow_authorized", **FLOW, expiresAt=60, accountAlias="me"),
    frame("auth_device_flow_failed", **FLOW, errorKind="access_denied", hint="Retry"),
    frame("auth_device_flow_cancelled", **FLOW),
]

FRAMES = UPDATES + OTHERS


def replacements(value, substitutes):
    """Every copy of a JSON value with one inner value removed, or replaced by one of the substitutes."""
    if not isinstance(value, dict | list):
        return
    for key in value if isinstance(value, dict) else range(len(value)):
        for substitute in [*substitutes, *replacements(value[key], substitutes)]:
            changed = value.copy()
            changed[key] = substitute
            yield changed
        changed = value.copy()
        del changed[key]
        yield changed


def damaged_frames(substitutes):
    return [{**whole, "data": data} for whole in FRAMES for data in replacements(whole["data"], substitutes)]
