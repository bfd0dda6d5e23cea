"""`qwenctl git`: the workspace's repository, read through the daemon."""

import re
from typing import Annotated

import typer
from typer import Argument, Option

from qwenctl.cli.cells import when
from qwenctl.cli.context import App, app_of
from qwenctl.cli.output import Columns, utf8
from qwenctl.client import git
from qwenctl.client.connection import Connection
from qwenctl.client.paths import workspace_root
from qwenctl.client.replies import Json
from qwenctl.errors import Failed, InputError, NotFound
from qwenctl.flows import patch
from qwenctl.transcript.sanitize import printable

commands = typer.Typer()

_LARGEST_PAGE = 200
_USUAL_COMMITS = 30
_LINE_COLORS = {"+": 32, "-": 31, "@": 36, "d": 1}


def _kind(row: Json) -> str:
    if row.get("oldPath"):
        return f"renamed from {row['oldPath']}"
    return "untracked" if row["isUntracked"] else "deleted" if row["isDeleted"] else "changed"


_STAT_COLUMNS: Columns = {"path": "path", "change": _kind, "added": "added", "removed": "removed"}


@commands.command()
def status(ctx: typer.Context) -> None:
    """Show the branch, and count the changes.

    `qwenctl git diff --stat` names the files.

    Examples:
      qwenctl git status
    """
    app = app_of(ctx)
    conn = app.connect()
    with app.out.spinner("Asking git"):
        reply = git.status(conn, wait=True)
    if "staged" not in reply:
        raise _no_repository(conn)
    app.out.fields(
        reply,
        {
            "branch": lambda row: f"{row['branch']}{' (detached)' if row.get('detached') else ''}",
            "upstream": lambda row: f"{row['ahead']} ahead, {row['behind']} behind" * row["hasUpstream"],
            "under way": "operation",
            **{name: name for name in ("staged", "unstaged", "untracked")},
            "conflicted": lambda row: row["conflicted"] or None,
            "stashes": lambda row: row["stashCount"] or None,
        },
    )


def _no_repository(conn: Connection) -> Failed:
    return Failed(f"git can read no repository at {workspace_root(conn)}", code="git_unavailable")


@commands.command()
def diff(
    ctx: typer.Context,
    paths: Annotated[
        list[str] | None,
        Argument(metavar="PATH", help="Only these files or folders, from the repository's root."),
    ] = None,
    stat: Annotated[bool, Option("--stat", help="List the files with their line counts instead.")] = False,
    tracked: Annotated[bool, Option("--tracked", help="Leave out untracked files.")] = False,
) -> None:
    """Print what differs from HEAD, untracked files included, as a patch for `git apply`.

    The daemon names at most 50 files, and gives at most 400 lines of a tracked file's diff and none of a
    binary one. What is left out is named on stderr, and the exit code is 1.

    Examples:
      qwenctl git diff | qwenctl prompt "Review this" -
      qwenctl git diff --stat src
    """
    app = app_of(ctx)
    conn = app.connect()
    with app.out.spinner("Asking git"):
        found = patch.changes(conn, paths or [], untracked=not tracked)
        built = patch.build(conn, [] if stat else found.files)
    report = {"files": found.files} if stat else {"files": found.files, "patch": built.text}
    gaps = [f"  {each['path']}: {each['reason']}" for each in built.omitted]
    if found.hidden:
        gaps.append(f"  {found.hidden} changed files that the daemon does not name")
    if not (gaps and app.options.json):
        if stat:
            app.out.table(found.files, _STAT_COLUMNS, empty="Nothing has changed.")
        elif app.options.json:
            app.out.json(report)
        else:
            _print_patch(app, built.text)
    if gaps:
        raise Failed(
            "the diff is incomplete",
            hint="\n".join(["Left out:", *gaps]),
            code="truncated",
            partial={**report, "omitted": built.omitted, "hiddenCount": found.hidden},
        )


def _print_patch(app: App, text: str) -> None:
    if not app.out.color:
        app.out.write(text)
        return
    painted = re.sub(
        r"(?m)^[-+@d].*", lambda line: f"\x1b[{_LINE_COLORS[line[0][0]]}m{line[0]}\x1b[0m", printable(text)
    )
    app.out.write_bytes(utf8(painted))


@commands.command()
def log(
    ctx: typer.Context,
    revisions: Annotated[
        str | None, Argument(metavar="RANGE", help="A branch, a commit, or a range such as main..topic.")
    ] = None,
    limit: Annotated[
        int | None,
        Option(
            "--limit",
            "-n",
            metavar="N",
            min=0,
            help=f"How many commits; 0 is all. Default: {_USUAL_COMMITS}.",
        ),
    ] = None,
    search: Annotated[
        str | None,
        Option("--search", metavar="TEXT", help="Only commits with this in the message or author."),
    ] = None,
) -> None:
    """List commits, newest first.

    Examples:
      qwenctl git log -n 5
      qwenctl git log HEAD~3..HEAD --json
    """
    app = app_of(ctx)
    # The daemon silently takes HEAD in place of any other spelling.
    if revisions is not None and not re.fullmatch(r"(?!-|\.\.)[A-Za-z0-9_./~^-]+", revisions):
        raise InputError(
            f"the daemon does not accept the range {revisions!r}", hint="Write it as main..topic."
        )
    conn = app.connect()
    if revisions or search:
        conn.require_recent("filter the log", "Upgrade it, or leave out RANGE and --search.")
    limit = _USUAL_COMMITS if limit is None else limit
    commits: list[Json] = []
    has_more = True
    with app.out.spinner("Asking git"):
        while has_more and (not limit or len(commits) < limit):
            size = min(limit - len(commits), _LARGEST_PAGE) if limit else _LARGEST_PAGE
            page = git.log(conn, limit=size, skip=len(commits), range=revisions, search=search)
            if not page["available"]:
                raise NotFound(f"git knows no {revisions}") if revisions else _no_repository(conn)
            commits += page["entries"]
            has_more = page["hasMore"] and page["entries"]
    app.out.table(
        commits,
        {
            "commit": "shortSha",
            "date": lambda row: when(app, row["authorDate"] * 1000, as_age=False),
            "author": "authorName",
            "subject": "subject",
        },
        empty="No commits.",
    )
    if has_more and app.out.is_terminal:
        app.out.notice("There are older commits; -n 0 lists them all.")
