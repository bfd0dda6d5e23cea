from contextlib import AbstractContextManager, closing, nullcontext
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from qwenctl.cli.context import App, app_of
from qwenctl.cli.formats import Debug
from qwenctl.cli.output import utf8
from qwenctl.cli.params import SESSION_HELP
from qwenctl.client.connection import Connection
from qwenctl.client.paths import workspace_root
from qwenctl.errors import Failed, InputError
from qwenctl.flows.cursor_file import Cursor, keeping_cursor, load_cursor
from qwenctl.flows.frames import GAP, TURN_ENDS, Frame
from qwenctl.flows.sessions import locate
from qwenctl.flows.stop import Stop
from qwenctl.flows.watch import SessionWatch, Until
from qwenctl.flows.workspace_watch import WorkspaceWatch
from qwenctl.transcript.characters import WholeCharacters

if TYPE_CHECKING:
    from collections.abc import Callable

    from qwenctl.transcript.render.terminal import TerminalRenderer

commands = typer.Typer()


@commands.command()
def events(
    ctx: typer.Context,
    session: Annotated[
        str | None, typer.Argument(help=f"{SESSION_HELP} Without one, the whole workspace from now on.")
    ] = None,
    raw: Annotated[bool, Option("--raw", help="Print the wire frames as JSON lines.")] = False,
    live: Annotated[bool, Option("--live", help="Skip the history.")] = False,
    since: Annotated[
        int | None,
        Option(metavar="ID", min=0, help="Start after this event id, unless --cursor-file has a place."),
    ] = None,
    no_follow: Annotated[bool, Option("--no-follow", help="Stop after the history.")] = False,
    until_idle: Annotated[
        bool, Option("--until-idle", help="Stop when no turn is running or queued.")
    ] = False,
    types: Annotated[
        list[str] | None,
        Option(
            "--type",
            metavar="GLOB",
            help="Only events of this type, such as 'tool.*'; with --raw, a frame's type. Repeatable.",
        ),
    ] = None,
    debug: Debug = False,
    cursor_file: Annotated[
        str | None, Option(metavar="FILE", help="Keep the place in this file, and go on from it next time.")
    ] = None,
) -> None:
    """Follow a session, or the whole workspace.

    Prints transcript text, or with --json one event a line. A dropped stream reconnects and a hole is
    filled from history. What cannot be recovered is announced, and the command then ends with 1.

    Examples:
      qwenctl events last --until-idle
      qwenctl events --json | jq 'select(.type == "tool.update") | .title'
      qwenctl events last --json --no-follow --cursor-file seen.json
    """
    app = app_of(ctx)
    app.json_lines = raw or app.options.json
    app.failure_fields = {"type": "error"}
    if since is not None and (live or session is None):
        raise InputError("--since needs a session, and cannot be used with --live")
    if no_follow and session is None and not cursor_file:
        raise InputError("--no-follow needs a session or a cursor file: a workspace is followed from now on")
    until: Until = "now" if no_follow else "idle" if until_idle else "closed"
    printer = _Printer(app, raw=raw, debug=debug, types=types or [], names_sessions=session is None)
    with app.stop() as stop, closing(printer):
        conn = app.connect_for_long_work(stop)
        if session is None:
            _follow_workspace(app, conn, printer, stop, until, cursor_file)
        else:
            conn, row = locate(conn, session)
            session_id = row["sessionId"]
            position = _load(cursor_file, session_id).positions.get(session_id)
            watch = SessionWatch(
                conn, session_id, position=position, since=since, live=live, until=until, stop=stop
            )
            keeper = _keep(cursor_file, lambda: Cursor(session_id, {session_id: watch.position}), stop)
            with keeper, closing(iter(watch)) as frames:
                for frame in frames:
                    printer.print(session_id, frame)
    if printer.has_gap:
        raise Failed("some events could not be recovered; the output says where", code="incomplete")


def _follow_workspace(
    app: App, conn: Connection, printer: "_Printer", stop: Stop, until: Until, cursor_file: str | None
) -> None:
    root = workspace_root(conn)
    cursor = _load(cursor_file, root)
    watch = WorkspaceWatch(conn, printer.print, stop, since=cursor.since, positions=cursor.positions)
    with _keep(cursor_file, lambda: Cursor(root, watch.positions, watch.since), stop):
        watch.run(until, on_ready=lambda: app.out.notice(f"Following {root}") if until == "closed" else None)


def _load(cursor_file: str | None, subject: str) -> Cursor:
    return load_cursor(Path(cursor_file), subject) if cursor_file else Cursor(subject, {})


def _keep(
    cursor_file: str | None, current: "Callable[[], Cursor]", stop: Stop
) -> AbstractContextManager[None]:
    return keeping_cursor(Path(cursor_file), current, stop) if cursor_file else nullcontext()


class _Printer:
    def __init__(self, app: App, *, raw: bool, debug: bool, types: list[str], names_sessions: bool) -> None:
        self._app, self._raw, self._debug, self._names_sessions = app, raw, debug, names_sessions
        self._globs = [glob.strip().lower() for listed in types for glob in listed.split(",")]
        self._characters = WholeCharacters()
        self._renderers: dict[str, TerminalRenderer] = {}
        self._speaking: str | None = None
        self._is_mid_line = False
        self.has_gap = False

    def print(self, session_id: str, frame: Frame) -> None:
        is_gap = frame.get("type") == GAP  # no filter hides it
        self.has_gap |= is_gap
        if self._raw:
            if is_gap or self._wants(frame.get("type")):
                self._app.out.json_line({**frame, "sessionId": session_id} if self._names_sessions else frame)
            return
        for event in self._characters.events(frame, session_id):
            if not (is_gap or self._wants(event["type"])):
                continue
            if self._app.options.json:
                self._app.out.json_line(event)
            else:
                self._write(session_id, self._renderer(session_id).feed(event))
        if self._names_sessions and frame.get("type") in TURN_ENDS and session_id in self._renderers:
            self._write(
                session_id, self._renderers.pop(session_id).finish()
            )  # sessions come and go without end

    def close(self) -> None:
        for session_id, renderer in self._renderers.items():
            self._write(session_id, renderer.finish())

    def _wants(self, kind: object) -> bool:
        return not self._globs or any(fnmatchcase(str(kind), glob) for glob in self._globs)

    def _renderer(self, session_id: str) -> "TerminalRenderer":
        if session_id not in self._renderers:
            from qwenctl.transcript.render.terminal import TerminalRenderer

            self._renderers[session_id] = TerminalRenderer(color=self._app.out.color, debug=self._debug)
        return self._renderers[session_id]

    def _write(self, session_id: str, text: str) -> None:
        if not text:
            return
        if self._names_sessions and session_id != self._speaking:
            if not (text := text.removeprefix("\n")):  # the end of a line that another session has broken
                return
            self._app.out.write("\n" * self._is_mid_line + f"── session {session_id}\n")
        self._speaking, self._is_mid_line = session_id, not text.endswith("\n")
        self._app.out.write_bytes(utf8(text))
