"""`status`, `capabilities`, `usage` and `wait`, which work on any daemon."""

from datetime import timedelta
from typing import Annotated, Literal

import typer
from typer import Option

from qwenctl.cli import target
from qwenctl.cli.cells import number
from qwenctl.cli.context import app_of
from qwenctl.cli.daemon.common import PROBE_TIMEOUT, public
from qwenctl.client import daemon
from qwenctl.client.connection import DEFAULT_TIMEOUT, Connection
from qwenctl.errors import AuthError, InputError, QwenctlError, TimedOut
from qwenctl.flows import workspaces
from qwenctl.flows.polling import poll

_USAGE_LABELS = {
    "tokens": "totalTokens",
    "input": "inputTokens",
    "output": "outputTokens",
    "cached": "cachedTokens",
    "thinking": "thoughtsTokens",
    "requests": "requests",
    "sessions": "sessions",
    "tool calls": "toolCalls",
    "lines added": "linesAdded",
    "lines removed": "linesRemoved",
}


def status(
    ctx: typer.Context,
    full: Annotated[bool, Option("--full", help="Add each live session to the JSON.")] = False,
) -> None:
    """Show which daemon commands reach, and what it is doing.

    Examples:
      qwenctl daemon status
      qwenctl daemon status --json | jq .runtime.activity
    """
    app = app_of(ctx)
    chosen, conn = target.whole_daemon(app)
    roots = [row["cwd"] for row in workspaces.registered(conn)]
    report = daemon.status(conn, detail="full" if full else None)
    process, runtime = report["daemon"], report["runtime"]
    idle = chosen.managed and chosen.managed.idle_seconds
    app.out.fields(
        {**report, "url": conn.url, "managed": chosen.managed and public(chosen.managed)},
        {
            "url": lambda _: f"{conn.url} ({chosen.origin})",
            "status": "status",
            "issues": lambda _: [issue.get("message") or issue["code"] for issue in report["issues"]],
            "version": lambda _: process.get("qwenCodeVersion"),
            "process": lambda _: process["pid"],
            "uptime": lambda _: str(timedelta(seconds=process["uptimeMs"] // 1000)),
            "workspaces": lambda _: roots,
            "live sessions": lambda _: runtime["sessions"]["active"],
            "running turns": lambda _: runtime["activity"]["activePrompts"],
            "pending permissions": lambda _: runtime["permissions"]["pending"],
            "stops": lambda _: f"after {idle / 60:.3g} idle minutes" if idle else None,
        },
    )


def capabilities(ctx: typer.Context) -> None:
    """List the daemon's features; --json adds its limits and workspaces.

    Examples:
      qwenctl daemon capabilities | grep -x session_rewind
      qwenctl daemon capabilities --json | jq .limits
    """
    app = app_of(ctx)
    found = target.whole_daemon(app)[1].capabilities()
    app.out.result(found, "\n".join(sorted(found["features"])))


def usage(
    ctx: typer.Context,
    period: Annotated[
        Literal["today", "week", "month"], Option("--range", help="The period to sum up.")
    ] = "today",
) -> None:
    """Show how many tokens the daemon's user has spent.

    Examples:
      qwenctl daemon usage --range week
    """
    app = app_of(ctx)
    with app.out.spinner("Adding up"):
        report = daemon.usage(target.whole_daemon(app)[1], range=period)
    if app.options.json:
        app.out.json(report)
        return
    counts = {label: report["summary"].get(key) for label, key in _USAGE_LABELS.items()}
    counts |= {f"tokens of {row['model']}": row["totalTokens"] for row in report["models"]}
    shown = {label: n and number(app, n) for label, n in counts.items()}
    app.out.fields({"range": period, **shown}, {label: label for label in ("range", *shown)})


def wait(ctx: typer.Context) -> None:
    """Wait until the daemon is ready: for 30 s, unless --timeout says otherwise.

    Examples:
      qwenctl daemon wait --timeout 2m
    """
    app = app_of(ctx)
    timeout = target.timeout_or(app, DEFAULT_TIMEOUT)
    chosen, conn = target.whole_daemon(app)
    failures: list[str] = []

    def probe() -> Connection | None:
        nonlocal chosen, conn
        if not chosen.is_configured and target.choose(app) != chosen:  # a managed daemon has come up
            chosen, conn = target.whole_daemon(app)
        try:
            conn.with_timeout(min(timeout or PROBE_TIMEOUT, PROBE_TIMEOUT)).capabilities()
        except (AuthError, InputError):
            raise
        except QwenctlError as error:
            failures[:] = [error.message]
            return None
        return conn

    try:
        with app.out.spinner("Waiting for the daemon"):
            ready = poll(probe, what="the daemon", timeout=timeout)
    except TimedOut as error:
        raise TimedOut(f"{error.message}: {failures[0]}", hint="`qwenctl daemon start` starts one.") from None
    app.out.result({"url": ready.url, "ready": True}, f"The daemon at {ready.url} is ready.")
