"""`qwenctl skill`: instructions that the agent loads when a task calls for them."""

from typing import Annotated

import typer
from typer import Argument, Option

from qwenctl.cli.cells import first_line
from qwenctl.cli.context import App, app_of
from qwenctl.cli.inputs import confirm
from qwenctl.cli.params import Which, Yes
from qwenctl.client import skills as routes
from qwenctl.client.connection import Connection
from qwenctl.client.replies import Json
from qwenctl.errors import Failed, InputError
from qwenctl.flows import skills
from qwenctl.flows.bad_input import refusals_as_bad_input
from qwenctl.flows.levels import ROUTE_SCOPES, Scope, scope_of
from qwenctl.flows.lookup import pick

commands = typer.Typer()

Name = Annotated[str, Argument(metavar="SKILL", help="The skill's name.")]
Names = Annotated[list[str], Argument(metavar="SKILL", help="A name from `qwenctl skill list`.")]


def _listed(app: App, conn: Connection) -> list[Json]:
    with app.out.spinner("Reading skills"):
        return skills.list_all(conn)


def _is_enabled(skill: Json) -> bool:
    return bool(skill["status"] != "disabled")


@commands.command("list")
def list_(ctx: typer.Context) -> None:
    """List the skills of this workspace, the user, extensions and the agent itself.

    Examples:
      qwenctl skill list
    """
    app = app_of(ctx)
    app.out.table(
        _listed(app, app.connect()),
        {
            "name": "name",
            "enabled": _is_enabled,
            "scope": lambda row: scope_of(row["level"]),
            "description": lambda row: first_line(row["description"]),
        },
        empty="No skills.",
    )


@commands.command()
def show(ctx: typer.Context, name: Name) -> None:
    """Show a skill.

    Examples:
      qwenctl skill show review
    """
    app = app_of(ctx)
    app.out.fields(
        pick("skill", name, _listed(app, app.connect())),
        {
            "name": "name",
            "enabled": _is_enabled,
            "scope": lambda row: scope_of(row["level"]),
            "extension": "extensionName",
            "arguments": "argumentHint",
            "file": "installedPath",
            "description": "description",
        },
    )


@commands.command()
def enable(ctx: typer.Context, names: Names) -> None:
    """Turn skills on in this workspace.

    Examples:
      qwenctl skill enable review
    """
    _switch(app_of(ctx), names, enabled=True)


@commands.command()
def disable(ctx: typer.Context, names: Names) -> None:
    """Turn skills off in this workspace.

    Examples:
      qwenctl skill disable review batch
    """
    _switch(app_of(ctx), names, enabled=False)


def _switch(app: App, names: list[str], *, enabled: bool) -> None:
    conn = app.connect()
    rows = _listed(app, conn)
    chosen = [pick("skill", name, rows) for name in names]
    with app.out.spinner("Saving"):
        results = [routes.set_enabled(conn, skill["name"], enabled=enabled) for skill in chosen]
    if enabled and (
        off := [row["name"] for row in _listed(app, conn) if row["name"] in names and not _is_enabled(row)]
    ):
        raise Failed(
            f"still disabled: {', '.join(off)}",
            hint="Look for skills.disabled in the user's settings, or a disabled extension.",
            code="skill_locked",
            partial={"results": results},
        )
    app.out.result({"results": results}, f"{'Enabled' if enabled else 'Disabled'} {', '.join(names)}.")


@commands.command()
def install(
    ctx: typer.Context,
    source: Annotated[
        str,
        Argument(metavar="LOCAL", help="A folder or zip file on this machine, or a SKILL.md's GitHub URL."),
    ],
    scope: Annotated[
        Scope, Option("--scope", help="For this workspace, or for all of the user's.")
    ] = "workspace",
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="The name in its SKILL.md, if a URL's folder differs."),
    ] = None,
    force: Annotated[bool, Option("--force", "-f", help="Replace a skill of the same name.")] = False,
) -> None:
    """Install a skill.

    Examples:
      qwenctl skill install ./release-notes
      qwenctl skill install release-notes.zip --scope user --force
    """
    app = app_of(ctx)
    package = skills.package(source, name)
    conn = app.connect()
    # The daemon replaces without a word, and a workspace's skill may hide the user's of that name.
    for row in [] if force else _listed(app, conn):
        if row["name"] == package.name and scope_of(row["level"]) in (scope, "workspace"):
            raise InputError(
                f"{package.name} is already installed at {row['installedPath']}",
                hint="Add --force to install it all the same.",
                code="skill_already_exists",
            )
    with app.out.spinner(f"Installing {package.name}"), refusals_as_bad_input():
        reply = routes.install(conn, package.name, scope=ROUTE_SCOPES[scope], source=package.source)
    app.out.result(reply, f"Installed {package.name} at {reply['installedPath']}.")


@commands.command()
def remove(ctx: typer.Context, name: Name, chosen: Which = None, yes: Yes = False) -> None:
    """Delete an installed skill's folder.

    Examples:
      qwenctl skill remove release-notes --yes
    """
    app = app_of(ctx)
    conn = app.connect()
    in_use = scope_of(pick("skill", name, _listed(app, conn))["level"])
    scope = chosen or in_use  # the list hides a user's skill behind a workspace's of the same name
    if scope not in ROUTE_SCOPES:
        raise InputError(
            f"{name} cannot be removed: its scope is {scope}",
            hint="`qwenctl skill disable` turns it off.",
            code="skill_not_managed",
        )
    confirm(app, f"delete the {scope}'s skill {name} with all its files", yes=yes)
    app.out.result(routes.delete(conn, name, scope=ROUTE_SCOPES[scope]), f"Removed {name}.")
