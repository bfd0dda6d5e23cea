import os
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from qwenctl.cli.asking import answer_to, ask_questions, details, headline
from qwenctl.cli.context import App, app_of
from qwenctl.cli.inputs import can_ask, typed
from qwenctl.cli.output import one_line, utf8
from qwenctl.client import permissions
from qwenctl.client.connection import Connection
from qwenctl.errors import Failed, InputError
from qwenctl.flows.inbox import Blocked, blocked_requests, cast_vote, find_request
from qwenctl.flows.permission_request import ALLOW_ONCE, Vote
from qwenctl.flows.rules import RULE_TYPES, edit_rules
from qwenctl.transcript.render.layout import Layout

commands = typer.Typer()

Request = Annotated[str, Argument(help="A request's id, or a unique prefix of it.")]


def _row(blocked: Blocked) -> dict[str, object]:
    request, session = blocked.request, blocked.session
    return {
        "sessionId": session["sessionId"],
        "displayName": session.get("displayName"),
        **blocked.interaction,
        "title": request.title,
        "detail": "\n".join(piece.text for piece in details(request)),
    }


@commands.command("list")
def list_(ctx: typer.Context) -> None:
    """Show every request that blocks a session, with its command, diff or question.

    Examples:
      qwenctl permission list
      qwenctl permission list --json | jq -r '.[].requestId'
    """
    app = app_of(ctx)
    found = blocked_requests(app.connect())
    if app.options.json or not (app.out.is_terminal and found):
        columns = {"request": "requestId", "session": "sessionId", "kind": "kind", "detail": "detail"}
        app.out.table(map(_row, found), columns, empty="Nothing is waiting for an answer.")
        return
    layout = Layout(app.out.color)
    entries = (
        f"{layout.paint(one_line(blocked.request.id), 'title')}  "
        + layout.paint(one_line(f"session {blocked.session['sessionId'][:8]}"), "status")
        + f"\n{layout.paint(one_line(headline(blocked.request)) + ':', 'permission')}\n"
        + layout.body(details(blocked.request))
        for blocked in found
    )
    app.out.write_bytes(utf8("\n".join(entries)))


def _vote(app: App, conn: Connection, blocked: Blocked, vote: Vote, done: str) -> None:
    cast_vote(conn, blocked, vote)
    cast = {
        "sessionId": blocked.session["sessionId"],
        "requestId": blocked.request.id,
        "optionId": vote.option_id,
    }
    app.out.result(cast | ({"answers": vote.answers} if vote.answers else {}), one_line(done))


@commands.command()
def allow(ctx: typer.Context, request: Request) -> None:
    """Allow a request, this once.

    Examples:
      qwenctl permission allow 3f2a
    """
    app = app_of(ctx)
    conn = app.connect()
    blocked = find_request(conn, request)
    if blocked.request.questions:
        raise InputError(
            "that request is a question", hint=f"Use `qwenctl permission answer {request} ANSWER`."
        )
    _vote(app, conn, blocked, Vote(ALLOW_ONCE), f"Allowed: {blocked.request.title}")


@commands.command()
def deny(ctx: typer.Context, request: Request) -> None:
    """Refuse a request. That ends its turn.

    Examples:
      qwenctl permission deny 3f2a
    """
    app = app_of(ctx)
    conn = app.connect()
    blocked = find_request(conn, request)
    _vote(app, conn, blocked, blocked.request.refusal(), f"Refused: {blocked.request.title}")


@commands.command()
def answer(
    ctx: typer.Context,
    request: Request,
    answers: Annotated[
        list[str] | None,
        Argument(
            metavar="ANSWER", help="One for each question: an option's number or label, or your own words."
        ),
    ] = None,
) -> None:
    """Answer the agent's questions. On a terminal, with no ANSWER, it asks them.

    Examples:
      qwenctl permission answer 3f2a Postgres
    """
    app = app_of(ctx)
    conn = app.connect()
    blocked = find_request(conn, request)
    questions = blocked.request.questions
    if not questions:
        raise InputError("that request is not a question", hint="Use `qwenctl permission allow` or `deny`.")
    if not answers and os.isatty(0) and can_ask(app):
        if not (given := ask_questions(app, blocked.request, lambda: True)):
            raise Failed("nothing was answered", code="declined")
    elif len(answers or []) == len(questions):
        given = {str(at): answer_to(questions[at], typed([text])) for at, text in enumerate(answers or [])}
    else:
        asked = "\n".join(piece.text for piece in details(blocked.request))
        raise InputError(f"give one answer for each question ({len(questions)})", hint=asked)
    _vote(app, conn, blocked, Vote(ALLOW_ONCE, given), f"Answered: {'; '.join(given.values())}")


def _rule_option(name: str, help: str) -> object:
    return Option(name, metavar="RULE", help=f"{help} Repeatable.")


@commands.command()
def rules(
    ctx: typer.Context,
    allowed: Annotated[
        list[str] | None, _rule_option("--allow", "Add a rule that allows without asking.")
    ] = None,
    asked: Annotated[list[str] | None, _rule_option("--ask", "Add a rule that always asks.")] = None,
    denied: Annotated[
        list[str] | None, _rule_option("--deny", "Add a rule that refuses without asking.")
    ] = None,
    removed: Annotated[list[str] | None, _rule_option("--remove", "Remove a rule.")] = None,
    scope: Annotated[Literal["workspace", "user"], Option(help="Whose settings to change.")] = "workspace",
) -> None:
    """Show the saved rules, after adding or removing some. The others stay as they are.

    Rules are in Qwen Code's own notation, such as Bash(git status) or Read(./secrets/**).

    Examples:
      qwenctl permission rules
      qwenctl permission rules --allow 'Bash(git status)' --deny 'Bash(git push *)'
    """
    app = app_of(ctx)
    conn = app.connect()
    added = dict(zip(RULE_TYPES, (allowed or [], asked or [], denied or []), strict=True))
    if removed or any(added.values()):
        with app.out.spinner("Saving the rules"):
            edit_rules(conn, scope, added, removed or [])
    saved = permissions.rules(conn)
    rows = [
        {"scope": owner, "ruleType": kind, "rule": rule}
        for owner in ("user", "workspace")
        for kind in RULE_TYPES
        for rule in saved[owner]["rules"][kind]
    ]
    app.out.table(
        rows, {"scope": "scope", "type": "ruleType", "rule": "rule"}, empty="There are no saved rules."
    )
