"""Steps that the tests on the real daemon share."""

import subprocess
from contextlib import contextmanager, suppress

from qwenctl.client import events, prompts, sessions
from qwenctl.errors import NotFound
from tests.rig.model import script

TWO = ("project", "second")


def column(rows, key="name"):
    return [row[key] for row in rows]


def row(rows, name, key="name"):
    return rows[column(rows, key).index(name)]


@contextmanager
def live_session(conn, **options):
    """A new session's id, with the connection that carries its client id."""
    grant = sessions.create(conn, scope="thread", **options)
    try:
        yield conn.with_client(grant["clientId"]), grant["sessionId"]
    finally:
        with suppress(NotFound):
            sessions.close(conn, grant["sessionId"])


def send(conn, session_id, *steps):
    return prompts.send(conn, session_id, prompt=[{"type": "text", "text": script(*steps)}])


def wait_for(conn, session_id, ticket, kind="turn_complete"):
    """The data of the prompt's first frame of that type."""
    position = {"last_event_id": ticket["lastEventId"], "epoch": ticket.get("eventEpoch")}
    with events.subscribe(conn, session_id, **position) as stream:
        own = (frame for frame in stream if frame.get("promptId") == ticket["promptId"])
        frame = next(frame for frame in own if frame["type"] in (kind, "turn_complete", "turn_error"))
    assert frame["type"] == kind, frame
    return frame["data"]


def converse(conn, session_id, *steps):
    return wait_for(conn, session_id, send(conn, session_id, *steps))


def run_git(folder, *args):
    env = {"HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.check_output(["git", "-C", folder, *args], env=env, text=True).strip()


def make_repository(folder):
    """One commit, `first`, of a.txt on the branch main."""
    run_git(folder, "init", "-q", "-b", "main")
    run_git(folder, "config", "user.name", "Tester")
    run_git(folder, "config", "user.email", "tester@example.invalid")
    (folder / "a.txt").write_text("one\n")
    run_git(folder, "add", "a.txt")
    run_git(folder, "commit", "-qm", "first")


def write_skill(folder):
    folder.mkdir(parents=True)
    (folder / "SKILL.md").write_text(f"---\nname: {folder.name}\ndescription: A skill to test\n---\nDo it.\n")
    return {"type": "folder", "path": str(folder)}
