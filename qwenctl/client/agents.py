"""Definitions of subagents. A scope is `workspace` or `global`."""

from typing import TYPE_CHECKING, Unpack

from qwenctl.client.bodies import call_with_nulls, camel_cased
from qwenctl.client.connection import Connection
from qwenctl.client.paths import primary_only, twin
from qwenctl.client.replies import Json
from qwenctl.client.scopes import scoped

if TYPE_CHECKING:
    from qwenctl.client.types import AgentFields


def list_all(conn: Connection) -> Json:
    """Built-in agents too, all without their system prompts."""
    return conn.call("GET", twin(conn, "/workspace/agents"))


def get(conn: Connection, name: str, *, scope: str | None = None) -> Json:
    """One definition with its system prompt."""
    return conn.call("GET", scoped(conn, scope, "/workspace/agents/{}", name), query={"scope": scope})


def create(
    conn: Connection,
    name: str,
    *,
    description: str,
    system_prompt: str,
    scope: str = "workspace",
    **fields: "Unpack[AgentFields]",
) -> Json:
    """Never replaces: a name that the scope has already is `agent_already_exists`."""
    body = {"name": name, "description": description, "systemPrompt": system_prompt, "scope": scope}
    return call_with_nulls(conn, "POST", scoped(conn, scope, "/workspace/agents"), body | camel_cased(fields))


def update(
    conn: Connection,
    name: str,
    *,
    description: str | None = None,
    system_prompt: str | None = None,
    scope: str | None = None,
    **fields: "Unpack[AgentFields]",
) -> Json:
    """Change the given fields and keep the others. `changed` tells whether any differed."""
    body = {"description": description, "systemPrompt": system_prompt, **camel_cased(fields)}
    route = scoped(conn, scope, "/workspace/agents/{}", name)
    return call_with_nulls(conn, "POST", route, body, query={"scope": scope})


def delete(conn: Connection, name: str, *, scope: str | None = None) -> None:
    """Without a scope, the primary workspace deletes from both. A built-in agent is `agent_readonly`."""
    conn.request("DELETE", scoped(conn, scope, "/workspace/agents/{}", name), query={"scope": scope})


def draft(conn: Connection, *, description: str) -> Json:
    """Have the model write a name, a description and a system prompt. Nothing is saved."""
    route = primary_only(conn, "/workspace/agents/generate")
    return conn.call("POST", route, body={"description": description}, usual_timeout=330)
