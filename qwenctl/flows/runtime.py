"""Making sure that a workspace's agent runs. Without it the daemon lists no tools and saves no rules."""

from collections.abc import Iterator
from contextlib import contextmanager

from qwenctl.client import runtime
from qwenctl.client.connection import Connection
from qwenctl.client.session_handle import SessionHandle
from qwenctl.errors import Failed
from qwenctl.flows.sessions import holding

_PREHEAT_MS = 60_000


def wake(conn: Connection) -> None:
    """Start the agent if it is not running. Old daemons can only in the primary workspace: see `awake`."""
    if conn.supports("workspace_runtime"):
        reply = runtime.ensure(conn)
        is_running = reply["runtimeLive"]
    else:
        reply = runtime.preheat(conn, timeout_ms=_PREHEAT_MS)
        is_running = reply["ready"]
    if not is_running:
        reason = reply.get("error") or reply.get("reason") or reply.get("state")
        hint = "The daemon's log says more."
        raise Failed(f"the workspace's agent did not start: {reason}", hint=hint, code="agent_not_started")


@contextmanager
def awake(conn: Connection) -> Iterator[None]:
    """The agent runs for the length of the block, in any workspace of any daemon."""
    if conn.supports("workspace_runtime"):
        wake(conn)
        yield
    else:
        # Only a session keeps an old daemon's agent from exiting. One that is never used leaves no trace.
        with holding(lambda: SessionHandle.create(conn)):
            yield
