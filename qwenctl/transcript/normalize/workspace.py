"""Frames about the workspace: settings, memory, MCP servers, extensions and the device flow."""

from __future__ import annotations

from typing import TYPE_CHECKING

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
)
from qwenctl.transcript.redact import REDACTED, is_secret_key, redact
from qwenctl.transcript.values import Json, as_list, as_object, is_number, is_text, objects, pick, string

if TYPE_CHECKING:
    from qwenctl.transcript.types import UiEvent

_BUDGET: dict[str, Check] = {"liveCount": is_number, "reservedCount": is_number, "budget": is_number}
_REFUSED_SERVER: dict[str, Check] = {
    "name": is_text,
    "transport": is_text,
    "reason": one_of("budget_exhausted"),
}
_FLOW: dict[str, Check] = {"deviceFlowId": is_text}
_is_server_action = one_of("added", "removed", "approve", "enable", "disable", "authenticate", "clear-auth")
_is_extension_status = one_of("installed", "enabled", "disabled", "updated", "uninstalled", "failed")


def _are_memory_scopes(scopes: object) -> bool:
    return isinstance(scopes, list) and all(scope in ("user", "project") for scope in scopes)


def _are_toggled_skills(skills: object) -> bool:
    checks: dict[str, Check] = {"name": is_text, "enabled": is_flag}
    return bool(as_list(skills)) and all(satisfies(as_object(skill), checks) for skill in as_list(skills))


_MANAGED_MEMORY: dict[str, Check] = {
    "scope": is_text,
    "source": is_text,
    "taskId": is_text,
    "touchedScopes": _are_memory_scopes,
}
_FILE_MEMORY: dict[str, Check] = {
    "scope": one_of("workspace", "global"),
    "filePath": is_text,
    "mode": one_of("append", "replace"),
    "bytesWritten": is_number,
}
_SKILL_TOGGLE: dict[str, Check] = {
    "id": is_text,
    "kind": one_of("skill_toggle"),
    "skills": _are_toggled_skills,
    "activation": one_of("applied", "deferred", "reconciling", "partial"),
    "sessionsRefreshed": is_number,
    "sessionsFailed": is_number,
}


def _memory(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    checks = _MANAGED_MEMORY if data.get("scope") == "managed" else _FILE_MEMORY
    return [event(base, "workspace.memory.changed", **require(data, checks))]


def _setting(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    key = require(data, {"key": is_text})["key"]
    is_toggle = is_string(data.get("scope", "")) and satisfies(as_object(data.get("mutation")), _SKILL_TOGGLE)
    mutation = data["mutation"] if is_toggle else None
    scope = string(data, "scope", default="workspace")
    changed = event(base, "workspace.settings.changed", key=key, scope=scope, mutation=mutation)
    if "value" in data:
        is_secret = is_secret_key(key.rpartition(".")[2]) and not isinstance(data["value"], dict)
        changed["value"] = REDACTED if is_secret else redact(data["value"])
        if is_secret and "rawEvent" in changed:
            changed["rawEvent"]["data"]["value"] = REDACTED
    return [changed]


def _settings_reloaded(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    if data is not frame.get("data"):
        raise Malformed
    fields = {"key": "settings_reloaded", "scope": "workspace", "value": redact(data)}
    return [event(base, "workspace.settings.changed", **fields)]


def _github_setup(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    fields = require(data, {"releaseTag": is_text, "readmeUrl": is_text})
    fields["secretsUrl"] = string(data, "secretsUrl")
    fields["workflows"] = as_list(data.get("workflows"))
    fields["warnings"] = list(filter(is_string, as_list(data.get("warnings"))))
    return [event({**base, **pick(data, ["gitignore"])}, "workspace.github.setup.completed", **fields)]


def _require_budget(data: Json, frame: Json, checks: dict[str, Check]) -> Json:
    if data is not frame.get("data"):
        raise Malformed("non-object payload")
    return require(data, {**_BUDGET, **checks})


def _budget_warning(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    fields = _require_budget(data, frame, {"thresholdRatio": is_number, "mode": one_of("warn", "enforce")})
    return [event(base, "workspace.mcp.budget_warning", **fields)]


def _servers_refused(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    fields = _require_budget(data, frame, {})
    servers = objects(data.get("refusedServers"))
    refused = [pick(server, _REFUSED_SERVER) for server in servers if satisfies(server, _REFUSED_SERVER)]
    if not refused:
        raise Malformed
    return [event(base, "workspace.mcp.child_refused", refusedServers=refused, **fields)]


def _server_change(action: str) -> Handler:
    def handle(data: Json, frame: Json, base: Json) -> list[UiEvent]:
        name = require(data, {"name": is_text})["name"]
        return [event(base, "workspace.mcp.server_changed", serverName=name, action=action)]

    return handle


def _extensions(data: Json, frame: Json, base: Json) -> list[UiEvent]:
    if is_string(data.get("status")) and not _is_extension_status(data["status"]):
        raise Malformed
    fields = require(data, {"refreshed": is_number, "failed": is_number})
    about = {key: string(data, key) or None for key in ("status", "source", "name", "version", "error")}
    return [event(base, "workspace.extensions.changed", **fields, **about)]


HANDLERS: dict[str, Handler] = {
    "memory_changed": _memory,
    "agent_changed": copying(
        "workspace.agent.changed",
        {
            "change": one_of("created", "updated", "deleted"),
            "name": is_text,
            "level": one_of("project", "user"),
        },
    ),
    "tool_toggled": copying("workspace.tool.toggled", {"toolName": is_text, "enabled": is_flag}),
    "settings_changed": _setting,
    "settings_reloaded": _settings_reloaded,
    "workspace_initialized": copying(
        "workspace.initialized", {"path": is_text, "action": one_of("created", "overwrote", "noop")}
    ),
    "trust_change_requested": copying(
        "workspace.trust.change.requested",
        {"workspaceCwd": is_text, "desiredState": one_of("trusted", "untrusted")},
        {"reason": is_string},
        ("bad trust_change_requested payload",),
    ),
    "github_setup_completed": _github_setup,
    "extensions_changed": _extensions,
    "git_branch_changed": silent,
    "git_status_changed": silent,
    "mcp_budget_warning": _budget_warning,
    "mcp_child_refused_batch": _servers_refused,
    "mcp_server_restarted": copying(
        "workspace.mcp.server_restarted", {"serverName": is_text, "durationMs": is_number}
    ),
    "mcp_server_restart_refused": copying(
        "workspace.mcp.server_restart_refused",
        {
            "serverName": is_text,
            "reason": one_of(
                "in_flight", "disabled", "budget_would_exceed", "authentication_required", "restart_failed"
            ),
        },
    ),
    "mcp_server_added": _server_change("added"),
    "mcp_server_removed": _server_change("removed"),
    "mcp_server_changed": copying(
        "workspace.mcp.server_changed", {"serverName": is_text, "action": _is_server_action}
    ),
    "auth_device_flow_started": copying(
        "auth.device_flow.started", {**_FLOW, "providerId": is_text, "expiresAt": is_number}
    ),
    "auth_device_flow_throttled": copying("auth.device_flow.throttled", {**_FLOW, "intervalMs": is_number}),
    "auth_device_flow_authorized": copying(
        "auth.device_flow.authorized",
        {**_FLOW, "providerId": is_text},
        {"expiresAt": is_number, "accountAlias": is_text},
    ),
    "auth_device_flow_failed": copying(
        "auth.device_flow.failed", {**_FLOW, "errorKind": is_text}, {"hint": is_text}
    ),
    "auth_device_flow_cancelled": copying("auth.device_flow.cancelled", _FLOW),
}
