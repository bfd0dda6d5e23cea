"""Following the tasks that change managed memory, and reading the context files."""

from collections.abc import Callable, Mapping
from typing import Any, cast, get_args

from qwenctl.client import memory
from qwenctl.client.connection import Connection
from qwenctl.client.credentials import explain_missing_credentials
from qwenctl.client.memory import TaskKind
from qwenctl.client.paths import in_primary
from qwenctl.client.replies import Json
from qwenctl.errors import DaemonError, Failed, NotFound, QwenctlError
from qwenctl.flows import transfer
from qwenctl.flows.polling import poll

Task = Mapping[str, Any]


def kind_of(task_id: str) -> TaskKind:
    kind = task_id.partition("-")[0]
    if kind not in get_args(TaskKind):
        hint = "An id starts with remember-, forget- or dream-."
        raise NotFound(f"there is no memory task {task_id!r}", hint=hint, code="task_not_found")
    return cast(TaskKind, kind)


def _require_tasks(conn: Connection) -> None:
    if not in_primary(conn):
        conn.require("workspace_qualified_memory", "run memory tasks outside its primary workspace")


def start(conn: Connection, send: Callable[[], Task]) -> Task:
    _require_tasks(conn)
    try:
        return send()
    except DaemonError as error:
        if error.code == "managed_memory_unavailable":
            error.hint = "Set memory.enableManagedAutoMemory to true in the daemon's ~/.qwen/settings.json."
        raise


def read(conn: Connection, task_id: str) -> Task:
    """The task as it stands. One that has failed, or remembered nothing, is `Failed`."""
    kind = kind_of(task_id)
    _require_tasks(conn)
    try:
        task: Task = memory.task(conn, task_id, kind=kind)
    except NotFound as error:
        error.hint = "A task belongs to one workspace, and is kept for five minutes after it ends."
        raise
    if task["status"] == "failed":
        failure = task["error"]
        said = failure["message"].rstrip(".")
        details = failure.get("details") or said
        reason = details if said in details else f"{said}: {details}"
        raise explain_missing_credentials(
            Failed(f"{kind} failed: {reason}", code=failure["code"], partial=dict(task))
        )
    # Old daemons call this completed.
    if kind == "remember" and task["status"] == "completed" and not task["result"]["filesTouched"]:
        raise Failed(
            "remember failed: the model saved nothing", code="remember_no_update", partial=dict(task)
        )
    return task


def has_ended(task: Task) -> bool:
    return task["status"] not in ("queued", "running")


def wait(conn: Connection, task: Task, on_progress: Callable[[Task], None]) -> Task:
    """The completed task. The daemon cannot cancel one, so giving up says where to find it."""

    def probe() -> Task | None:
        nonlocal task
        task = read(conn, task["taskId"])
        on_progress(task)
        return task if has_ended(task) else None

    goes_on = f"The task may go on. See: qwenctl memory task {task['taskId']} --wait"
    try:
        return poll(probe, what="the memory task", timeout=conn.timeout)
    except KeyboardInterrupt:
        conn.notify(goes_on)
        raise
    except QwenctlError as error:
        if not isinstance(error, Failed | NotFound):
            error.hint, error.partial = goes_on, dict(task)
        raise


def context_files(conn: Connection) -> Json:
    """The daemon's listing, with the `content` of each file that it serves: those in the workspace."""
    listing = memory.files(conn)
    if errors := listing.get("errors"):
        raise Failed(f"cannot list the context files: {errors[0].get('error')}", partial=listing)
    for file in listing["files"]:
        if file["scope"] == "workspace":
            content = transfer.read_whole(conn, transfer.regular_file(conn, file["path"]))
            file["content"] = content.decode("utf-8-sig", errors="replace")
    return listing
