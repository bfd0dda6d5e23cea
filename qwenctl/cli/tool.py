"""`qwenctl tool`: the agent's built-in tools."""

from typing import Annotated

import typer
from typer import Argument

from qwenctl.cli.cells import first_line
from qwenctl.cli.context import App, app_of
from qwenctl.flows import tools

commands = typer.Typer()

Names = Annotated[list[str], Argument(metavar="TOOL", help="A name from `qwenctl tool list`.")]

_WAITING = "Asking the agent"


@commands.command("list")
def list_(ctx: typer.Context) -> None:
    """List the built-in tools, and whether new sessions get them.

    `qwenctl mcp tools` lists those of MCP servers.

    Examples:
      qwenctl tool list
    """
    app = app_of(ctx)
    conn = app.connect()
    with app.out.spinner(_WAITING):
        rows = tools.list_all(conn)
    app.out.table(
        rows,
        {"name": "name", "enabled": "enabled", "description": lambda row: first_line(row.get("description"))},
        empty="No tools.",
    )


@commands.command()
def show(ctx: typer.Context, name: Annotated[str, Argument(metavar="TOOL", help="The tool's name.")]) -> None:
    """Show a tool with the description that the model reads.

    Examples:
      qwenctl tool show run_shell_command
    """
    app = app_of(ctx)
    conn = app.connect()
    with app.out.spinner(_WAITING):
        [tool] = tools.named(conn, [name])
    app.out.fields(tool, {"name": "name", "title": "displayName", "enabled": "enabled"})
    if tool.get("description") and not app.options.json:
        app.out.line(f"\n{tool['description']}")


@commands.command()
def enable(ctx: typer.Context, names: Names) -> None:
    """Give tools back to this workspace's new sessions.

    Examples:
      qwenctl tool enable web_fetch
    """
    _switch(app_of(ctx), names, enabled=True)


@commands.command()
def disable(ctx: typer.Context, names: Names) -> None:
    """Keep tools from this workspace's new sessions.

    Examples:
      qwenctl tool disable web_fetch write_file
    """
    _switch(app_of(ctx), names, enabled=False)


def _switch(app: App, names: list[str], *, enabled: bool) -> None:
    conn = app.connect()
    with app.out.spinner(_WAITING):
        results = [tools.set_enabled(conn, tool, enabled=enabled) for tool in tools.named(conn, names)]
    switched = ", ".join(result["toolName"] for result in results)
    app.out.result(
        {"results": results}, f"{'Enabled' if enabled else 'Disabled'} {switched} for new sessions."
    )
