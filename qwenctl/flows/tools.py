"""The agent's tools with their true state.

The agent lists the tools that were enabled when it started, and calls them all enabled for as long as it
runs. New sessions go by the workspace's settings, so those are read as well.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote, unquote

from qwenctl.client import daemon, tools
from qwenctl.client.connection import Connection
from qwenctl.client.paths import workspace_root
from qwenctl.client.replies import Json
from qwenctl.config.files import state_folder
from qwenctl.errors import Failed
from qwenctl.flows import transfer
from qwenctl.flows.content import decode_text
from qwenctl.flows.lookup import pick
from qwenctl.flows.project_files import SETTINGS, parse
from qwenctl.flows.runtime import awake


def list_all(conn: Connection) -> list[Json]:
    with awake(conn):
        reply = tools.list_all(conn)
    if reply.get("errors"):
        problem = reply["errors"][0]
        raise Failed(f"the agent did not list its tools: {problem.get('error') or problem['status']}")
    rows = {row["name"]: row for row in reply["tools"]}
    for name in _enabled_lately(conn):
        rows.setdefault(name, {"name": name, "enabled": True})
    for name in _disabled(conn):
        rows[name] = {**rows.get(name, {"name": name}), "enabled": False}
    return [rows[name] for name in sorted(rows)]


def named(conn: Connection, names: Sequence[str]) -> list[Json]:
    rows = list_all(conn)
    return [pick("tool", name, rows, ("name", "displayName")) for name in names]


def set_enabled(conn: Connection, tool: Json, *, enabled: bool) -> Json:
    changed = tool["enabled"] != enabled
    if changed:
        if enabled and "description" not in tool:
            _notes(conn).mkdir(parents=True, exist_ok=True)
            (_notes(conn) / quote(tool["name"], safe="")).write_text(_daemon_pid(conn))
        tools.set_enabled(conn, tool["name"], enabled=enabled)
    return {"toolName": tool["name"], "enabled": enabled, "changed": changed}


def _disabled(conn: Connection) -> list[str]:
    file = transfer.stat_if_there(conn, SETTINGS)
    settings = parse(decode_text(transfer.read_whole(conn, file), SETTINGS) if file else "", SETTINGS)
    return list(settings.get("tools", {}).get("disabled", []))


def _notes(conn: Connection) -> Path:
    """A file for each tool that was enabled after the agent started, which no list of the daemon has."""
    key = hashlib.sha256(f"{conn.url} {workspace_root(conn)}".encode()).hexdigest()[:16]
    return state_folder() / "enabled-tools" / key


def _enabled_lately(conn: Connection) -> list[str]:
    notes = list(_notes(conn).glob("*"))
    pid = _daemon_pid(conn) if notes else None
    return [unquote(note.name) for note in notes if note.read_text() == pid]


def _daemon_pid(conn: Connection) -> str:
    return str(daemon.status(conn)["daemon"]["pid"])
