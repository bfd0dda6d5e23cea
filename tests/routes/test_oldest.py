"""The oldest supported daemon: what it lacks is an error, never an argument that it ignores."""

import uuid

import pytest

from qwenctl.client import memory, session_groups, sessions
from qwenctl.errors import Unsupported


@pytest.mark.parametrize(
    "call",
    [
        lambda conn: sessions.create(conn, session_id=str(uuid.uuid4())),
        lambda conn: memory.remember(conn, content="Tabs", scope="user"),
        lambda conn: memory.forget(conn, query="Tabs", scope="user"),
        sessions.live_state,
    ],
    ids=["session id", "remember scope", "forget scope", "missing route"],
)
def test_what_it_lacks_is_unsupported(old_daemon, call):
    with pytest.raises(Unsupported):
        call(old_daemon.connect())


def test_it_knows_the_primary_workspace_under_its_root(old_daemon):
    conn = old_daemon.connect()
    assert {row["workspaceCwd"] for row in sessions.list_all(conn)} <= {str(old_daemon.workspace)}
    assert "blue" in session_groups.list_all(conn)["colorOptions"]
