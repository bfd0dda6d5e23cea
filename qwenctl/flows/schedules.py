"""Finding a scheduled prompt, and running one now."""

from qwenctl.client import schedules
from qwenctl.client.connection import Connection
from qwenctl.client.replies import Json
from qwenctl.client.session_handle import SessionHandle
from qwenctl.errors import Failed
from qwenctl.flows.content import prompt_blocks
from qwenctl.flows.lookup import pick
from qwenctl.flows.sessions import holding


def named(conn: Connection, name: str) -> Json:
    tasks: list[Json] = schedules.list_all(conn)["tasks"]
    return pick("schedule", name, tasks, ("id", "name"))


def run_now(conn: Connection, task: Json) -> str:
    """Start the task's prompt, and give the id of the session that runs it."""
    if not task["enabled"]:
        raise Failed("the schedule is disabled", hint="Enable it first.", code="task_disabled")
    if task.get("sessionMode") == "per_run":
        return str(schedules.run(conn, task["id"])["runs"][-1]["sessionId"])
    if not task["sessionId"]:
        raise Failed("the schedule has no session to run in", hint="Send its prompt with `qwenctl prompt`.")
    # For a task with one lasting session, the route only records a run.
    with holding(lambda: SessionHandle.resume(conn, task["sessionId"])) as handle:
        handle.prompt(prompt_blocks(task["prompt"], []))
        schedules.run(conn, task["id"])
    return handle.id
