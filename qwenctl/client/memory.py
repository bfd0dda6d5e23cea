"""Context files (QWEN.md), and the tasks that change managed memory.

A task can be read only with the client id that started it, so start it with none.
On 0.20.1 tasks work only in the primary workspace.
"""

from typing import TYPE_CHECKING, Literal, cast

from qwenctl.client.connection import Connection
from qwenctl.client.paths import twin
from qwenctl.client.replies import Json
from qwenctl.client.scopes import scoped

if TYPE_CHECKING:
    from qwenctl.client.types import MemoryTask

TaskKind = Literal["remember", "forget", "dream"]


def files(conn: Connection) -> Json:
    """The paths and sizes of the context files. Managed memory is not listed."""
    return conn.call("GET", twin(conn, "/workspace/memory"))


def write(conn: Connection, *, scope: str, content: str, mode: str | None = None) -> Json:
    """Append to the `workspace` or `global` context file, or with `mode="replace"` overwrite it."""
    body = {"scope": scope, "content": content, "mode": mode}
    return conn.call("POST", scoped(conn, scope, "/workspace/memory"), body=body)


def remember(
    conn: Connection, *, content: str, context_mode: str = "workspace", scope: str | None = None
) -> "MemoryTask":
    """Queue a task that saves `content`. A `scope`, `project` or `user`, is `Unsupported` on 0.20.1."""
    if scope is not None:
        conn.require(f"workspace_memory_remember_{scope}_scope", f"remember in the {scope} scope")
    return _start(conn, "remember", {"content": content, "contextMode": context_mode, "scope": scope})


def forget(conn: Connection, *, query: str, scope: str | None = None) -> "MemoryTask":
    """Queue a task that deletes what matches, unasked. A short `query` can match everything."""
    if scope is not None:
        conn.require("workspace_memory_forget_scope", "forget in one scope only")
    return _start(conn, "forget", {"query": query, "scope": scope})


def dream(conn: Connection) -> "MemoryTask":
    """Queue a task that merges and tidies what is remembered."""
    return _start(conn, "dream", {})


def _start(conn: Connection, kind: TaskKind, body: Json) -> "MemoryTask":
    return cast("MemoryTask", conn.call("POST", twin(conn, "/workspace/memory/{}", kind), body=body))


def task(conn: Connection, task_id: str, *, kind: TaskKind) -> "MemoryTask":
    """A failed task is a reply with `error`. A finished one may be dropped after five minutes."""
    return cast("MemoryTask", conn.call("GET", twin(conn, "/workspace/memory/{}/{}", kind, task_id)))
