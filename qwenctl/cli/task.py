"""`qwenctl task`: the shells, agents and monitors that a session runs in the background."""

from typing import Annotated

import typer
from typer import Argument

from qwenctl.cli.cells import short_id, span, when
from qwenctl.cli.context import App, app_of
from qwenctl.cli.params import SESSION_HELP, Session
from qwenctl.client import sessions, tasks
from qwenctl.client.connection import Connection
from qwenctl.client.replies import Json
from qwenctl.errors import Failed, NotFound
from qwenctl.flows.lookup import pick
from qwenctl.flows.session_control import is_live
from qwenctl.flows.sessions import locate

commands = typer.Typer()

Task = Annotated[str, Argument(metavar="TASK", help="The task's id, or a unique prefix of it.")]


def _tasks_of(conn: Connection, session_id: str) -> list[Json]:
    try:
        listed = tasks.list_all(conn, session_id, include_workflows=True)["tasks"]
    except NotFound:  # tasks end with their live session
        return []
    return [{"sessionId": session_id, **task} for task in listed]


def _find(app: App, session: str, name: str) -> tuple[Connection, Json]:
    conn, row = locate(app.connect(), session)
    return conn, pick("task", name, _tasks_of(conn, row["sessionId"]), ("id",), by_prefix=True)


def _runtime(task: Json) -> str:
    return span(task["runtimeMs"] / 1000)


@commands.command("list")
def list_(
    ctx: typer.Context,
    session: Annotated[
        str | None, Argument(metavar="SESSION", help=f"{SESSION_HELP} By default the workspace's live ones.")
    ] = None,
) -> None:
    """List background tasks, running and ended. Only a live session has any.

    Examples:
      qwenctl task list
      qwenctl task list last
    """
    app = app_of(ctx)
    conn = app.connect()
    with app.out.spinner("Listing tasks"):
        rows = filter(is_live, sessions.list_all(conn)) if session is None else [locate(conn, session)[1]]
        listed = [task for row in rows for task in _tasks_of(conn, row["sessionId"])]
    app.out.table(
        listed,
        {
            "id": "id",
            "session": lambda task: short_id(app, task["sessionId"]),
            "kind": "kind",
            "status": "status",
            "time": _runtime,
            "task": "label",
        },
        empty="No background tasks.",
    )


@commands.command()
def show(ctx: typer.Context, session: Session, task: Task) -> None:
    """Show one background task.

    Examples:
      qwenctl task show last bg_1a2b3c4d
    """
    app = app_of(ctx)
    with app.out.spinner("Reading the task"):
        found = _find(app, session, task)[1]
    app.out.fields(
        found,
        {
            "id": "id",
            "session": "sessionId",
            "kind": "kind",
            "status": "status",
            "description": "description",
            "command": "command",
            "prompt": "prompt",
            "started": lambda task: when(app, task["startTime"]),
            "time": _runtime,
            "pid": "pid",
            "exit code": "exitCode",
            "error": "error",
            "output file": "outputFile",
        },
    )


@commands.command()
def cancel(ctx: typer.Context, session: Session, task: Task) -> None:
    """Stop a background task. One that has ended already is reported as such.

    Examples:
      qwenctl task cancel last bg_1a2b3c4d
    """
    app = app_of(ctx)
    with app.out.spinner("Cancelling the task"):
        conn, found = _find(app, session, task)
        session_id, task_id = found["sessionId"], found["id"]
        reply = {"id": task_id, **tasks.cancel(conn, session_id, task_id, kind=found["kind"])}
    if reply["cancelled"]:
        app.out.result(reply, f"Cancelled {task_id}.")
    elif (status := reply.get("status", found["status"])) == "running":
        raise Failed(f"the daemon did not cancel {task_id}", code="task_not_cancelled", partial=reply)
    else:
        app.out.result(reply, f"{task_id} had ended already: {status}.")
