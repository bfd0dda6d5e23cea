"""The names that the completion scripts look up at each Tab."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from qwenctl.cli.context import App
from qwenctl.cli.output import one_line
from qwenctl.client import mcp, sessions
from qwenctl.client.connection import Connection
from qwenctl.config import profiles
from qwenctl.flows.mcp import saved_names

# Each name with its description.
Names = Iterator[tuple[str, str]]

_RECENT_SESSIONS = 100
# A session without a title of its own goes by its first prompt, which can have any length.
_LONGEST_TITLE = 60


def name_lines(app: App, kind: str, typed: str) -> str:
    """A line of `name<TAB>description` for each name. The shell picks those that fit what was `typed`."""
    names = _SOURCES[kind](app, typed)
    return "".join(
        f"{name}\t{one_line(description)[:_LONGEST_TITLE]}\n" for name, description in names if _is_word(name)
    )


def _is_word(name: str) -> bool:
    """Whether it comes back unchanged from a command line, and is not taken for an option or a home."""
    return bool(name) and name == one_line(name).strip() and not name.startswith(("-", "~"))


def _connect(app: App) -> Connection:
    app.options.token = app.options.token or os.environ.get("QWENCTL_COMPLETION_TOKEN")
    # Any real keyring may put up a dialog.
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.null.Keyring"
    return app.connect()


def _sessions(app: App, typed: str, *, archived: bool = False) -> Names:
    """Each session by its title if that names it alone, and else, or once the id is begun, by its id."""
    conn = _connect(app)
    state = "archived" if archived else "active"
    rows = sessions.list_page(conn, size=_RECENT_SESSIONS, archive_state=state)["sessions"]
    titles = {row["sessionId"]: row.get("displayName") or "" for row in rows}
    uses = Counter(["last", *titles.values()])
    if titles and not archived:
        yield "last", "The most recently active session"
    for session_id, title in titles.items():
        goes_by_title = uses[title] == 1 and len(title) <= _LONGEST_TITLE and _is_word(title)
        if goes_by_title:
            yield title, session_id[:8]
        if not goes_by_title or (typed and session_id.startswith(typed)):
            yield session_id, title


def _profiles(app: App, typed: str) -> Names:
    config = profiles.load()
    return ((name, config.profile(name).url) for name in config.names)


def _servers(app: App, typed: str) -> Names:
    """Those in the settings, and those that a running agent has found. An idle agent is left asleep."""
    conn = _connect(app)
    found = {server["name"]: "" for server in mcp.servers(conn)["servers"]}
    for scope, names in reversed(saved_names(conn).items()):
        found |= dict.fromkeys(names, f"In the {scope} settings")
    return iter(found.items())


_SOURCES: dict[str, Callable[[App, str], Names]] = {
    "session": _sessions,
    "archived": partial(_sessions, archived=True),
    "profile": _profiles,
    "server": _servers,
}
