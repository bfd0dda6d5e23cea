"""A patch that `git apply` takes, from the hunks that the daemon reports.

The daemon cuts, skips and recodes without always saying so. A file that it cannot give exactly is left out
and named, so what remains still applies.
"""

import posixpath
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from qwenctl.client import git
from qwenctl.client.connection import Connection
from qwenctl.client.paths import workspace_root
from qwenctl.client.replies import Json
from qwenctl.errors import Failed, InputError, NotFound
from qwenctl.flows import transfer
from qwenctl.flows.parallel import in_order

_LARGEST_NEW_FILE = 10 << 20
_NO_NEWLINE = "\\ No newline at end of file"


class Changes(NamedTuple):
    files: list[Json]
    hidden: int  # how many more the daemon counted but did not name


class Patch(NamedTuple):
    text: str
    omitted: list[Json]  # each with its `path` and `reason`


class _Inexact(Exception):
    """Why a file's change cannot be written as a patch."""


def changes(conn: Connection, paths: Sequence[str], *, untracked: bool) -> Changes:
    """What differs from HEAD, in all or at and below `paths`."""
    reply = git.diff(conn)
    if not reply["available"]:
        raise Failed(
            f"the daemon has no diff for {workspace_root(conn)}",
            hint="It needs a git repository that has a commit and no merge or rebase under way.",
            code="git_unavailable",
        )
    rows = sorted(reply["files"], key=lambda row: row["path"])
    wanted = {posixpath.normpath(path) for path in paths}
    listed = {row["path"] for row in rows}
    # Tracked files are listed first, so after an untracked one only untracked ones can be missing.
    is_whole = (wanted and wanted <= listed) or (not untracked and any(row["isUntracked"] for row in rows))
    for path in wanted:  # a misspelt path, or a branch's name, must not pass for "no changes"
        if re.match(r"/|~/|\.\.(/|$)|[A-Za-z]:[/\\]", path):
            raise InputError(f"{path} is not a path from the repository's root")
        if not (reply["hiddenCount"] or any(_is_in(row, path) for row in rows) or _in_workspace(conn, path)):
            hint = "Paths start at the repository's root, and the diff is always against HEAD."
            raise NotFound(f"the workspace has no {path}", hint=hint, code="path_not_found")
    rows = [row for row in rows if any(_is_in(row, path) for path in wanted or ["."])]
    return Changes(
        [row for row in rows if untracked or not row["isUntracked"]], 0 if is_whole else reply["hiddenCount"]
    )


def _is_in(row: Json, path: str) -> bool:
    return PurePosixPath(row["path"]).is_relative_to(path)


def build(conn: Connection, rows: Sequence[Json]) -> Patch:
    def attempt(row: Json) -> str | Json:
        try:
            return "".join(f"{line}\n" for line in _file_patch(conn, row))
        except _Inexact as why:
            return {"path": row["path"], "reason": str(why)}

    outcomes = list(in_order(attempt, rows))
    text = "".join(each for each in outcomes if isinstance(each, str))
    return Patch(text, [each for each in outcomes if not isinstance(each, str)])


def _file_patch(conn: Connection, row: Json) -> list[str]:
    if row["isBinary"]:
        raise _Inexact("binary, or a link")
    path, old_path = row["path"], row.get("oldPath")
    old, new = _quoted(f"a/{old_path or path}"), _quoted(f"b/{path}")
    head = [f"diff --git {old} {new}"]
    hunks = _whole_file(conn, path) if row["isUntracked"] else _hunks(conn, row)
    if row["isDeleted"]:
        head, new = [*head, "deleted file mode 100644"], "/dev/null"
    elif old_path:
        head += [f"rename from {_quoted(old_path)}", f"rename to {_quoted(path)}"]
    elif not (hunks or row["isUntracked"]) and _working_file(conn, path)["sizeBytes"]:
        raise _Inexact("the daemon does not report a change of mode")
    elif row["isUntracked"] or not hunks:
        head, old = [*head, "new file mode 100644"], "/dev/null"
    elif hunks[0].startswith("@@ -0,0 "):
        # Either new or empty before; the daemon does not say. Without git's own header, both apply.
        head = [f"diff -u {old} {new}"]
    names = [f"{mark} {name}" + "\t" * (" " in name) for mark, name in (("---", old), ("+++", new))]
    return [*head, *names, *hunks] if hunks else head


def _hunks(conn: Connection, row: Json) -> list[str]:
    if not (row["added"] or row["removed"]):
        return []
    old_path = row.get("oldPath")
    reply = git.diff_file(conn, _literal(row["path"]), old_path=old_path and _literal(old_path))
    hunks = reply["hunks"]
    if reply.get("truncated") and hunks[0]["oldStart"] == 0:
        return _whole_file(conn, row["path"])
    if reply.get("truncated") or not hunks:
        raise _Inexact("its diff is over the daemon's limit of 400 lines or 1 MB")
    lines = []
    for hunk in hunks:
        marks = [line[0] for line in hunk["lines"]]
        if (marks.count(" ") + marks.count("-"), marks.count(" ") + marks.count("+")) != (
            hunk["oldLines"],
            hunk["newLines"],
        ):
            raise _Inexact("the daemon dropped some of its lines")
        lines += ["@@ -{oldStart},{oldLines} +{newStart},{newLines} @@".format_map(hunk), *hunk["lines"]]
    if [sum(line[0] == mark for line in lines) for mark in "+-"] != [row["added"], row["removed"]]:
        raise _Inexact("it changed while it was being read")
    if any("\ufffd" in line for line in lines):
        raise _Inexact("not UTF-8")
    return lines


def _whole_file(conn: Connection, path: str) -> list[str]:
    """The hunk that adds a file. The daemon's own stops at 400 lines and always ends in a newline."""
    file = _working_file(conn, path)
    if file["sizeBytes"] > _LARGEST_NEW_FILE:
        raise _Inexact(f"over {_LARGEST_NEW_FILE >> 20} MiB")
    try:
        *lines, unended = transfer.read_whole(conn, file).decode().split("\n")
    except UnicodeDecodeError:
        raise _Inexact("not UTF-8") from None
    added = [f"+{line}" for line in (*lines, *filter(None, [unended]))]
    return [f"@@ -0,0 +1,{len(added)} @@", *added, *([_NO_NEWLINE] if unended else [])] if added else []


def _working_file(conn: Connection, path: str) -> Json:
    try:
        found = _in_workspace(conn, path)
    except InputError as error:
        raise _Inexact(error.message) from None
    if not found or found["type"] != "file":
        raise _Inexact("not a file inside the workspace")
    return found


def _in_workspace(conn: Connection, path: str) -> Json | None:
    """Git's paths start at the repository's root, which may lie some folders above the workspace's."""
    if path == "." or transfer.stat_if_there(conn, ".git"):
        return transfer.stat_if_there(conn, path)
    root, parts = PurePosixPath(workspace_root(conn)).parts, tuple(path.split("/"))
    for depth in range(len(parts), 0, -1):
        if root[-depth:] == parts[:depth]:
            return transfer.stat_if_there(conn, "/".join(parts[depth:]) or ".")
    return None


def _literal(path: str) -> str:
    """The daemon hands the path to git as a pattern."""
    return f":(literal){path}"


def _quoted(name: str) -> str:
    escaped = re.sub(r'[\x00-\x1f\x7f"\\]', lambda match: f"\\{ord(match[0]):03o}", name)
    return name if escaped == name else f'"{escaped}"'
