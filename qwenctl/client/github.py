"""GitHub, as reached from the daemon's host."""

from qwenctl.client.connection import Connection
from qwenctl.client.paths import primary_only, rooted
from qwenctl.client.replies import Json


def pull_requests(conn: Connection) -> Json:
    """The open ones. Needs a logged-in `gh` on the daemon's host. Not on 0.20.1."""
    return conn.call("GET", rooted(conn, "/github/prs"))


def create_pull_request(
    conn: Connection,
    *,
    title: str,
    body: str | None = None,
    base: str | None = None,
    head: str | None = None,
    cwd: str | None = None,
) -> Json:
    """Needs a logged-in `gh` on the daemon's host. Not on 0.20.1."""
    fields = {"title": title, "body": body, "base": base, "head": head}
    return conn.call("POST", rooted(conn, "/github/prs/create"), query={"cwd": cwd}, body=fields)


def default_branch(conn: Connection) -> Json:
    """The branch that pull requests go to by default. Not on 0.20.1."""
    return conn.call("GET", rooted(conn, "/github/default-branch"))


def set_up_actions(conn: Connection, *, consent: bool) -> Json:
    """Download Qwen Code's workflow files into `.github/workflows`. Refused without `consent`."""
    return conn.call(
        "POST", primary_only(conn, "/workspace/setup-github"), body={"consent": consent}, usual_timeout=90
    )
