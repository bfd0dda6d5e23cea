"""The shapes of events, blocks and previews: plain JSON objects with the TypeScript SDK's field names.

The tag (`type` or `kind`) decides which other fields are present; docs/transcripts.md lists them.
"""

from typing import Any, Literal, Required, TypedDict

UiEventType = Literal[
    "user.text.delta",
    "user.image.delta",
    "user.file.delta",
    "user.resource_link.delta",
    "user.shell.command",
    "user.shell.output",
    "assistant.text.delta",
    "assistant.usage",
    "assistant.done",
    "thought.text.delta",
    "tool.update",
    "shell.output",
    "permission.request",
    "permission.resolved",
    "model.changed",
    "prompt.cancelled",
    "followup.suggestion",
    "status",
    "error",
    "debug",
    "session.approval_mode.changed",
    "session.artifact.changed",
    "session.available_commands",
    "session.branched",
    "session.metadata.changed",
    "session.replay_complete",
    "session.rewound",
    "session.source.changed",
    "session.state_resync_required",
    "workspace.agent.changed",
    "workspace.extensions.changed",
    "workspace.github.setup.completed",
    "workspace.initialized",
    "workspace.mcp.budget_warning",
    "workspace.mcp.child_refused",
    "workspace.mcp.server_changed",
    "workspace.mcp.server_restart_refused",
    "workspace.mcp.server_restarted",
    "workspace.memory.changed",
    "workspace.settings.changed",
    "workspace.tool.toggled",
    "workspace.trust.change.requested",
    "auth.device_flow.started",
    "auth.device_flow.throttled",
    "auth.device_flow.authorized",
    "auth.device_flow.failed",
    "auth.device_flow.cancelled",
]

BlockKind = Literal[
    "user",
    "assistant",
    "thought",
    "tool",
    "shell",
    "user_shell",
    "permission",
    "status",
    "error",
    "debug",
    "prompt_cancelled",
]

PreviewKind = Literal[
    "ask_user_question",
    "todo_list",
    "mcp_invocation",
    "subagent_delegation",
    "search",
    "image_generation",
    "file_diff",
    "file_read",
    "web_fetch",
    "code_block",
    "tabular",
    "command",
    "key_value",
    "generic",
    # Results only:
    "shell_result",
    "question_answers",
    "text",
]


class WireFrame(TypedDict, total=False):
    """A frame of a known type whose payload has been checked."""

    type: Required[str]
    data: Required[dict[str, Any]]
    id: int
    v: int
    promptId: str
    originatorClientId: str


class Usage(TypedDict, total=False):
    inputTokens: Required[int]
    outputTokens: Required[int]
    cachedTokens: int


class ToolProgress(TypedDict, total=False):
    step: str
    elapsedMs: float
    timeoutMs: float
    lastOutputAgeMs: float
    totalLines: int
    totalBytes: int


class PermissionOption(TypedDict, total=False):
    optionId: Required[str]
    label: Required[str]
    description: str
    raw: Any


class Preview(TypedDict, total=False):
    """What a tool is about to do, or what came of it."""

    kind: Required[PreviewKind]
    summary: str
    questions: list[dict[str, Any]]
    entries: list[dict[str, Any]]
    truncated: bool
    planId: str
    revision: int
    serverId: str
    toolName: str
    argsSummary: str
    agentName: str
    task: str
    parentDelegationId: str
    query: str
    resultCount: int
    top: list[str]
    prompt: str
    thumbnailUrl: str
    model: str
    path: str
    oldText: str
    newText: str
    patch: str
    range: list[int]
    url: str
    method: str
    code: str
    language: str
    origin: str
    columns: list[str]
    rows: list[Any]
    totalRows: int
    command: str
    cwd: str
    result: dict[str, Any]
    answers: list[dict[str, str]]
    text: str


class _SharedFields(TypedDict, total=False):
    """What an event hands on to its block."""

    # Any kind
    eventId: int
    serverTimestamp: float
    sessionId: str
    promptId: str
    backgroundTurn: dict[str, Any]
    sourceRecordIds: list[str]
    segmentId: str
    branchRecordId: str
    # Text and shell output
    text: str
    meta: dict[str, Any]
    parentToolCallId: str
    usage: Usage
    command: str
    cwd: str
    stream: Literal["stdout", "stderr"]
    # Tools
    toolCallId: str
    title: str
    status: str
    toolName: str
    toolKind: str
    content: Any
    locations: Any
    rawInput: Any
    rawOutput: Any
    details: str
    resultPreview: Preview
    progress: ToolProgress
    subagentType: str
    subagentSessionReady: bool
    # Permissions
    requestId: str
    options: list[PermissionOption]
    toolCall: Any
    # Notices
    source: str
    data: Any
    code: str
    errorKind: str
    debugReason: Literal["unrecognized_event", "unrecognized_session_update", "malformed_payload"]
    reason: str
    elapsedMs: float


class UiEvent(_SharedFields, total=False):
    type: Required[UiEventType]
    originatorClientId: str
    rawEvent: Any
    # Attachments
    name: str
    mimeType: str
    attachmentId: str
    resourceLink: dict[str, Any]
    # Tools, permissions and notices
    provenance: Literal["builtin", "mcp", "subagent"]
    serverId: str
    outcome: str
    voterClientId: str
    recoverable: bool
    transient: bool
    messageIndex: int
    # The session
    modelId: str
    suggestion: str
    displayName: str
    previous: str
    next: str
    persisted: bool
    change: Any
    revision: int
    count: int
    commands: list[dict[str, Any]]
    lastDeliveredId: int
    earliestAvailableId: int
    replayedCount: int
    lastReplayedEventId: int
    targetTurnIndex: int
    sourceSessionId: str
    newSessionId: str
    # The workspace
    scope: str
    filePath: str
    mode: str
    bytesWritten: int
    taskId: str
    touchedScopes: list[str]
    level: str
    enabled: bool
    key: str
    value: Any
    mutation: dict[str, Any]
    path: str
    action: str
    workspaceCwd: str
    desiredState: str
    releaseTag: str
    readmeUrl: str
    secretsUrl: str
    workflows: list[Any]
    gitignore: Any
    warnings: list[str]
    refreshed: int
    failed: int
    version: str
    error: str
    # MCP servers
    serverName: str
    durationMs: float
    liveCount: int
    reservedCount: int
    budget: int
    thresholdRatio: float
    refusedServers: list[dict[str, str]]
    # The device flow
    deviceFlowId: str
    providerId: str
    expiresAt: float
    intervalMs: float
    accountAlias: str
    hint: str


class Block(_SharedFields, total=False):
    id: Required[str]
    kind: Required[BlockKind]
    resyncRecovery: bool
    streaming: bool
    collapsed: bool
    images: list[dict[str, str]]
    files: list[dict[str, str]]
    resourceLinks: list[dict[str, Any]]
    preview: Preview
    background: bool
    parentBlockId: str
    resolved: str
