"""`qwenctl model`: the models that sessions can use."""

from typing import Annotated

import typer
from typer import Argument

from qwenctl.cli.context import app_of
from qwenctl.cli.inputs import confirm
from qwenctl.cli.params import Yes
from qwenctl.client import models as routes
from qwenctl.flows import models

commands = typer.Typer()

Name = Annotated[
    str, Argument(metavar="MODEL", help="An id from `qwenctl model list`; (provider) is optional.")
]


@commands.command("list")
def list_(ctx: typer.Context) -> None:
    """List the configured models. A provider is listed even without credentials.

    Examples:
      qwenctl model list
    """
    app = app_of(ctx)
    app.out.table(
        models.list_all(app.connect()),
        {"id": "modelId", "default": "isCurrent", "context": "contextLimit", "name": "name"},
        empty="No models. `qwenctl auth login` sets up a provider.",
    )


@commands.command()
def show(
    ctx: typer.Context,
    name: Annotated[
        str | None, Argument(metavar="MODEL", help="A model's id; otherwise the default.")
    ] = None,
) -> None:
    """Show a model.

    Examples:
      qwenctl model show
      qwenctl model show coder-model --json
    """
    app = app_of(ctx)
    conn = app.connect()
    app.out.fields(
        models.default(conn) if name is None else models.named(conn, name),
        {
            "id": "modelId",
            "name": "name",
            "provider": "authType",
            "default": "isCurrent",
            "context": "contextLimit",
            "also reads": lambda row: [kind for kind, able in row.get("modalities", {}).items() if able],
            "url": "baseUrl",
            "key from": "envKey",
            "description": "description",
        },
    )


@commands.command()
def use(ctx: typer.Context, name: Name) -> None:
    """Make a model your default for new sessions.

    The default is saved in the user's settings, so it holds in other workspaces too.
    `qwenctl session model` changes one session.

    Examples:
      qwenctl model use qwen3-coder-plus
    """
    app = app_of(ctx)
    conn = app.connect()
    with app.out.spinner("Switching"):
        model = models.make_default(conn, models.named(conn, name))
    app.out.result(model, f"New sessions use {model['modelId']}.")


@commands.command()
def remove(ctx: typer.Context, name: Name, yes: Yes = False) -> None:
    """Remove a model from the settings. The daemon offers this only in its primary workspace.

    Examples:
      qwenctl model remove old-model --yes
    """
    app = app_of(ctx)
    conn = app.connect()
    model = models.configured(conn, name)
    confirm(app, f"remove the model {model['modelId']} from the settings", yes=yes)
    with app.out.spinner("Removing"):
        reply = routes.delete(
            conn,
            model["baseModelId"],
            auth_type=model["authType"],
            base_url=model.get("baseUrl"),
            key=model.get("configurationKey"),
        )
    app.out.result(reply, f"Removed {model['modelId']}.")
    if model["isCurrent"]:
        app.out.notice("It was the default. Choose another with `qwenctl model use`.")
