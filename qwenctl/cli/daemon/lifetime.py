"""`install`, `start`, `stop`, `list` and `logs`: the life of a project's managed daemon."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

import typer
from typer import Option

from qwenctl.cli import target
from qwenctl.cli.cells import counted
from qwenctl.cli.context import App, app_of
from qwenctl.cli.daemon.common import PROBE_TIMEOUT, public
from qwenctl.cli.options import parse_duration
from qwenctl.client import daemon
from qwenctl.client.connection import Connection
from qwenctl.client.replies import Json
from qwenctl.config import daemons
from qwenctl.config.daemons import Record, Slot
from qwenctl.errors import Failed, InputError, NotFound, QwenctlError
from qwenctl.flows import install as installer
from qwenctl.flows import managed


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
        raise Failed("the daemon already runs, with another idle timeout", hint=hint, partial=public(record))
    text = f"{'Started a' if is_new else 'There is already a'} daemon for {record.project} at {record.url}."
    app.out.result({**public(record), "started": is_new}, text)
    if named and named.url != record.url:
        app.out.notice(f"Commands still go to {named.url} ({named.origin}).")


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
    if every and (app.options.url or app.options.profile or app.options.workspace):
        raise InputError("--all cannot be used with --url, --profile or --workspace, which name one daemon")
    stopped: list[Json] = []
    with app.out.spinner("Stopping"):
        for slot in Slot.all() if every else [_slot(app)]:
            record = slot.running()
            about = {**public(record), "interruptedTurns": _running_turns(record)} if record else {}
            if managed.stop(slot, timeout=target.timeout_or(app, managed.STOP_TIMEOUT)):
                stopped.append(about)
    if not stopped and not every and (named := target.configured(app)):
        raise _not_ours(named)
    nothing = "No managed daemon runs." if every else f"No managed daemon runs for {target.project(app)}."
    app.out.result({"stopped": stopped}, "\n".join(map(_stopped_text, stopped)) or nothing)


def _running_turns(record: Record) -> int | None:
    with suppress(QwenctlError):  # a daemon that hangs must be stopped all the same
        conn = Connection(record.url, token=record.token, timeout=PROBE_TIMEOUT)
        return daemon.health(conn, deep=True).get("activePrompts")
    return None


def _stopped_text(about: Json) -> str:
    if not about:
        return "Stopped a daemon that was not ready."
    turns = about["interruptedTurns"]
    ended = f", ending {counted(turns, 'running turn')}" if turns else ""
    return f"Stopped the daemon for {about['project']}{ended}."


def list_(ctx: typer.Context) -> None:
    """List the managed daemons of all projects.

    Examples:
      qwenctl daemon list
    """
    app_of(ctx).out.table(
        (public(record) for slot in Slot.all() if (record := slot.running())),
        {"project": "project", "url": "url", "pid": "pid"},
        empty="No managed daemon runs.",
    )


def logs(
    ctx: typer.Context,
    count: Annotated[
        int | None, Option("--lines", "-n", metavar="N", min=0, help="Only the last N lines.")
    ] = None,
    follow: Annotated[bool, Option("--follow", "-f", help="Go on until the daemon stops.")] = False,
) -> None:
    """Print the log of this project's managed daemon, also after it has stopped.

    Examples:
      qwenctl daemon logs -n 20
    """
    app = app_of(ctx)
    slot = _slot(app)
    if not (slot.log.exists() or slot.older_log.exists()):
        raise NotFound(f"no managed daemon has run for {target.project(app)}", code="log_not_found")
    app.json_lines = follow and app.options.json
    for batch, lines in enumerate(_log_lines(slot, follow=follow)):
        shown = lines if batch or count is None else lines[max(0, len(lines) - count) :]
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
