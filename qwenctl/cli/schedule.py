"""`qwenctl schedule`: prompts that the daemon runs by the clock."""

from typing import Annotated

import typer
from typer import Argument, Option

from qwenctl.cli import inputs, target
from qwenctl.cli.cells import when
from qwenctl.cli.context import App, app_of
from qwenctl.cli.output import Columns
from qwenctl.cli.params import Yes
from qwenctl.client import schedules as routes
from qwenctl.client.connection import Connection
from qwenctl.client.replies import Json
from qwenctl.errors import InputError
from qwenctl.flows import models, schedules
from qwenctl.flows.bad_input import refusals_as_bad_input

commands = typer.Typer()

Name = Annotated[str, Argument(metavar="SCHEDULE", help="A schedule's id or name.")]
NewName = Annotated[str | None, Option("--name", metavar="NAME", help="A name to use in place of its id.")]

_CRON_HELP = "Minute, hour, day, month and weekday, in the daemon's time zone."
_LONGEST_PROMPT = 100_000


def _columns(app: App) -> Columns:
    return {
        "id": "id",
        "name": "name",
        "cron": "cron",
        "next run": lambda row: when(app, row["nextRunAt"], as_age=False) if row["enabled"] else "disabled",
        "prompt": "prompt",
    }


@commands.command("list")
def list_(ctx: typer.Context) -> None:
    """List this workspace's schedules.

    Examples:
      qwenctl schedule list
    """
    app = app_of(ctx)
    app.out.table(routes.list_all(app.connect())["tasks"], _columns(app), empty="No schedules.")


@commands.command()
def show(ctx: typer.Context, name: Name) -> None:
    """Show a schedule and its latest run.

    Examples:
      qwenctl schedule show nightly
    """
    app = app_of(ctx)
    app.out.fields(
        schedules.named(app.connect(), name),
        {
            **_columns(app),
            "repeats": "recurring",
            "model": "modelServiceId",
            "session": lambda row: (
                "a new one each run" if row.get("sessionMode") == "per_run" else row["sessionId"]
            ),
            "last run": lambda row: when(app, row["runs"][-1]["at"]) if row["runs"] else None,
            "last run in": lambda row: row["runs"][-1].get("sessionId") if row["runs"] else None,
        },
    )


@commands.command()
def add(
    ctx: typer.Context,
    cron: Annotated[str, Argument(metavar="CRON", help=_CRON_HELP)],
    words: Annotated[
        list[str] | None, Argument(metavar="TEXT", help="The prompt; - or none reads stdin.")
    ] = None,
    name: NewName = None,
    once: Annotated[bool, Option("--once", help="Run at the next match, then remove the schedule.")] = False,
    fresh: Annotated[bool, Option("--fresh", help="Give each run a new session.")] = False,
    model: Annotated[
        str | None, Option("--model", metavar="MODEL", help="Use this model; implies --fresh.")
    ] = None,
) -> None:
    """Schedule a prompt, and print the schedule's id.

    It runs only while the daemon does, and keeps one session live until it is removed. The daemon
    may start a run some minutes after the cron line's time.

    Examples:
      qwenctl schedule add '0 9 * * 1-5' "Summarize yesterday's commits" --name standup
    """
    app = app_of(ctx)
    prompt = _prompt(app, words)
    conn = app.connect()
    per_run = fresh or model is not None
    if per_run:
        conn.require_recent("give each run its own session or model")
    with app.out.spinner("Scheduling"), refusals_as_bad_input():
        task = routes.create(
            conn,
            cron=cron,
            prompt=prompt,
            name=_unused(conn, name),
            recurring=not once,
            session_mode="per_run" if per_run else None,
            model_service_id=None if model is None else models.configured(conn, model)["modelId"],
        )
    app.out.result(task, task["id"])
    app.out.notice(_next_run(app, task))
    if (managed := target.choose(app).managed) and managed.idle_seconds:
        app.out.notice(
            "This daemon stops when idle. To keep it: `daemon stop`, `daemon start --idle-timeout 0`."
        )


@commands.command()
def edit(
    ctx: typer.Context,
    schedule: Name,
    cron: Annotated[str | None, Option("--cron", metavar="CRON", help=_CRON_HELP)] = None,
    prompt: Annotated[
        str | None, Option("--prompt", metavar="TEXT", help="The prompt; - reads stdin.")
    ] = None,
    name: NewName = None,
) -> None:
    """Change the given parts of a schedule.

    Examples:
      qwenctl schedule edit standup --cron '30 8 * * 1-5'
    """
    app = app_of(ctx)
    if cron is None and prompt is None and name is None:
        raise InputError("nothing to change", hint="Give --cron, --prompt or --name.")
    prompt = None if prompt is None else _prompt(app, [prompt])
    conn = app.connect()
    task = schedules.named(conn, schedule)
    with refusals_as_bad_input():
        name = name if name == task["name"] else _unused(conn, name)
        task = routes.update(conn, task["id"], cron=cron, prompt=prompt, name=name)
    app.out.result(task, f"Saved {schedule}. {_next_run(app, task)}")


@commands.command()
def enable(ctx: typer.Context, name: Name) -> None:
    """Let a schedule run again.

    Examples:
      qwenctl schedule enable standup
    """
    _switch(app_of(ctx), name, enabled=True)


@commands.command()
def disable(ctx: typer.Context, name: Name) -> None:
    """Pause a schedule.

    Examples:
      qwenctl schedule disable standup
    """
    _switch(app_of(ctx), name, enabled=False)


@commands.command()
def run(ctx: typer.Context, name: Name) -> None:
    """Start a schedule's prompt now, and print the id of the session that runs it.

    This uses up a schedule that was added with --once.

    Examples:
      qwenctl wait "$(qwenctl schedule run standup)"
    """
    app = app_of(ctx)
    conn = app.connect()
    with app.out.spinner("Starting"):
        task = schedules.named(conn, name)
        session_id = schedules.run_now(conn, task)
    app.out.result({"id": task["id"], "sessionId": session_id}, session_id)


@commands.command()
def remove(ctx: typer.Context, name: Name, yes: Yes = False) -> None:
    """Delete a schedule and close its session.

    Examples:
      qwenctl schedule remove standup --yes
    """
    app = app_of(ctx)
    conn = app.connect()
    task = schedules.named(conn, name)
    inputs.confirm(app, f"delete the schedule {name}", yes=yes)
    app.out.result(routes.delete(conn, task["id"]), f"Removed {name}.")


def _switch(app: App, name: str, *, enabled: bool) -> None:
    conn = app.connect()
    task = routes.update(conn, schedules.named(conn, name)["id"], enabled=enabled)
    app.out.result(task, f"Enabled {name}. {_next_run(app, task)}" if enabled else f"Disabled {name}.")


def _prompt(app: App, words: list[str] | None) -> str:
    return inputs.text_or_stdin(app, words, limit=_LONGEST_PROMPT, what="the prompt")


def _unused(conn: Connection, name: str | None) -> str | None:
    """The daemon allows a name twice, so a script that ran again would double its prompts."""
    if name and any(task["name"] == name for task in routes.list_all(conn)["tasks"]):
        raise InputError(f"a schedule is already named {name!r}", hint="`qwenctl schedule edit` changes it.")
    return name


def _next_run(app: App, task: Json) -> str:
    return f"Next run: {when(app, task['nextRunAt'], as_age=False) or 'none'}."
