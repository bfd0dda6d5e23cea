"""The JSON files in which a workspace configures its agent.

The daemon empties a settings file that does not parse, and goes on without its deny rules. Many routes read
the file, GETs too, so a connection checks it before each of them.
"""

import base64
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from qwenctl.client import files
from qwenctl.client.connection import Connection
from qwenctl.client.paths import in_primary, primary_root
from qwenctl.errors import DaemonError, InputError, NotFound, Unsupported
from qwenctl.flows.sessions import live_status

SETTINGS = ".qwen/settings.json"
MCP_SERVERS = ".mcp.json"
_STRING_OR_COMMENT = r'(?s)("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/'
# Those that stop work or mend the file have to stay open. An unlisted route counts as one that reads it.
_LEAVES_SETTINGS_UNREAD = (
    r"(/workspace|/workspaces/[^/]+)?"
    r"/(health|capabilities|daemon|usage|file|list|glob|stat|git|env|init|auth|agents|memory|sessions"
    r"|session/[^/]+(?!/(load|resume|branch|fork|side-task|transcript|turns|turn-index)\b))(/.*)?"
    r"|/workspaces/[^/]+"
)
_ATTACHES = r"/session/([^/]+)/(load|resume)"


def parse(text: str, name: str) -> Any:
    """JSON with comments."""
    plain = re.sub(_STRING_OR_COMMENT, lambda match: match[1] or "\n" * match[0].count("\n"), text)
    try:
        return json.loads(plain.removeprefix("\ufeff").rstrip() or "{}")
    except (ValueError, RecursionError) as error:
        message = f"the workspace's {name} is not valid JSON: {error}"
        raise InputError(
            message, hint="Correct it; the daemon would drop all of it.", code="bad_settings"
        ) from None


def require_readable(conn: Connection, name: str = SETTINGS) -> None:
    with suppress(NotFound, DaemonError, Unsupported):  # there is none, or the daemon will not show it
        # As bytes, since the route for text also reads UTF-16, and the settings loader does not.
        reply = files.read_bytes(conn, name, max_bytes=files.LARGEST_READ)
        if reply["sizeBytes"] <= files.LARGEST_READ:
            parse(base64.b64decode(reply["contentBase64"]).decode(errors="replace"), name)


def guard_settings(conn: Connection, path: str) -> None:
    """A `Connection`'s guard: refuses a request that would make the daemon empty its settings file."""
    if re.fullmatch(_LEAVES_SETTINGS_UNREAD, path):
        return
    reads_primary = not path.startswith(("/workspaces/", "/session"))
    try:
        require_readable(conn.with_workspace(None) if reads_primary else conn)
    except InputError as error:
        if reads_primary and not in_primary(conn):
            error.hint = f"{error.hint} It is that of the primary workspace, {primary_root(conn)}."
        attaching = re.fullmatch(_ATTACHES, path)
        if not (attaching and live_status(conn, attaching[1])):  # a live session has its settings already
            raise


def require_readable_here(project: Path) -> None:
    with suppress(OSError):
        parse((project / SETTINGS).read_text("utf-8", "replace"), SETTINGS)
