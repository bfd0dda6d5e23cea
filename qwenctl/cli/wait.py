from typing import Annotated

import typer

from qwenctl.cli import turn_options as shared
from qwenctl.cli.context import app_of
from qwenctl.cli.params import Session
from qwenctl.cli.turn_command import TurnCommand
from qwenctl.client import sessions
from qwenctl.client.session_handle import SessionHandle
from qwenctl.flows.session_setup import ASKING_MODE, require_a_turn_that_asks
from qwenctl.flows.sessions import holding, locate

commands = typer.Typer()


@commands.command()
def wait(
    ctx: typer.Context,
    session: Session,
    prompt_id: Annotated[
        str | None, typer.Option("--prompt", metavar="ID", help="Wait for this prompt, not the latest.")
    ] = None,
    stream: shared.Stream = False,
    events: shared.Events = False,
    approve: shared.ApproveOption = None,
    allow: shared.Allow = None,
    schema: shared.Schema = None,
    checks: shared.Checks = None,
) -> None:
    """Wait for a session's turn and print its answer.

    It ends as `prompt` would have, during the turn or long after it. Stopping it cancels nothing. Like
    `prompt` in a pipe, it refuses open requests unless --approve or --allow says otherwise. Those can
    limit only a turn that asks, such as one detached with --approve wait.

    Examples:
      id=$(qwenctl prompt --detach "Audit the dependencies"); qwenctl wait "$id"
      id=$(qwenctl prompt --detach --approve wait "Fix the test"); qwenctl wait "$id" --approve edits
      qwenctl wait last --approve wait --timeout 1h
    """
    app = app_of(ctx)
    command = TurnCommand(app, stream=stream, events=events)
    with command.reporting() as job:
        shared.refuse_empty({"--prompt": prompt_id})
        command.configure(approve, allow, schema, checks)
        conn, row = locate(app.connect_for_long_work(job.stop, start=True), session)
        with command.showing(), holding(lambda: SessionHandle.load(conn, row["sessionId"])) as handle:
            command.use(handle)
            if approve not in ("all", "wait") and (approve or allow):
                require_a_turn_that_asks(handle, allows_edits=approve == "edits")
            if job.gate and not handle.grant.get("attached"):  # so that a repair changes nothing
                sessions.set_approval_mode(handle.conn, handle.id, mode=ASKING_MODE)
            job.wait(handle, prompt_id)
    command.view.conclude(job, None)
