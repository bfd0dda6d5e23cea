"""One line for each session, workspace and login event that a person watching a stream cares about."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qwenctl.transcript.values import pretty

if TYPE_CHECKING:
    from qwenctl.transcript.types import UiEvent

_TEMPLATES = {
    "session.approval_mode.changed": "Approval mode: {previous} → {next}",
    "session.metadata.changed": "Session title: {displayName}",
    "session.rewound": "Rewound to turn {targetTurnIndex}",
    "followup.suggestion": "Suggestion: {suggestion}",
    "workspace.memory.changed": "Memory changed ({scope})",
    "workspace.agent.changed": "Agent {name} {change} ({level})",
    "workspace.tool.toggled": "Tool {toolName} enabled: {enabled}",
    "workspace.settings.changed": "Setting changed: {key} ({scope})",
    "workspace.initialized": "Workspace initialized: {path} ({action})",
    "workspace.trust.change.requested": "Asked to make {workspaceCwd} {desiredState}",
    "workspace.github.setup.completed": "GitHub setup completed ({releaseTag})",
    "workspace.extensions.changed": "Extensions changed: {refreshed} refreshed, {failed} failed",
    "workspace.mcp.budget_warning": "MCP budget: {liveCount} of {budget} servers running",
    "workspace.mcp.child_refused": "MCP servers refused: the budget of {budget} is used up",
    "workspace.mcp.server_restarted": "MCP server {serverName} restarted in {durationMs} ms",
    "workspace.mcp.server_restart_refused": "MCP server {serverName} not restarted: {reason}",
    "workspace.mcp.server_changed": "MCP server {serverName}: {action}",
    "auth.device_flow.started": "Login to {providerId} started",
    "auth.device_flow.authorized": "Logged in to {providerId}",
    "auth.device_flow.failed": "Login failed: {errorKind}",
    "auth.device_flow.cancelled": "Login cancelled",
}
NEWS_TYPES = _TEMPLATES.keys()

# By stop reason: the endings of a turn that nothing else on the stream explains.
_CUT_SHORT = {
    "max_tokens": "The turn stopped at the token limit",
    "max_turn_requests": "The turn stopped at the request limit",
    "refusal": "The model refused to go on",
}


def news(event: UiEvent) -> str | None:
    """The line for a turn's end or one of `NEWS_TYPES`, unless it lacks a field that the line needs."""
    if event["type"] == "assistant.done":
        return _CUT_SHORT.get(event.get("reason", ""))
    scalars = {key: pretty(value) for key, value in event.items() if isinstance(value, str | int | float)}
    try:
        return _TEMPLATES[event["type"]].format_map(scalars)
    except KeyError:
        return None
