"""`queue`, `cancel`, `steer`, `btw` and `shell`: what goes on in and beside a session's turns."""

import shlex
from typing import Annotated

import typer
from typer import Argument, Option

from qwenctl.cli.cells import counted, short_id, when
from qwenctl.cli.context import app_of
from qwenctl.cli.params import Session
from qwenctl.cli.session.common import found, print_model_text, resumed
from qwenctl.client import prompts
from qwenctl.errors import Failed, InputError, TimedOut, Unsupported
from qwenctl.flows import session_control

_LONGEST_MESSAGE = 16 << 10
_LONGEST_QUESTION = 4 << 10


def queue(ctx: typer.Context, session: Session) -> None:
    """List a session's running prompt and those queued behind it.

    Examples:
      qwenctl session queue last
    """
    app = app_of(ctx)
    with found(app, session, "Reading the queue") as (conn, row):
        pending = session_control.queue(conn, row["sessionId"])
    app.out.table(
        pending,
        {
            "id": lambda row: short_id(app, row["promptId"]),
            "state": "state",
            "queued": lambda row: when(app, row["queuedAt"]),
            "prompt": "text",
        },
        empty="No prompt is running or queued.",
    )


def cancel(
    ctx: typer.Context,
    session: Session,
    everything: Annotated[bool, Option("--all", help="Also withdraw every queued prompt.")] = False,
    prompt: Annotated[
        str | None,
        Option("--prompt", metavar="ID", help="Only this prompt, running or queued; a prefix will do."),
    ] = None,
) -> None:
    """Stop a session's running turn, whoever started it.

    With nothing running it says so and exits 0; --json has `cancelled`.

    Examples:
      qwenctl session cancel last
      qwenctl session cancel last --all
    """
    app = app_of(ctx)
    if everything and prompt is not None:
        raise InputError("give --all or --prompt, not both")
    with found(app, session, "Cancelling") as (conn, row):
        outcome = session_control.cancel(conn, row["sessionId"], everything=everything, prompt_id=prompt)
    what = counted(len(outcome["promptIds"]), "prompt") if everything or prompt else "the running turn"
    text = f"Cancelled {what}." if outcome["cancelled"] else "Nothing was running."
    if outcome["stillPending"]:
        text += f" {counted(outcome['stillPending'], 'other prompt')} will still run."
    app.out.result(outcome, text)


def steer(
    ctx: typer.Context,
    session: Session,
    words: Annotated[
        list[str] | None, Argument(metavar="TEXT", help="The message; stdin with - or none.")
    ] = None,
) -> None:
    """Add a message to the running turn.

    The model gets it after its next tool call. It is exit 1 if no turn is running.

    Examples:
      qwenctl session steer last "Leave the tests alone"
    """
    from qwenctl.cli.inputs import text_or_stdin

    app = app_of(ctx)
    message = text_or_stdin(app, words, limit=_LONGEST_MESSAGE, what="the message")
    with found(app, session, "Sending the message") as (conn, row):
        reply = session_control.steer(conn, row, message)
    app.out.result(reply, "The message is queued for the model's next step.")


def btw(
    ctx: typer.Context,
    session: Session,
    words: Annotated[
        list[str] | None, Argument(metavar="TEXT", help="The question; stdin with - or none.")
    ] = None,
) -> None:
    """Ask about a conversation without adding to it.

    The model uses no tools, and a running turn goes on undisturbed.

    Examples:
      qwenctl session btw last "Which files have you changed?"
    """
    from qwenctl.cli.inputs import text_or_stdin

    app = app_of(ctx)
    question = text_or_stdin(app, words, limit=_LONGEST_QUESTION, what="the question")
    with resumed(app, session, "Asking") as handle:
        reply = prompts.btw(handle.conn, handle.id, question=question)
    print_model_text(app, reply, "answer")


def shell(
    ctx: typer.Context,
    session: Session,
    words: Annotated[
        list[str], Argument(metavar="COMMAND", help="One line for the shell, or a program and its arguments.")
    ],
) -> None:
    """Run a command on the daemon's host, where the session's model sees it.

    The daemon needs --enable-session-shell and a token. It merges stderr into stdout and stops the command
    after two minutes. Any status but 0 is exit 1; --json has `exitCode`.

    Examples:
      qwenctl session shell last 'git status | head'
      qwenctl session shell last -- ls -l
    """
    app = app_of(ctx)
    command = words[0] if len(words) == 1 else shlex.join(words)
    if not command.strip():
        raise InputError("the command is empty")
    with resumed(app, session, f"Running {command}") as handle:
        if not handle.conn.supports("session_shell_command"):
            hint = "Start it with --enable-session-shell and a token."
            raise Unsupported("this daemon does not run shell commands for clients", hint=hint)
        reply = prompts.shell(handle.conn, handle.id, command=command)
    if not app.options.json:
        app.out.write(reply["output"])
    if reply["aborted"]:
        raise TimedOut("the daemon stopped the command before it ended", partial=reply)
    if reply["exitCode"] != 0:
        how = "was killed" if reply["exitCode"] is None else f"exited with status {reply['exitCode']}"
        raise Failed(f"the command {how}", code="command_failed", partial=reply)
    if app.options.json:
        app.out.json(reply)
