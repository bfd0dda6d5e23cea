"""A true view of a workspace's MCP servers, and changes to them that are checked."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from qwenctl.client import mcp, mcp_config, mcp_runtime, runtime, settings
from qwenctl.client.connection import Connection
from qwenctl.client.mcp_config import Scope
from qwenctl.client.replies import Json
from qwenctl.errors import DaemonError, Failed, InputError, NotFound, TimedOut
from qwenctl.flows import lookup, project_files
from qwenctl.flows.polling import poll
from qwenctl.flows.runtime import awake

Server = Mapping[str, Any]
Servers = Mapping[str, Server]

SETTING = "mcpServers"
_SCOPES: tuple[Scope, ...] = ("workspace", "user")
_REFUSALS = {
    "disabled": "it is disabled",
    "in_flight": "it is being started already",
    "budget_would_exceed": "the workspace's budget of MCP clients is used up",
    "authentication_required": "it needs a login",
}


@contextmanager
def discovered(conn: Connection) -> Iterator[Servers]:
    """The servers by name, with the agent kept running. Before discovery the daemon's list is wrong."""
    with awake(conn):
        if not conn.supports("workspace_runtime"):
            mcp.initialize(conn)
        yield settled(conn)


def settled(conn: Connection) -> Servers:
    """The servers once none is still being connected. For use inside `discovered`."""

    def probe() -> Servers | None:
        if conn.supports("workspace_runtime"):
            state = runtime.status(conn).get("capabilities", {}).get("mcp", {})
            if state.get("state") == "starting":
                return None
            if state.get("state") == "error":
                raise Failed(
                    f"MCP discovery failed: {state['error']['message']}", code="mcp_discovery_failed"
                )
        listing = mcp.servers(conn)
        for error in listing.get("errors", []):
            if error.get("status") == "error":
                raise Failed(f"MCP discovery failed: {error.get('error')}", code="mcp_discovery_failed")
        if listing.get("discoveryState") != "completed":
            return None
        return {server["name"]: server for server in listing["servers"]}

    timeout = conn.timeout_or(mcp.CONNECT_TIMEOUT)
    return poll(probe, what="the MCP servers to connect", timeout=timeout)


def pick(servers: Servers, names: Sequence[str]) -> list[Server]:
    """The named servers, once each. Several routes would take a misspelt name and save it."""
    rows = list(servers.values())
    try:
        return [lookup.pick("MCP server", name, rows, listed_by="mcp list") for name in dict.fromkeys(names)]
    except NotFound as error:
        error.hint = f"{error.hint} After editing a settings file, run `qwenctl mcp reload`."
        raise


def reload(conn: Connection) -> Servers:
    """Have the agent follow the files as they are now. For use inside `discovered`."""
    project_files.require_readable(conn, project_files.MCP_SERVERS)
    (mcp_runtime.reload if conn.supports("workspace_runtime") else mcp.reload)(conn)
    return settled(conn)


def trouble(server: Server) -> str | None:
    """Why the server offers no tools, if it does not."""
    if server["disabled"]:
        return f"it is disabled; `qwenctl mcp enable {server['name']}` turns it on"
    if approval := server.get("approvalState"):
        return f"its approval is {approval}; `qwenctl mcp approve {server['name']}` lets it run"
    if server.get("requiresAuth"):
        return "it needs a login"
    if server["status"] != "ok":
        return f"it did not connect ({server.get('error') or server.get('errorKind') or server['mcpStatus']})"
    return None


def offerings(conn: Connection, server: Server, kind: str) -> list[Json]:
    """A server's `tools` or `resources`. The daemon gives an empty list for a broken server."""
    name = server["name"]
    reason = trouble(server)
    if not reason:
        reply = (mcp.tools if kind == "tools" else mcp.resources)(conn, name)
        reason = "; ".join(error.get("error") or error["status"] for error in reply.get("errors", []))
    if reason:
        raise Failed(f"cannot list the {kind} of {name}: {reason}", code="mcp_server_unavailable")
    return [{"serverName": name, **row} for row in reply[kind]]


def restart(conn: Connection, server: Server) -> Json:
    """The daemon's reply, always with `restarted`, and with a `reason` and `message` when that is false."""
    name = server["name"]
    try:
        reply = mcp.restart(conn, name)
    except (DaemonError, NotFound, TimedOut) as error:
        message = trouble(server) if server.get("approvalState") else error.message
        return {"serverName": name, "restarted": False, "reason": error.code, "message": message}
    attempts = reply.get("entries", [reply]) or [
        {"restarted": False, "reason": "no connection was restarted"}
    ]
    if reasons := [attempt.get("reason", "failed") for attempt in attempts if not attempt["restarted"]]:
        message = "; ".join(dict.fromkeys(_REFUSALS.get(reason, reason) for reason in reasons))
        return {**reply, "restarted": False, "reason": reasons[0], "message": message}
    return {**reply, "restarted": True, "durationMs": max(attempt["durationMs"] for attempt in attempts)}


def manage(conn: Connection, server: Server, action: mcp.Action) -> Json:
    """Enable, disable or approve a server, and return the reply with the `server` as it is afterwards."""
    name = server["name"]
    reply: Json = {"serverName": name, "action": action, "ok": True, "changed": False}
    if action != "approve" or server.get("approvalState"):  # approving any other server is an error
        reply = mcp.manage(conn, name, action=action)
    after = settled(conn)[name]
    reply = {**reply, "server": after}
    is_done = {"enable": not after["disabled"], "disable": after["disabled"]}
    if not is_done.get(action, not after.get("approvalState")):
        hint = "A pattern under mcp.excluded or mcp.allowed in the settings may decide it."
        raise Failed(f"the daemon did not {action} {name}", hint=hint, code="mcp_unchanged", partial=reply)
    return reply


def saved_names(conn: Connection) -> dict[Scope, list[str]]:
    """The servers that each settings file has an entry for, the file that wins first. Needs no agent."""
    values = next(row["values"] for row in settings.list_all(conn)["settings"] if row["key"] == SETTING)
    return {scope: list(values.get(scope) or ()) for scope in _SCOPES}


def scopes_of(conn: Connection, name: str) -> list[Scope]:
    return [scope for scope, names in saved_names(conn).items() if name in names]


def scope_to_remove(conn: Connection, name: str, wanted: Scope | None) -> Scope:
    scopes = [scope for scope in scopes_of(conn, name) if wanted in (None, scope)]
    if len(scopes) > 1:
        raise InputError(f"both the user and the workspace settings have {name}", hint="Choose with --scope.")
    if not scopes:
        raise NotFound(
            f"the {wanted or 'user and workspace'} settings have no MCP server named {name!r}",
            hint="`qwenctl mcp list` shows each one's source. One from elsewhere can only be disabled.",
            code="mcp_server_not_found",
        )
    return scopes[0]


def save(conn: Connection, name: str, scope: Scope, config: Json | None) -> None:
    """Write one server's entry, or with None remove it, and have running agents follow."""
    if not conn.supports("workspace_runtime"):
        mutation = {"operation": "set" if config else "remove", "name": name}
        settings.set_value(conn, SETTING, scope=scope, value=config or {}, mcp_server_mutation=mutation)
        mcp.reload(conn)
    elif config:
        mcp_config.save(conn, name, scope=scope, config=config)
    else:
        mcp_config.remove(conn, name, scope=scope)
