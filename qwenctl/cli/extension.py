"""`qwenctl extension`: bundles of MCP servers, skills, agents and commands."""

from typing import Annotated

import typer
from typer import Argument, Option

from qwenctl.cli.context import App, app_of
from qwenctl.cli.inputs import confirm
from qwenctl.cli.params import Yes
from qwenctl.client import extensions as routes
from qwenctl.client.replies import Json
from qwenctl.errors import Failed
from qwenctl.flows import extensions
from qwenctl.flows.levels import Scope

commands = typer.Typer()

Name = Annotated[str, Argument(metavar="EXTENSION", help="The extension's name.")]
Where = Annotated[
    Scope, Option("--scope", help="In this workspace, or in every one that has made no choice of its own.")
]


def _is_enabled(extension: Json) -> bool:
    return bool(extension["effectiveActivation"] == "enabled")


@commands.command("list")
def list_(ctx: typer.Context) -> None:
    """List the user's extensions, and whether each is enabled in this workspace.

    Examples:
      qwenctl extension list
    """
    app = app_of(ctx)
    app.out.table(
        extensions.list_all(app.connect()),
        {"name": "name", "version": "version", "enabled": _is_enabled, "by default": "defaultActivation"},
        empty="No extensions.",
    )


@commands.command()
def show(ctx: typer.Context, name: Name) -> None:
    """Show an extension and what it provides.

    Examples:
      qwenctl extension show demo
    """
    app = app_of(ctx)
    app.out.fields(
        extensions.described(app.connect(), name),
        {
            "name": "name",
            "version": "version",
            "description": "description",
            "enabled": _is_enabled,
            "by default": "defaultActivation",
            "source": "source",
            "folder": "path",
            "mcp servers": lambda row: row.get("details", {}).get("mcpServers"),
            "skills": lambda row: row.get("details", {}).get("skills"),
            "agents": lambda row: row.get("details", {}).get("agents"),
            "commands": lambda row: row.get("details", {}).get("commands"),
        },
    )


@commands.command()
def install(
    ctx: typer.Context,
    source: Annotated[
        str,
        Argument(
            metavar="LOCAL", help="A folder, a .zip or .tar.gz file, a git URL, OWNER/REPO or an npm package."
        ),
    ],
    scope: Annotated[
        Scope, Option("--scope", help="Enable it in every workspace, or only in this one.")
    ] = "user",
    ref: Annotated[str | None, Option("--ref", metavar="REF", help="The git branch, tag or commit.")] = None,
    yes: Yes = False,
) -> None:
    """Install an extension. It can run code on the daemon's host, so this asks first.

    An archive is uploaded. A folder, and an archive with --scope workspace, must be on the daemon's host.

    Examples:
      qwenctl extension install ./demo --yes
      qwenctl extension install demo.zip
    """
    app = app_of(ctx)
    run = extensions.installer(app.connect(), source, scope=scope, ref=ref)
    confirm(app, "install an extension, which can run code on the daemon's host", yes=yes)
    with app.out.spinner("Installing"):
        result = run()
    app.out.result(result, f"Installed {result['name']} {result['version']}.")


@commands.command()
def remove(ctx: typer.Context, name: Name, yes: Yes = False) -> None:
    """Uninstall an extension from every workspace.

    Examples:
      qwenctl extension remove demo --yes
    """
    app = app_of(ctx)
    conn = app.connect()
    extension = extensions.named(conn, name)
    confirm(app, f"uninstall {extension['name']} from every workspace", yes=yes)
    with app.out.spinner("Removing"):
        accepted = routes.uninstall(conn, extension["extensionId"])
        if not accepted:
            raise Failed(f"the daemon has no record of installing {extension['name']}, and removed nothing")
        result = extensions.finish(conn, accepted)
    app.out.result(result, f"Removed {extension['name']}.")


@commands.command()
def enable(ctx: typer.Context, name: Name, scope: Where = "workspace") -> None:
    """Turn an extension on.

    Examples:
      qwenctl extension enable demo
    """
    _activate(app_of(ctx), name, "enabled", scope)


@commands.command()
def disable(ctx: typer.Context, name: Name, scope: Where = "workspace") -> None:
    """Turn an extension off.

    Examples:
      qwenctl extension disable demo --scope user
    """
    _activate(app_of(ctx), name, "disabled", scope)


@commands.command()
def reset(ctx: typer.Context, name: Name) -> None:
    """Drop this workspace's own choice, so that it follows the user's.

    Examples:
      qwenctl extension reset demo
    """
    _activate(app_of(ctx), name, None, "workspace")


def _activate(app: App, name: str, state: routes.State | None, scope: Scope) -> None:
    conn = app.connect()
    with app.out.spinner("Saving"):
        row = extensions.activate(conn, name, state, scope=scope)
    here, elsewhere = row["effectiveActivation"], row["defaultActivation"]
    app.out.result(row, f"{row['name']} is {here} in this workspace, and {elsewhere} by default.")


@commands.command()
def check(ctx: typer.Context) -> None:
    """Ask each extension's source whether it has a newer version.

    Examples:
      qwenctl extension check
    """
    app = app_of(ctx)
    conn = app.connect()
    with app.out.spinner("Checking"):
        states = extensions.finish(conn, routes.check_updates(conn))["states"]
    rows = [{"name": name, "state": states[name]} for name in sorted(states)]
    failed = [row["name"] for row in rows if row["state"] == "error"]
    if not (failed and app.options.json):
        app.out.table(rows, {"name": "name", "state": "state"}, empty="No extensions.")
    if failed:
        raise Failed(f"could not check {', '.join(failed)}", partial={"extensions": rows})


@commands.command()
def update(ctx: typer.Context, name: Name) -> None:
    """Fetch an extension's newest version. One from a folder or an archive must be installed again.

    Examples:
      qwenctl extension update demo
    """
    app = app_of(ctx)
    conn = app.connect()
    with app.out.spinner("Updating"):
        result = extensions.finish(conn, routes.update(conn, extensions.named(conn, name)["extensionId"]))
    app.out.result(
        result, f"Updated {name} to {result['version']}." if result["updated"] else f"{name} is up to date."
    )
