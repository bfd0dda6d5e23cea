"""`stats`, `context`, `recap` and `artifacts`."""

import re
from typing import Annotated

import typer
from typer import Option

from qwenctl.cli.cells import number
from qwenctl.cli.context import app_of
from qwenctl.cli.params import Session
from qwenctl.cli.session.common import print_model_text, resumed
from qwenctl.client import artifacts as artifact_routes
from qwenctl.client import history, sessions
from qwenctl.flows.sessions import Row


def _total(report: Row, section: str, key: str) -> int:
    return sum(model[section][key] for model in report["models"].values())


def stats(ctx: typer.Context, session: Session) -> None:
    """Count a session's prompts, tokens, tool calls and changed lines.

    Examples:
      qwenctl session stats last
    """
    app = app_of(ctx)
    with resumed(app, session, "Counting") as handle:
        report = sessions.stats(handle.conn, handle.id)
    app.out.fields(
        report,
        {
            # Old daemons forget this count, and no other, when their agent exits.
            "prompts": lambda report: report["promptCount"] or (None if report["models"] else 0),
            "models": lambda report: list(report["models"]),
            "model calls": lambda report: _total(report, "api", "totalRequests"),
            "model errors": lambda report: _total(report, "api", "totalErrors"),
            "input tokens": lambda report: _total(report, "tokens", "prompt"),
            "cached tokens": lambda report: _total(report, "tokens", "cached"),
            "output tokens": lambda report: _total(report, "tokens", "candidates"),
            "total tokens": lambda report: _total(report, "tokens", "total"),
            "tool calls": lambda report: report["tools"]["totalCalls"],
            "tool failures": lambda report: report["tools"]["totalFail"],
            "tools": lambda report: [
                f"{name} {use['count']}" for name, use in report["tools"]["byName"].items()
            ],
            "lines added": lambda report: report["files"]["totalLinesAdded"],
            "lines removed": lambda report: report["files"]["totalLinesRemoved"],
        },
    )


def context(
    ctx: typer.Context,
    session: Session,
    detail: Annotated[bool, Option("--detail", help="Also count each tool, memory file and skill.")] = False,
) -> None:
    """Show what fills a session's context window, in tokens.

    Examples:
      qwenctl session context last --detail
    """
    app = app_of(ctx)
    with resumed(app, session, "Measuring") as handle:
        report = sessions.context_usage(handle.conn, handle.id, detail=detail)
    usage = report["usage"]
    used, window = usage["totalTokens"], usage["contextWindowSize"]
    lines = {
        "model": usage["modelName"],
        "window": number(app, window),
        "used": f"{number(app, used)} ({used / window:.1%})" if used else "not measured; these are estimates",
    }
    for part, tokens in usage["breakdown"].items():
        if isinstance(tokens, int):
            lines[re.sub("(?=[A-Z])", " ", part).lower()] = number(app, tokens)
            for item in usage.get(part, []):
                lines[f"  {item.get('name') or item['path']}"] = number(app, item["tokens"])
    app.out.fields(report if app.options.json else lines, {label: label for label in lines})


def recap(ctx: typer.Context, session: Session) -> None:
    """Have the model sum up where a session stands.

    Examples:
      qwenctl session recap last
    """
    app = app_of(ctx)
    with resumed(app, session, "Summing up") as handle:
        reply = history.recap(handle.conn, handle.id)
    print_model_text(app, reply, "recap")


def artifacts(ctx: typer.Context, session: Session) -> None:
    """List the files and links that a session has produced.

    `qwenctl file get` fetches those that are in the workspace.

    Examples:
      qwenctl session artifacts last
    """
    app = app_of(ctx)
    with resumed(app, session, "Listing artifacts") as handle:
        rows = artifact_routes.list_all(handle.conn, handle.id)["artifacts"]
    app.out.table(
        rows,
        {
            "id": "id",
            "kind": "kind",
            "status": "status",
            "title": "title",
            "location": lambda row: row.get("workspacePath") or row.get("url") or row.get("managedId"),
        },
        empty="This session has no artifacts.",
    )
