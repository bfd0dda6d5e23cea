"""The JSON files in which a workspace configures its agent.

The daemon empties a settings file that does not parse, and goes on without its deny rules. So work that
would make it read one checks the file first.
"""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from qwenctl.client import files
from qwenctl.client.connection import Connection
from qwenctl.errors import DaemonError, InputError, NotFound, Unsupported

SETTINGS = ".qwen/settings.json"
MCP_SERVERS = ".mcp.json"
_STRING_OR_COMMENT = r'(?s)("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/'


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
        reply = files.read(conn, name)
        if not reply["truncated"]:
            parse(reply["content"], name)


def require_readable_here(project: Path) -> None:
    with suppress(OSError):
        parse((project / SETTINGS).read_text("utf-8", "replace"), SETTINGS)
