"""Who or what decides a turn's permission requests."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from typing import Literal, get_args

from qwenctl.client.address import is_loopback
from qwenctl.client.connection import Connection
from qwenctl.client.paths import workspace_root
from qwenctl.errors import InputError
from qwenctl.flows.permission_request import ALLOW_ONCE, PermissionRequest, Vote

Approve = Literal["ask", "none", "edits", "all", "wait"]
# Gets the request and a way to tell whether it is still open. None leaves it unanswered.
Asker = Callable[[PermissionRequest, Callable[[], bool]], Vote | None]

# Tool names change between daemon releases; kinds do not.
_KINDS = {"shell": "execute", "edit": "edit"}
# No substitution anywhere, as even quoted text is evaluated by some builtins, and no operator outside quotes.
_NEVER = r"[$`\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]"
_PLAIN_WORDS = r"""(?:[^;&|<>()'"\\]|'[^']*'|"[^"\\]*")*+"""
_NEVER_ON_WINDOWS = r"[;&|<>()%^!]"  # its shells quote differently


def is_one_command(command: str, *, on_windows: bool = False) -> bool:
    """Whether a shell would run this without chaining, substituting or redirecting."""
    if re.search(_NEVER, command):
        return False
    return (
        not re.search(_NEVER_ON_WINDOWS, command) if on_windows else bool(re.fullmatch(_PLAIN_WORDS, command))
    )


class Rule:
    """`TOOL` or `TOOL:GLOB`."""

    def __init__(self, text: str) -> None:
        tool, colon, glob = text.partition(":")
        self._tool, self._glob = tool.strip().lower(), glob.strip() if colon else None
        if not re.fullmatch(r"[\w.-]+", self._tool) or self._glob == "":
            hint = "Write TOOL or TOOL:GLOB, such as 'shell:pytest *', 'edit:src/*' or agent."
            raise InputError(f"{text!r} is not a rule for --allow", hint=hint)

    def allows(self, request: PermissionRequest, conn: Connection) -> bool:
        if request.kind != _KINDS.get(self._tool) and request.tool_name.lower() != self._tool:
            return False
        if self._glob is None:
            return True
        if request.kind == "execute":
            command = str(request.input.get("command") or "").strip()
            is_plain = is_one_command(command, on_windows=not workspace_root(conn).startswith("/"))
            # `pytest *` also means `pytest` alone.
            return is_plain and (fnmatchcase(command, self._glob) or self._glob == f"{command} *")
        if request.paths:
            return all(_path_matches(path, self._glob, conn) for path in request.paths)
        return isinstance(url := request.input.get("url"), str) and fnmatchcase(url, self._glob)


def _path_matches(path: str, glob: str, conn: Connection) -> bool:
    """A relative glob matches only inside the workspace, and a link only if its target does too."""
    root = workspace_root(conn)
    is_posix = root.startswith("/")
    if path.startswith("~") or (is_posix and "\\" in path):  # the daemon may read these otherwise than we do
        return False
    root, path = root.replace("\\", "/"), path.replace("\\", "/")
    joined = posixpath.join("" if not is_posix and _is_absolute(path) else root, path)
    spellings = {posixpath.normpath(joined)}
    if is_loopback(conn.url):
        spellings.add(os.path.realpath(joined).replace("\\", "/"))
    if _is_absolute(glob):
        return all(fnmatchcase(spelling, glob) for spelling in spellings)
    inside, glob = root.rstrip("/") + "/", posixpath.normpath(glob)
    return all(
        spelling.startswith(inside)
        and any(fnmatchcase(spelling.removeprefix(inside), form) for form in (glob, glob.replace("**/", "")))
        for spelling in spellings
    )


def _is_absolute(path: str) -> bool:
    return bool(re.match(r"/|[A-Za-z]:[/\\]", path))


class Policy:
    """`allow` rules come first, then `approve`. Only a person answers a question or leaves plan mode."""

    def __init__(
        self, approve: Approve = "none", allow: Iterable[str] = (), *, ask: Asker | None = None
    ) -> None:
        if approve not in get_args(Approve):
            raise InputError(f"approve is one of {', '.join(get_args(Approve))}, not {approve!r}")
        if approve == "ask" and ask is None:
            raise InputError("--approve ask needs a terminal", hint="Choose none, edits, all or wait.")
        self._approve, self._ask = approve, ask
        self._rules = [Rule(text) for text in allow]
        if approve == "edits":
            self._rules.append(Rule("edit:*"))

    def decide(
        self, request: PermissionRequest, conn: Connection, is_open: Callable[[], bool]
    ) -> Vote | None:
        """The vote to cast, or None to leave the request to another client."""
        is_routine = request.can_allow_once and not (request.questions or request.leaves_plan_mode)
        if is_routine and (self._approve == "all" or any(rule.allows(request, conn) for rule in self._rules)):
            return Vote(ALLOW_ONCE)
        if self._approve == "ask" and self._ask:
            return self._ask(request, is_open) if is_open() else None
        return None if self._approve == "wait" else request.refusal()
