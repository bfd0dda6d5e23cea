"""Subagent definitions as a workspace's sessions see them."""

import re
from collections.abc import Sequence
from contextlib import suppress

from qwenctl.client import agents, files
from qwenctl.client.connection import Connection
from qwenctl.client.paths import in_primary
from qwenctl.client.replies import Json
from qwenctl.errors import DaemonError, InputError, NotFound
from qwenctl.flows import models, tools
from qwenctl.flows.levels import ROUTE_SCOPES, Scope, scope_of
from qwenctl.flows.lookup import pick

_MODEL_KEYWORDS = ("inherit", "fast")


def list_all(conn: Connection) -> list[Json]:
    rows: list[Json] = agents.list_all(conn)["agents"]
    if not in_primary(conn):  # where the daemon lists only the workspace's own
        own = {row["name"] for row in rows}
        shared = agents.list_all(conn.with_workspace(None))["agents"]
        rows += [row for row in shared if row["level"] != "project" and row["name"] not in own]
    return rows


def named(conn: Connection, name: str, scope: Scope | None) -> Json:
    """The whole definition: the one in `scope`, or else the one that sessions use."""
    rows = [row for row in list_all(conn) if scope in (None, scope_of(row["level"]))]
    if scope != "workspace" and all(row["name"] != name for row in rows):
        with suppress(NotFound):  # the list hides a user's agent behind a project's of the same name
            return agents.get(conn, name, scope="global")
    level = scope_of(pick("agent", name, rows)["level"])
    if level in ROUTE_SCOPES:
        return agents.get(conn, name, scope=ROUTE_SCOPES[level])
    return agents.get(conn.with_workspace(None), name)


def writable_scope(agent: Json) -> str:
    if (scope := ROUTE_SCOPES.get(scope_of(agent["level"]))) is None:
        raise InputError(
            f"{agent['name']} is read-only: its scope is {agent['level']}", code="agent_readonly"
        )
    return scope


def at_risk_in_a_rewrite(conn: Connection, agent: Json) -> list[str]:
    """The daemon saves only the keys that it knows, and no comments. It serves only workspace files."""
    try:
        text = files.read(conn, agent["filePath"])["content"]
    except DaemonError:
        return ["any comments and unknown keys"]
    head = "".join(re.split(r"(?m)^\ufeff?---\s*$", text)[1:2])
    known = agent.keys() - {"kind", "level"}  # the daemon's own additions
    unknown = [key for key in re.findall(r"""(?m)^["']?([\w-]+)["']?:""", head) if key not in known]
    return ["comments"] * bool(re.search(r"\s#", re.sub(r'".*"|\'.*\'', "", head))) + unknown


def checked_tools(conn: Connection, names: Sequence[str] | None) -> list[str] | None:
    """The daemon saves any name. Those of MCP tools pass unchecked: their server may be off now."""
    if not names:
        return None
    of_servers = [name for name in names if name.startswith("mcp__")]
    built_in = tools.named(conn, [name for name in names if name not in of_servers])
    return [tool["name"] for tool in built_in] + of_servers


def checked_model(conn: Connection, name: str | None) -> str | None:
    """A model in the spelling of agent definitions."""
    if name is None or name in _MODEL_KEYWORDS:
        return name
    model = models.named(conn, name)
    return f"{model['authType']}:{model['baseModelId']}"
