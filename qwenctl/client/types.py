"""The shapes of the replies that callers handle most, and of shared keyword arguments.

A reply is the daemon's whole JSON, so it may hold more keys than these. Import this module only under
`TYPE_CHECKING`: building the classes would slow every command's start.
"""

from collections.abc import Sequence
from typing import Literal, NotRequired, TypedDict

from qwenctl.client.bodies import Clear
from qwenctl.client.replies import Json


class WorkspaceRow(TypedDict):
    id: str
    cwd: str
    primary: bool
    trusted: bool
    displayName: NotRequired[str]


class Capabilities(TypedDict):
    features: list[str]
    workspaceCwd: str
    workspaces: NotRequired[list[WorkspaceRow]]  # absent while the daemon boots
    qwenCodeVersion: NotRequired[str]
    limits: NotRequired[Json]


class SessionGrant(TypedDict):
    """One attachment to a live session, which needs its own detach."""

    sessionId: str
    workspaceCwd: str
    clientId: str
    attached: bool  # true when the session was live already
    createdAt: NotRequired[str]
    modelApplied: NotRequired[bool]
    hasActivePrompt: NotRequired[bool]
    lastEventId: NotRequired[int]
    eventEpoch: NotRequired[str]
    state: NotRequired[Json]
    compactedReplay: NotRequired[list[Json]]
    liveJournal: NotRequired[list[Json]]
    promptTerminals: NotRequired[list[Json]]


class SessionRow(TypedDict):
    sessionId: str
    workspaceCwd: str
    createdAt: NotRequired[str]
    updatedAt: NotRequired[str]
    displayName: NotRequired[str]
    clientCount: NotRequired[int]
    hasActivePrompt: NotRequired[bool]
    isArchived: NotRequired[bool]
    isPinned: NotRequired[bool]
    groupId: NotRequired[str | None]
    pendingInteractions: NotRequired[list[Json]]  # on live sessions only


class SessionPage(TypedDict):
    sessions: list[SessionRow]
    nextCursor: NotRequired[str]
    truncated: NotRequired[bool]
    liveMergeFailed: NotRequired[bool]


class PromptTicket(TypedDict):
    """An accepted prompt. Its events are the ones after `lastEventId`."""

    promptId: str
    lastEventId: int
    eventEpoch: NotRequired[str]


class McpServer(TypedDict):
    name: str
    status: str
    transport: str
    disabled: bool
    mcpStatus: NotRequired[str]
    disabledReason: NotRequired[str]
    approvalState: NotRequired[str]
    errorKind: NotRequired[str]
    config: NotRequired[Json]
    entryCount: NotRequired[int]
    entrySummary: NotRequired[list[Json]]


class McpList(TypedDict):
    initialized: bool
    servers: list[McpServer]
    discoveryState: NotRequired[str]
    source: NotRequired[str]
    errors: NotRequired[list[Json]]


class MemoryTask(TypedDict):
    taskId: str
    status: Literal["queued", "running", "completed", "failed"]
    createdAt: str
    updatedAt: str
    result: NotRequired[Json]
    error: NotRequired[Json]


class DeviceFlow(TypedDict):
    deviceFlowId: str
    providerId: str
    status: str
    userCode: NotRequired[str]
    verificationUri: NotRequired[str]
    verificationUriComplete: NotRequired[str]
    expiresAt: NotRequired[int]  # milliseconds since the epoch
    intervalMs: NotRequired[int]
    attached: NotRequired[bool]
    errorKind: NotRequired[str]
    hint: NotRequired[str]


class SessionFilters(TypedDict, total=False):
    archive_state: str | None
    view: str | None
    group: str | None
    parent_session_id: str | None
    source_type: str | None
    source_id: str | None


class ReplayOptions(TypedDict, total=False):
    history_page_size: int | None
    compacted_replay_mode: str | None
    live_replay_mode: str | None
    hide_inherited_history: bool | None


class AgentFields(TypedDict, total=False):
    tools: Sequence[str] | None
    disallowed_tools: Sequence[str] | None
    model: str | Clear | None
    run_config: Json | None
    color: str | Clear | None
    approval_mode: str | Clear | None
    permission_mode: str | Clear | None
    max_turns: int | Clear | None
    mcp_servers: Json | None
    hooks: Json | None
    background: bool | None


class InstallOptions(TypedDict, total=False):
    ref: str | None
    registry: str | None
    auto_update: bool | None
    allow_pre_release: bool | None
    credential_persistence: str | None


class ScheduleFields(TypedDict, total=False):
    name: str | Clear | None
    recurring: bool | None
    enabled: bool | None
    session_mode: Literal["persistent", "per_run"] | None
    model_service_id: str | Clear | None
    group_id: str | Clear | None
    delivery: Json | Clear | None
