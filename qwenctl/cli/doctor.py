"""`qwenctl doctor`: each thing that a prompt depends on, and how to fix it."""

import re
from collections.abc import Callable
from typing import NamedTuple

import typer

from qwenctl.cli import target
from qwenctl.cli.context import App, app_of
from qwenctl.cli.output import one_line, utf8
from qwenctl.client.connection import Connection
from qwenctl.client.paths import workspace_root
from qwenctl.client.replies import Json
from qwenctl.client.session_handle import SessionHandle
from qwenctl.config import daemons, tokens
from qwenctl.errors import AuthError, QwenctlError, Unreachable
from qwenctl.flows import install, workspaces
from qwenctl.flows.login import provider_in_use
from qwenctl.flows.project_files import require_readable

commands = typer.Typer()

_UPGRADE = f"Run Qwen Code {install.TESTED_VERSION}; `qwenctl daemon install` gets it."


class Finding(NamedTuple):
    detail: str
    fix: str | None = None
    status: str = "ok"  # or "warning", "error" or "skipped"


class Checks:
    """Each method gives a finding or raises, and may rely on those before it having passed."""

    _conn: Connection

    def __init__(self, app: App) -> None:
        self._app = app
        self._token = target.Token()
        self._rejection: AuthError | None = None

    def url(self) -> Finding:
        self._target = target.choose(self._app)
        self._token = target.token_for(self._app, self._target)
        self._conn = target.connection(self._app, self._target, self._token)
        try:
            self._conn.capabilities()
        except AuthError as error:
            self._rejection = error
        except Unreachable as error:
            if not self._target.is_configured:
                install.require_programs()
                error.hint = "Run `qwenctl daemon start`, as a first prompt would, and then check again."
            raise
        return Finding(f"{self._target.url} ({self._target.origin})")

    def token(self) -> Finding:
        if self._rejection:
            raise self._token.named_in(self._rejection)
        return Finding(self._token.acceptance)

    def version(self) -> Finding:
        version = str(self._conn.capabilities().get("qwenCodeVersion", "unknown"))
        if _numbers(version) < _numbers(install.OLDEST_VERSION):
            return Finding(
                f"{version}; the oldest supported is {install.OLDEST_VERSION}", _UPGRADE, "warning"
            )
        if _numbers(version) < _numbers(install.TESTED_VERSION):
            return Finding(f"{version}, which lacks the routes of some commands", _UPGRADE, "warning")
        return Finding(version)

    def workspace(self) -> Finding:
        self._conn = target.in_workspace(self._app, self._target, self._conn)
        root = workspace_root(self._conn)
        require_readable(self._conn)
        if any(
            row["cwd"] == root and row.get("trusted") is False for row in workspaces.registered(self._conn)
        ):
            fix = "Run `qwen` in that folder on the daemon's machine, and trust it there."
            return Finding(f"{root} is not trusted, so MCP, memory and settings are closed", fix, "warning")
        if self._conn.workspace is None and (repository := daemons.git_root(".")):
            fix = "Run `qwenctl workspace add`" + (
                "." if self._target.is_configured else " or `daemon start`."
            )
            return Finding(f"the daemon does not serve {repository}; its primary is {root}", fix, "warning")
        return Finding(root)

    def model(self) -> Finding:
        # The daemon's own preflight goes stale. A session tells the truth, and an unused one is not saved.
        SessionHandle.create(self._conn).detach()
        current = provider_in_use(self._conn) or {}
        return Finding(f"{current.get('modelId', 'the default model')} has credentials; they were not tried")

    def keyring(self) -> Finding:
        if self._token.source not in (None, "keyring"):
            return Finding(f"not needed; {self._token.origin}")
        try:
            return Finding(tokens.keyring_name())
        except tokens.NoKeyring as error:
            return Finding(f"{error.message}; only `auth token set` needs one", error.hint, "warning")


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


@commands.command()
def doctor(ctx: typer.Context) -> None:
    """Check the URL, token, version, workspace, model and keyring, and say how to fix each.

    It exits with the code of the first error; warnings do not count. It starts no daemon and calls no model.

    Examples:
      qwenctl doctor
    """
    app = app_of(ctx)
    checks = Checks(app)
    findings: dict[str, Finding] = {}
    failure: QwenctlError | None = None
    steps: list[Callable[[], Finding]] = [
        checks.url,
        checks.token,
        checks.version,
        checks.workspace,
        checks.model,
    ]
    with app.out.spinner("Checking"):
        for check in steps:
            try:
                findings[check.__name__] = Finding("not checked", None, "skipped") if failure else check()
            except QwenctlError as error:
                failure = error
                findings[check.__name__] = Finding(error.message, error.hint, "error")
        findings["keyring"] = checks.keyring()
    rows = [{"name": name, **found._asdict()} for name, found in findings.items()]
    report = {"ok": not failure, "checks": rows}
    if not app.options.json:
        _print(app, rows)
    if failure:
        name = next(name for name, found in findings.items() if found.status == "error")
        raise type(failure)(f"the {name} check failed", code=failure.code, partial=report)
    if app.options.json:
        app.out.json(report)


def _print(app: App, rows: list[Json]) -> None:
    if not app.out.is_terminal:
        app.out.table(rows, {key: key for key in ("name", "status", "detail", "fix")}, empty="")
        return
    from qwenctl.cli.grid import lay_out

    lines = []  # a table would cut the fixes short
    for row in rows:
        lines.append([row["name"], row["status"], one_line(row["detail"])])
        if row["fix"]:
            lines.append(["", "", one_line(row["fix"])])
    app.out.write_bytes(utf8(lay_out(None, lines, color=app.out.color)))
