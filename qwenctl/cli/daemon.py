"""`qwenctl daemon`: any daemon's state, and the life of a project's managed one."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Annotated, Literal

import typer
from typer import Option

from qwenctl.cli import target
from qwenctl.cli.context import App, app_of
from qwenctl.cli.options import parse_duration
from qwenctl.client import daemon
from qwenctl.client.connection import DEFAULT_TIMEOUT, Connection
from qwenctl.client.replies import Json
from qwenctl.config import daemons
from qwenctl.config.daemons import Record, Slot
from qwenctl.errors import AuthError, Failed, InputError, NotFound, QwenctlError, TimedOut
from qwenctl.flows import install as installer
from qwenctl.flows import managed, workspaces
from qwenctl.flows.polling import poll

commands = typer.Typer()

_PROBE_TIMEOUT = 2.0
_USAGE_LABELS = {
    "Tokens": "totalTokens",
    "Input": "inputTokens",
    "Output": "outputTokens",
    "Cached": "cachedTokens",
    "Thinking": "thoughtsTokens",
    "Requests": "requests",
    "Sessions": "sessions",
    "Tool calls": "toolCalls",
    "Lines added": "linesAdded",
    "Lines removed": "linesRemoved",
}


@commands.command()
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
        {**report, "url": conn.url, "managed": chosen.managed and _public(chosen.managed)},
        {
            "URL": lambda _: f"{conn.url} ({chosen.origin})",
            "Status": "status",
            "Issues": lambda _: [issue.get("message") or issue["code"] for issue in report["issues"]],
            "Version": lambda _: process.get("qwenCodeVersion"),
            "Process": lambda _: process["pid"],
            "Uptime": lambda _: str(timedelta(seconds=process["uptimeMs"] // 1000)),
            "Workspaces": lambda _: roots,
            "Live sessions": lambda _: runtime["sessions"]["active"],
            "Running turns": lambda _: runtime["activity"]["activePrompts"],
            "Pending permissions": lambda _: runtime["permissions"]["pending"],
            "Stops": lambda _: f"after {idle / 60:.3g} idle minutes" if idle else None,
        },
    )


@commands.command()
def capabilities(ctx: typer.Context) -> None:
    """List the daemon's features; --json adds its limits and workspaces.

    Examples:
      qwenctl daemon capabilities | grep -x session_rewind
      qwenctl daemon capabilities --json | jq .limits
    """
    app = app_of(ctx)
    found = target.whole_daemon(app)[1].capabilities()
    app.out.result(found, "\n".join(sorted(found["features"])))


@commands.command()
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
    counts |= {f"Tokens of {row['model']}": row["totalTokens"] for row in report["models"]}
    shown = {label: f"{n:,}" if n and app.out.is_terminal else n for label, n in counts.items()}
    app.out.fields({"Range": period, **shown}, {label: label for label in ("Range", *shown)})


@commands.command()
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
            conn.with_timeout(min(timeout or _PROBE_TIMEOUT, _PROBE_TIMEOUT)).capabilities()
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


@commands.command()
def install(ctx: typer.Context) -> None:
    """Install the tested release of Qwen Code with npm, in qwenctl's own data folder.

    Examples:
      qwenctl daemon install
    """
    app = app_of(ctx)
    version, program = installer.TESTED_VERSION, str(installer.installed_program())
    with app.out.spinner(f"Installing Qwen Code {version} with npm"):
        is_new = installer.install(timeout=target.timeout_or(app, installer.INSTALL_TIMEOUT))
    text = f"Qwen Code {version} is {'now' if is_new else 'already'} installed in {installer.folder()}."
    app.out.result({"version": version, "program": program, "changed": is_new}, text)
    if (first := installer.require_programs()[0]) != program:
        app.out.notice(f"{first} is on PATH, and is tried first.")


@commands.command()
def start(
    ctx: typer.Context,
    idle: Annotated[
        str | None,
        Option(
            "--idle-timeout", metavar="DURATION", help="Stop after this long unused, not 30m; 0 never does."
        ),
    ] = None,
) -> None:
    """Start this project's managed daemon, unless it runs.

    The project is the git root, else the current directory. The daemon keeps the environment of this command.

    Examples:
      qwenctl daemon start
      qwenctl daemon start --idle-timeout 8h
    """
    app = app_of(ctx)
    if app.options.url or app.options.profile:
        raise InputError("a managed daemon takes a free port of this machine", hint="Leave out --url and -p.")
    named = target.configured(app)
    record, is_new = target.start_managed(app, idle=idle)
    if idle and not is_new and parse_duration(idle) != record.idle_seconds:
        hint = "Stop it first with `qwenctl daemon stop`."
        raise Failed("the daemon already runs, with another idle timeout", hint=hint, partial=_public(record))
    text = f"{'Started a' if is_new else 'There is already a'} daemon for {record.project} at {record.url}."
    app.out.result({**_public(record), "started": is_new}, text)
    if named and named.url != record.url:
        app.out.notice(f"Commands still go to {named.url} ({named.origin}).")


@commands.command()
def stop(
    ctx: typer.Context,
    every: Annotated[bool, Option("--all", help="Stop the managed daemons of all projects.")] = False,
) -> None:
    """Stop this project's managed daemon. Its turns end, and its sessions stay saved.

    Examples:
      qwenctl daemon stop
      qwenctl daemon stop --all
    """
    app = app_of(ctx)
    stopped: list[Json] = []
    with app.out.spinner("Stopping"):
        for slot in Slot.all() if every else [_slot(app)]:
            record = slot.running()
            about = {**_public(record), "interruptedTurns": _running_turns(record)} if record else {}
            if managed.stop(slot, timeout=target.timeout_or(app, managed.STOP_TIMEOUT)):
                stopped.append(about)
    if not stopped and not every and (named := target.configured(app)):
        raise _not_ours(named)
    nothing = "No managed daemon runs." if every else f"No managed daemon runs for {target.project(app)}."
    app.out.result({"stopped": stopped}, "\n".join(map(_stopped_text, stopped)) or nothing)


def _running_turns(record: Record) -> int | None:
    with suppress(QwenctlError):  # a daemon that hangs must be stopped all the same
        conn = Connection(record.url, token=record.token, timeout=_PROBE_TIMEOUT)
        return daemon.health(conn, deep=True).get("activePrompts")
    return None


def _stopped_text(about: Json) -> str:
    if not about:
        return "Stopped a daemon that was not ready."
    turns = about["interruptedTurns"]
    ended = f", ending {turns} running turn{'s' * (turns > 1)}" if turns else ""
    return f"Stopped the daemon for {about['project']}{ended}."


@commands.command("list")
def list_(ctx: typer.Context) -> None:
    """List the managed daemons of all projects.

    Examples:
      qwenctl daemon list
    """
    app_of(ctx).out.table(
        (_public(record) for slot in Slot.all() if (record := slot.running())),
        {"project": "project", "url": "url", "pid": "pid"},
        empty="No managed daemon runs.",
    )


@commands.command()
def logs(
    ctx: typer.Context,
    count: Annotated[int | None, Option("--lines", "-n", metavar="N", help="Only the last N lines.")] = None,
    follow: Annotated[bool, Option("--follow", "-f", help="Go on until the daemon stops.")] = False,
) -> None:
    """Print the log of this project's managed daemon, also after it has stopped.

    Examples:
      qwenctl daemon logs -n 20
    """
    app = app_of(ctx)
    if count is not None and count < 0:
        raise InputError("--lines cannot be negative")
    slot = _slot(app)
    if not (slot.log.exists() or slot.older_log.exists()):
        raise NotFound(f"no managed daemon has run for {target.project(app)}", code="log_not_found")
    app.json_lines = follow and app.options.json
    for number, lines in enumerate(_log_lines(slot, follow=follow)):
        shown = lines if number or count is None else lines[max(0, len(lines) - count) :]
        if app.json_lines:
            for line in shown:
                app.out.json_line({"line": line})
        elif app.options.json:
            app.out.json({"path": str(slot.log), "lines": shown})
        else:
            app.out.write("".join(f"{line}\n" for line in shown))


def _log_lines(slot: Slot, *, follow: bool) -> Iterator[list[str]]:
    """All lines so far and, to `follow`, each further batch."""
    offsets: dict[int, int] = {}  # by inode, which a file keeps when it becomes the older log
    while True:
        is_last = not (follow and slot.is_supervised())
        content = b""
        reached: dict[int, int] = {}
        for path in (slot.older_log, slot.log):
            with suppress(FileNotFoundError), path.open("rb") as file:
                inode = os.fstat(file.fileno()).st_ino
                file.seek(reached.get(inode) or offsets.get(inode, 0))
                content += file.read()
                reached[inode] = file.tell()
        offsets = reached
        yield content.decode(errors="replace").splitlines()
        if is_last:
            return
        time.sleep(0.2)


def _slot(app: App) -> Slot:
    """That of the daemon named by a flag, else this project's."""
    named = target.configured(app) if app.options.url or app.options.profile else None
    if not named:
        return Slot.of(target.project(app))
    if not (slot := daemons.slot_at(named.url)):
        raise _not_ours(named)
    return slot


def _not_ours(named: target.Target) -> Failed:
    hint = "Only whoever runs it can stop it or read its log."
    return Failed(f"qwenctl does not manage {named.url} ({named.origin})", hint=hint, code="not_managed")


def _public(record: Record) -> Json:
    return {
        "project": record.project,
        "url": record.url,
        "pid": record.pid,
        "program": record.program,
        "idleTimeoutMs": round(record.idle_seconds * 1000),
    }
