"""`qwenctl mcp`: the MCP servers of a workspace."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from qwenctl.cli.context import App, app_of
from qwenctl.cli.inputs import confirm
from qwenctl.cli.output import Columns
from qwenctl.cli.params import Yes
from qwenctl.client.connection import Connection
from qwenctl.client.mcp import Action
from qwenctl.client.mcp_config import Scope
from qwenctl.client.replies import Json
from qwenctl.errors import Failed, InputError, TimedOut
from qwenctl.flows import mcp
from qwenctl.flows.levels import scope_of
from qwenctl.flows.project_files import MCP_SERVERS

commands = typer.Typer()

Name = Annotated[str, Argument(metavar="SERVER", help="The server's name.")]
NameOrAll = Annotated[
    str | None, Argument(metavar="SERVER", help="The server's name. By default every connected one.")
]
Transport = Literal["http", "sse"]


@contextmanager
def _discovered(app: App, doing: str) -> Iterator[tuple[Connection, mcp.Servers]]:
    conn = app.connect()
    with app.out.spinner("Connecting to the MCP servers") as say, mcp.discovered(conn) as servers:
        say(doing)
        yield conn, servers


def _target(server: mcp.Server) -> str:
    config = server.get("config", {})
    if "command" in config:
        return shlex.join([config["command"], *config.get("args", [])])
    return str(config.get("httpUrl") or config.get("url") or "")


def _source(server: mcp.Server) -> str:
    is_from_file = server.get("configOrigin") == "project_mcp_json"
    return MCP_SERVERS if is_from_file else scope_of(server.get("source", ""))


@commands.command("list")
def list_(ctx: typer.Context) -> None:
    """List the servers and whether each is connected.

    Examples:
      qwenctl mcp list
      qwenctl mcp list --json | jq -r '.[] | select(.status == "error") | .name'
    """
    app = app_of(ctx)
    with _discovered(app, "Listing") as (_, servers):
        rows = list(servers.values())
    _print_servers(app, rows)


@commands.command()
def reload(ctx: typer.Context) -> None:
    """Take up what was edited by hand in the settings or .mcp.json, and list the servers.

    Examples:
      qwenctl mcp reload
    """
    app = app_of(ctx)
    with _discovered(app, "Reading the settings") as (conn, _):
        rows = list(mcp.reload(conn).values())
    _print_servers(app, rows)


def _print_servers(app: App, rows: list[mcp.Server]) -> None:
    app.out.table(
        rows,
        {
            "name": "name",
            "status": lambda server: server.get("approvalState") or server["status"],
            "transport": "transport",
            "source": _source,
            "target": _target,
        },
        empty="No MCP servers. Add one with `qwenctl mcp add`.",
    )


@commands.command()
def tools(ctx: typer.Context, name: NameOrAll = None) -> None:
    """List a server's tools. --json includes their schemas.

    Examples:
      qwenctl mcp tools github
    """
    _list_offerings(app_of(ctx), name, "tools", {"tool": "serverToolName", "description": "description"})


@commands.command()
def resources(ctx: typer.Context, name: NameOrAll = None) -> None:
    """List a server's resources.

    Examples:
      qwenctl mcp resources github
    """
    _list_offerings(app_of(ctx), name, "resources", {"uri": "uri", "name": "name", "type": "mimeType"})


def _list_offerings(app: App, name: str | None, kind: str, columns: Columns) -> None:
    with _discovered(app, f"Listing {kind}") as (conn, servers):
        rows = []
        for server in servers.values() if name is None else mcp.pick(servers, [name]):
            if name is None and (reason := mcp.trouble(server)):
                app.out.notice(f"Left out {server['name']}: {reason}.")
            else:
                rows += mcp.offerings(conn, server, kind)
    app.out.table(rows, {**columns, "server": "serverName"}, empty=f"No {kind}.")


@commands.command()
def restart(
    ctx: typer.Context,
    names: Annotated[list[str] | None, Argument(metavar="SERVER", help="The servers' names.")] = None,
    everything: Annotated[
        bool, Option("--all", help="Every server that is neither disabled nor unapproved.")
    ] = False,
) -> None:
    """Restart servers and wait until they are connected.

    Each is tried and reported, and gets 330 s unless --timeout says otherwise. It is exit 1 if any did not
    come back. If a name is unknown, none is restarted.

    Examples:
      qwenctl mcp restart github
      qwenctl mcp restart --all
    """
    app = app_of(ctx)
    if bool(names) == everything:
        raise InputError("name the servers to restart, or give --all, but not both", code="bad_usage")
    results = []
    with _discovered(app, f"Restarting {', '.join(names or ['every server'])}") as (conn, servers):
        for server in mcp.pick(servers, names or list(servers)):
            if everything and (server["disabled"] or server.get("approvalState")):
                app.out.notice(f"Left out {server['name']}: {mcp.trouble(server)}.")
            else:
                results.append(mcp.restart(conn, server))
    failures = [result for result in results if not result["restarted"]]
    if not (failures and app.options.json):
        app.out.table(
            results,
            {
                "name": "serverName",
                "result": lambda result: "restarted" if result["restarted"] else "failed",
                "detail": lambda result: result.get("message") or f"{result['durationMs']} ms",
            },
            empty="No server to restart.",
        )
    if failures:
        kind = TimedOut if all(failure["reason"] == TimedOut.code for failure in failures) else Failed
        reasons = [f"{failure['serverName']} was not restarted: {failure['message']}" for failure in failures]
        code = None if kind is TimedOut else "mcp_restart_failed"
        raise kind("\n".join(reasons), code=code, partial={"results": results})


@commands.command()
def add(
    ctx: typer.Context,
    name: Annotated[str, Argument(metavar="NAME", help="Letters, digits, - and _.")],
    target: Annotated[
        list[str], Argument(metavar="TARGET", help="A URL, or after -- a command and its arguments.")
    ],
    env: Annotated[
        list[str] | None,
        Option("--env", "-e", metavar="KEY[=VALUE]", help="A variable for the command; without =, ours."),
    ] = None,
    header: Annotated[
        list[str] | None, Option("--header", "-H", metavar="NAME:VALUE", help="A header to send to the URL.")
    ] = None,
    transport: Annotated[
        Transport | None, Option("--transport", help="How to speak to the URL; by default http.")
    ] = None,
    scope: Annotated[
        Scope | None, Option("--scope", help="Whose settings to save it in; by default the user's.")
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Replace the server of that name.")] = False,
) -> None:
    """Save a server in the settings and connect it.

    A command runs on the daemon's host. A server that does not connect stays saved, and is exit 1.

    Examples:
      qwenctl mcp add github -e GITHUB_TOKEN -- github-mcp-server stdio
      qwenctl mcp add docs https://example.com/mcp -H "Authorization: Bearer $KEY" --scope workspace
    """
    app = app_of(ctx)
    if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
        raise InputError(f"{name!r} is not a server name: use letters, digits, - and _")
    config = _config(target, env or [], header or [], transport)
    with _discovered(app, f"Adding {name}") as (conn, servers):
        if name in servers and not replace:
            hint = "Add --replace to replace it."
            raise InputError(
                f"there is already an MCP server named {name}", hint=hint, code="mcp_server_exists"
            )
        scopes = mcp.scopes_of(conn, name)
        scope = scope or next(iter(scopes), "user")
        mcp.save(conn, name, scope, config)
        server = mcp.settled(conn).get(name)
    outcome = {"name": name, "scope": scope, "saved": True, "server": server}
    saved = f"{name} is saved in the {scope} settings"
    if scope == "user" and "workspace" in scopes:  # `server` is then the other entry
        app.out.result({**outcome, "server": None}, f"{saved}, but this workspace keeps its own {name}.")
        return
    reason = mcp.trouble(server) if server else "the daemon does not load it"
    if reason and not (server and (server["disabled"] or server.get("approvalState"))):
        hint = f"Correct it with --replace, or take it out with `qwenctl mcp remove {name}`."
        raise Failed(f"{saved}, but {reason}", hint=hint, code="mcp_server_unavailable", partial=outcome)
    app.out.result(outcome, f"{saved}, but {reason}." if reason else f"{saved} and connected.")


def _config(target: list[str], env: list[str], headers: list[str], transport: Transport | None) -> Json:
    if not re.match("https?://", target[0]):
        if headers or transport:
            raise InputError("--header and --transport need a URL that starts with http:// or https://")
        if not target[0].strip():
            raise InputError("the command is empty")
        config: Json = {"command": target[0], "args": target[1:], "env": dict(map(_variable, env))}
    elif env or target[1:]:
        raise InputError("--env and arguments are for a command, not a URL")
    else:
        config = {
            "url" if transport == "sse" else "httpUrl": target[0],
            "headers": dict(map(_header, headers)),
        }
    return {key: value for key, value in config.items() if value}


def _variable(given: str) -> tuple[str, str]:
    """No error repeats what was given, which may be a secret."""
    key, has_value, value = given.partition("=")
    if not key or not (has_value or key in os.environ):
        raise InputError("--env takes KEY=VALUE, or the name of a variable that is set")
    return key, value if has_value else os.environ[key]


def _header(given: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"([\w-]+):(.*)", given.strip())):
        raise InputError("--header takes NAME:VALUE on one line")
    return match[1], match[2].strip()


@commands.command()
def remove(
    ctx: typer.Context,
    name: Name,
    scope: Annotated[
        Scope | None, Option("--scope", help="Which entry, if both settings files have one.")
    ] = None,
    yes: Yes = False,
) -> None:
    """Take a server out of the settings, with its variables and headers.

    Examples:
      qwenctl mcp remove github --yes
    """
    app = app_of(ctx)
    conn = app.connect()
    with app.out.spinner(f"Looking for {name}"):
        scope = mcp.scope_to_remove(conn, name, scope)
    confirm(app, f"remove {name} from the {scope} settings", yes=yes)
    with app.out.spinner(f"Removing {name}"):
        mcp.save(conn, name, scope, None)
    app.out.result(
        {"name": name, "scope": scope, "removed": True}, f"Removed {name} from the {scope} settings."
    )


@commands.command()
def enable(ctx: typer.Context, name: Name) -> None:
    """Turn a disabled server back on.

    Examples:
      qwenctl mcp enable github
    """
    _manage(app_of(ctx), name, "enable")


@commands.command()
def disable(ctx: typer.Context, name: Name) -> None:
    """Turn a server off and keep its entry.

    One from the user's settings is then off in every workspace.

    Examples:
      qwenctl mcp disable github
    """
    _manage(app_of(ctx), name, "disable")


@commands.command()
def approve(ctx: typer.Context, name: Name) -> None:
    """Let a server that the project's own files define run.

    `qwenctl mcp list` shows it as pending, with the command that it would run.

    Examples:
      qwenctl mcp approve docs
    """
    _manage(app_of(ctx), name, "approve")


def _manage(app: App, name: str, action: Action) -> None:
    with _discovered(app, f"{action[:-1].capitalize()}ing {name}") as (conn, servers):
        reply = mcp.manage(conn, mcp.pick(servers, [name])[0], action)
    text = f"{action.capitalize()}d {name}" if reply["changed"] else f"{name} was {action}d already"
    reason = action != "disable" and mcp.trouble(reply["server"])
    app.out.result(reply, f"{text}, but {reason}." if reason else f"{text}.")
