"""`qwenctl workspace`: the folders that the daemon serves."""

import os
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from qwenctl.cli.context import app_of
from qwenctl.cli.inputs import confirm
from qwenctl.cli.params import Yes
from qwenctl.client import workspaces as routes
from qwenctl.client.paths import workspace_root
from qwenctl.errors import DaemonError, Failed, InputError
from qwenctl.flows import workspaces
from qwenctl.flows.bad_input import refusals_as_bad_input
from qwenctl.flows.lookup import pick

commands = typer.Typer()


@commands.command("list")
def list_(ctx: typer.Context) -> None:
    """List the daemon's workspaces. Commands act in the current one; -w chooses another.

    Examples:
      qwenctl workspace list
    """
    app = app_of(ctx)
    conn = app.connect()
    app.out.table(
        ({**row, "current": row["cwd"] == workspace_root(conn)} for row in workspaces.registered(conn)),
        {
            "path": "cwd",
            "current": "current",
            "primary": "primary",
            "trusted": "trusted",
            "name": "displayName",
        },
        empty="No workspaces.",
    )


@commands.command()
def add(
    ctx: typer.Context,
    folder: Annotated[
        str, Argument(metavar="DIR", help="A folder on the daemon's host. Default: this one.")
    ] = ".",
    name: Annotated[str | None, Option("--name", metavar="NAME", help="A name that -w accepts.")] = None,
    temporary: Annotated[bool, Option("--temporary", help="Forget it when the daemon restarts.")] = False,
) -> None:
    """Have the daemon serve another folder.

    Examples:
      qwenctl workspace add ~/src/website --name website
    """
    app = app_of(ctx)
    conn = app.connect()
    if name and any(row.get("displayName") == name for row in workspaces.registered(conn)):
        raise InputError(f"a workspace is already named {name!r}")
    root = os.path.abspath(folder)
    with app.out.spinner("Registering"), refusals_as_bad_input():
        try:
            row = routes.add(conn, root, persist=not temporary, display_name=name)
        except DaemonError as error:
            error.message = f"cannot add {root}: {error.message}"
            raise
    app.out.result(row, f"The daemon now serves {row['cwd']}.")


@commands.command()
def remove(
    ctx: typer.Context,
    name: Annotated[str, Argument(metavar="DIR", help="The workspace's root, name or id.")],
    force: Annotated[
        bool, Option("--force", "-f", help="End its live sessions, running turns included.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Stop serving a workspace. Its files and saved sessions stay.

    One that the daemon was started with cannot be removed.

    Examples:
      qwenctl workspace remove website
    """
    app = app_of(ctx)
    conn = app.connect()
    rows = workspaces.registered(conn)
    # Unlike with -w, a folder inside a workspace does not stand for it.
    spellings = (name, os.path.abspath(name), os.path.realpath(name)) if name else ()
    keys = ("cwd", "displayName", "id")
    known = {row.get(key) for row in rows for key in keys}
    root = pick("workspace", next((each for each in spellings if each in known), name), rows, keys)["cwd"]
    if force:
        confirm(app, f"end every live session of {root}", yes=yes)
    try:
        with app.out.spinner("Removing"):
            reply = routes.remove(conn.with_workspace(root), force=force)
    except DaemonError as error:
        if error.code == "workspace_busy":
            error.hint = "Add --force to end its sessions."
        raise
    app.out.result(reply, f"The daemon no longer serves {root}.")


@commands.command()
def init(
    ctx: typer.Context,
    force: Annotated[bool, Option("--force", "-f", help="Empty the file if it exists.")] = False,
    yes: Yes = False,
) -> None:
    """Create an empty QWEN.md, the instructions that every session of the workspace reads.

    Examples:
      qwenctl workspace init
    """
    app = app_of(ctx)
    conn = app.connect()
    try:
        reply = routes.init(conn)
    except DaemonError as error:
        if error.code != "workspace_init_conflict":
            raise
        path = error.body.get("path", "QWEN.md")
        if not force:
            raise InputError(
                f"{path} already exists", hint="Add --force to empty it.", code=error.code
            ) from error
        confirm(app, f"erase what {path} holds", yes=yes)
        reply = routes.init(conn, force=True)
    done = {"created": "Created", "overwrote": "Emptied"}.get(reply["action"], "Kept the blank")
    app.out.result(reply, f"{done} {reply['path']}.")


@commands.command()
def trust(
    ctx: typer.Context,
    request: Annotated[
        Literal["trusted", "untrusted"] | None,
        Option("--request", help="Ask the daemon's operator for this."),
    ] = None,
) -> None:
    """Show whether the daemon trusts the workspace.

    Only the daemon's operator can change that, so --request is exit 1 unless it already holds.

    Examples:
      qwenctl workspace trust
    """
    app = app_of(ctx)
    conn = app.connect()
    status = routes.trust(conn)
    if request and status["effective"]["state"] != request:
        reply = routes.request_trust(conn, desired_state=request)
        raise Failed(
            f"the request was passed on, but the workspace is not {request} yet",
            hint="The operator decides, in ~/.qwen/trustedFolders.json on the daemon's host.",
            code="operator_action_required",
            partial=reply,
        )
    app.out.fields(
        status,
        {
            "workspace": "workspaceCwd",
            "state": lambda row: row["effective"]["state"],
            "decided by": lambda row: (
                row["effective"]["source"] if row["folderTrustEnabled"] else "folder trust is off"
            ),
            "rule": "explicitTrustLevel",
        },
    )


@commands.command()
def env(ctx: typer.Context) -> None:
    """Show the daemon's runtime, proxies and variables. A variable shows only as set or unset.

    Examples:
      qwenctl workspace env
    """
    app = app_of(ctx)
    app.out.table(
        routes.env(app.connect())["cells"],
        {
            "name": "name",
            "kind": "kind",
            "value": lambda cell: (
                cell.get("value") or cell.get("error") or ("set" if cell.get("present") else "unset")
            ),
        },
        empty="The daemon reports nothing.",
    )
