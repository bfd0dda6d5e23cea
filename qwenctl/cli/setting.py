"""`qwenctl setting`: the settings that the daemon lets clients read and write."""

import json
import math
import re
import sys
from typing import Annotated

import typer
from typer import Argument, Option

from qwenctl.cli.context import App, app_of
from qwenctl.cli.inputs import typed
from qwenctl.cli.output import compact_json
from qwenctl.client import settings
from qwenctl.client.connection import Connection
from qwenctl.client.replies import Json
from qwenctl.errors import InputError
from qwenctl.flows import mcp
from qwenctl.flows.bad_input import refusals_as_bad_input
from qwenctl.flows.levels import Scope
from qwenctl.flows.lookup import pick

commands = typer.Typer()

Key = Annotated[str, Argument(metavar="KEY", help="A key from `qwenctl setting list`.")]

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_SCOPES = ("workspace", "user")


def _listed(app: App, conn: Connection) -> list[Json]:
    reply = settings.list_all(conn)
    if reply.get("warnings"):
        app.out.notice("The daemon found a damaged settings file, so values may be missing.")
    return sorted(reply["settings"], key=lambda row: row["key"])


def _named(app: App, conn: Connection, key: str) -> Json:
    return pick("setting", key, _listed(app, conn), ("key",))


def _written(value: object) -> str:
    """A value as `setting set` takes it."""
    return "" if value is None else value if isinstance(value, str) else compact_json(value)


def _effective(setting: Json) -> str:
    return _written(setting["values"].get("effective"))


def _origin(setting: Json) -> str:
    return next((scope for scope in _SCOPES if scope in setting["values"]), "default")


def _choices(setting: Json) -> list[object]:
    return [option["value"] for option in setting.get("options", [])]


@commands.command("list")
def list_(ctx: typer.Context) -> None:
    """List the settings that the daemon shares, with the values that hold in this workspace.

    Examples:
      qwenctl setting list
    """
    app = app_of(ctx)
    app.out.table(
        _listed(app, app.connect()),
        {"key": "key", "value": _effective, "from": _origin},
        empty="No settings.",
    )


@commands.command()
def get(ctx: typer.Context, key: Key) -> None:
    """Print a setting's value.

    Examples:
      qwenctl setting get general.language
    """
    app = app_of(ctx)
    setting = _named(app, app.connect(), key)
    app.out.result({"key": key, "value": setting["values"].get("effective")}, _effective(setting))


@commands.command()
def show(ctx: typer.Context, key: Key) -> None:
    """Explain a setting, with its value in each scope.

    Examples:
      qwenctl setting show general.language
    """
    app = app_of(ctx)
    app.out.fields(
        _named(app, app.connect(), key),
        {
            "key": "key",
            "value": _effective,
            "workspace": lambda row: _written(row["values"].get("workspace")),
            "user": lambda row: _written(row["values"].get("user")),
            "default": lambda row: _written(row.get("default")),
            "type": "type",
            "choices": _choices,
            "needs restart": "requiresRestart",
            "description": "description",
        },
    )


@commands.command("set", context_settings={"ignore_unknown_options": True})  # a value may be negative
def set_(
    ctx: typer.Context,
    key: Key,
    value: Annotated[
        str, Argument(metavar="VALUE", help="Text, a number, true or false, as the setting needs.")
    ],
    scope: Annotated[
        Scope, Option("--scope", help="For this workspace, or for all of the user's.")
    ] = "workspace",
) -> None:
    """Change a setting.

    Examples:
      qwenctl setting set general.gitCoAuthor.commit false
      qwenctl setting set general.language de --scope user
    """
    app = app_of(ctx)
    if re.match(r"--?[A-Za-z]", value) and "--" not in sys.argv:
        raise InputError(
            f"No such option: {value}", hint="If it is the value, put -- before it.", code="bad_usage"
        )
    conn = app.connect()
    setting = _named(app, conn, key)
    with refusals_as_bad_input():
        reply = settings.set_value(conn, key, scope=scope, value=_parsed(setting, typed([value])))
    app.out.result(reply, f"Set {key} to {_written(reply['value'])} for the {scope}.")
    if scope == "user" and "workspace" in setting["values"]:
        app.out.notice(f"This workspace keeps its own value, {_written(setting['values']['workspace'])}.")
    if reply.get("requiresRestart"):
        app.out.notice("It takes effect once the daemon restarts.")


def _parsed(setting: Json, text: str) -> object:
    key, kind = setting["key"], setting["type"]
    if kind == "string":
        return text
    if kind == "enum":  # the daemon names the choices if this is none of them
        return next((choice for choice in _choices(setting) if _written(choice) == text), text)
    if kind == "boolean":
        if text.lower() not in _BOOLEANS:
            raise InputError(f"{key} is true or false, not {text!r}")
        return _BOOLEANS[text.lower()]
    if key == mcp.SETTING:
        raise InputError(
            "this would replace every MCP server", hint="Use `qwenctl mcp add` and `mcp remove`."
        )
    try:
        value = json.loads(text)
        if not isinstance(value, float) or math.isfinite(value):
            return value
    except ValueError:
        pass
    raise InputError(f"{key} takes a value of the type {kind}, not {text!r}")
