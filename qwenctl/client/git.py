"""A workspace's Git repository.

`cwd` is the absolute path of a worktree inside the workspace, to use instead of its root.
The daemon may answer a read for the root when it does not accept the path.
"""

from qwenctl.client.connection import Connection
from qwenctl.client.paths import rooted, twin
from qwenctl.client.replies import Json


def status(conn: Connection, *, wait: bool | None = None, cwd: str | None = None) -> Json:
    """The branch and counts of changes. Without `wait` the counts may be stale or missing."""
    return _read(conn, "", cwd, wait=1 if wait else None)


def diff(conn: Connection, *, cwd: str | None = None) -> Json:
    """The files that differ from HEAD, with line counts. `available` is false outside a repository."""
    return _read(conn, "/diff", cwd)


def diff_file(conn: Connection, path: str, *, old_path: str | None = None, cwd: str | None = None) -> Json:
    """One file's `hunks` against HEAD. Give `old_path` for a renamed file."""
    return _read(conn, "/diff/file", cwd, path=path, oldPath=old_path)


def log(
    conn: Connection,
    *,
    limit: int | None = None,
    skip: int | None = None,
    range: str | None = None,
    all_refs: bool | None = None,
    search: str | None = None,
    cwd: str | None = None,
) -> Json:
    """Commits as `entries`, newest first. Page with `skip` while `hasMore`."""
    return _read(
        conn, "/log", cwd, limit=limit, skip=skip, range=range, all=1 if all_refs else None, search=search
    )


def show(conn: Connection, sha: str, *, cwd: str | None = None) -> Json:
    """One commit's message and files."""
    return _read(conn, "/log/commit", cwd, sha=sha)


def branches(conn: Connection, *, cwd: str | None = None) -> Json:
    """Local and remote branches, and tags. Not on 0.20.1."""
    return _read(conn, "/branches", cwd)


def create_branch(
    conn: Connection, name: str, *, start_point: str | None = None, cwd: str | None = None
) -> Json:
    """Also checks the new branch out. Not on 0.20.1."""
    return _change(conn, "/branch", cwd, name=name, startPoint=start_point)


def checkout(conn: Connection, ref: str, *, cwd: str | None = None) -> Json:
    """Switches the files under every session of the workspace. Not on 0.20.1."""
    return _change(conn, "/checkout", cwd, ref=ref)


def commit(conn: Connection, *, message: str, stage_all: bool | None = None, cwd: str | None = None) -> Json:
    """Commit what is staged; `stage_all` takes untracked files too. Not on 0.20.1."""
    return _change(conn, "/commit", cwd, message=message, all=stage_all)


def pull(
    conn: Connection,
    *,
    rebase: bool | None = None,
    fetch_only: bool | None = None,
    stash: bool | None = None,
    force: bool | None = None,
    cwd: str | None = None,
) -> Json:
    """`stash` keeps local changes across the pull, and `force` discards them. Not on 0.20.1."""
    return _change(conn, "/pull", cwd, rebase=rebase, fetchOnly=fetch_only, stash=stash, force=force)


def push(
    conn: Connection, *, set_upstream: bool | None = None, force: bool | None = None, cwd: str | None = None
) -> Json:
    """Push the current branch with the credentials of the daemon's user. Not on 0.20.1."""
    return _change(conn, "/push", cwd, setUpstream=set_upstream, force=force)


def remotes(conn: Connection, *, cwd: str | None = None) -> Json:
    """Names and URLs. Not on 0.20.1."""
    return conn.call("GET", rooted(conn, "/git/remotes"), query={"cwd": cwd})


def add_remote(conn: Connection, name: str, *, url: str, cwd: str | None = None) -> Json:
    """Fetches nothing. Not on 0.20.1."""
    return conn.call("POST", rooted(conn, "/git/remote"), query={"cwd": cwd}, body={"name": name, "url": url})


def remove_remote(conn: Connection, name: str, *, cwd: str | None = None) -> Json:
    """Its remote-tracking branches go too. Not on 0.20.1."""
    return conn.call("POST", rooted(conn, "/git/remote/remove"), query={"cwd": cwd}, body={"name": name})


def _read(conn: Connection, suffix: str, cwd: str | None, **query: object) -> Json:
    return conn.call("GET", _route(conn, suffix, cwd), query={**query, "cwd": cwd})


def _change(conn: Connection, suffix: str, cwd: str | None, **body: object) -> Json:
    return conn.call("POST", _route(conn, suffix, cwd), query={"cwd": cwd}, body=body)


def _route(conn: Connection, suffix: str, cwd: str | None) -> str:
    # The plain routes ignore `cwd`, and would act on the root.
    return twin(conn, "/workspace/git" + suffix) if cwd is None else rooted(conn, "/git" + suffix)
