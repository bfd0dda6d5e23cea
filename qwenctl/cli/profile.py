"""`qwenctl profile`: names for the daemons that you use."""

import os
import re
from typing import Annotated, Any

import typer
from typer import Argument, Option

from qwenctl.cli.context import App, app_of
from qwenctl.client.address import header_value, normalize_url
from qwenctl.config import profiles, tokens
from qwenctl.config.profiles import Config, Profile
from qwenctl.errors import InputError

commands = typer.Typer()

_NAME_HELP = "The profile's name."


@commands.command()
def add(
    ctx: typer.Context,
    name: Annotated[str, Argument(help="Letters, digits, dots, dashes and underscores.")],
    use: Annotated[bool, Option("--use", help="Also make it the current profile.")] = False,
    force: Annotated[bool, Option("--force", help="Replace a profile of the same name.")] = False,
) -> None:
    """Save a daemon's --url under a name.

    --workspace, --ca-cert and --host-header are saved with it if they are given. A token is not:
    `auth token set` puts that in the keyring.

    Examples:
      qwenctl profile add build --url https://build.example.com:4170 --use
      qwenctl profile add tunnel --url http://127.0.0.1:9000 --host-header localhost:4170
    """
    app = app_of(ctx)
    options = app.options
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise InputError("a profile's name is made of letters, digits, dots, dashes and underscores")
    if not options.url:
        raise InputError("a profile needs --url", hint=f"For example: qwenctl profile add {name} --url URL")
    if options.token:
        hint = f"Leave out --token, then run `qwenctl auth token set -p {name}`."
        raise InputError("a token does not belong in the config file", hint=hint)
    if options.ca_cert and not os.path.exists(options.ca_cert):
        raise InputError(f"--ca-cert: there is no file {options.ca_cert}")
    workspace = options.workspace
    profile = Profile(
        name,
        normalize_url(options.url),
        os.path.abspath(workspace) if workspace and os.path.isdir(workspace) else workspace,
        options.ca_cert and os.path.abspath(options.ca_cert),
        header_value("Host header", options.host_header),
    )
    with profiles.editing(notify=app.out.say) as config:
        if name in config.names and not force:
            raise InputError(f"there is already a profile {name}", hint="--force replaces it.", code="exists")
        config.put(profile)
        if use:
            config.use(name)
    state = "It is current." if config.current == name else f"Use it with -p {name} or `profile use {name}`."
    app.out.result(_row(config, profile), f"Saved profile {name} for {profile.url}. {state}")
    if use:
        _warn_if_overridden(app)


@commands.command("list")
def list_(ctx: typer.Context) -> None:
    """List the profiles.

    Examples:
      qwenctl profile list
    """
    config = profiles.load()
    app_of(ctx).out.table(
        (_row(config, config.profile(name)) for name in config.names),
        {"name": "name", "url": "url", "current": "current", "token": "tokenSaved", "workspace": "workspace"},
        empty="There are no profiles. `qwenctl profile add NAME --url URL` makes one.",
    )


@commands.command()
def use(
    ctx: typer.Context,
    name: Annotated[str | None, Argument(metavar="PROFILE", help=_NAME_HELP)] = None,
    none: Annotated[bool, Option("--none", help="Go back to each project's own daemon.")] = False,
) -> None:
    """Choose the profile that commands use when they name no daemon.

    Examples:
      qwenctl profile use build
      qwenctl profile use --none
    """
    app = app_of(ctx)
    if none == (name is not None):
        raise InputError("give either a profile's name or --none")
    with profiles.editing(notify=app.out.say) as config:
        config.use(name)
    text = f"Now using profile {name} ({config.profile(name).url})." if name else "Now using no profile."
    app.out.result({"current": name}, text)
    _warn_if_overridden(app)


@commands.command()
def remove(ctx: typer.Context, name: Annotated[str, Argument(metavar="PROFILE", help=_NAME_HELP)]) -> None:
    """Forget a profile. A token saved for its URL stays in the keyring.

    Examples:
      qwenctl profile remove build
    """
    app = app_of(ctx)
    with profiles.editing(notify=app.out.say) as config:
        row = _row(config, config.profile(name))
        config.remove(name)
    after = " No profile is current now." if row["current"] else ""
    app.out.result({**row, "removed": True}, f"Removed profile {name}.{after}")
    if row["tokenSaved"]:
        app.out.notice(f"Its token stays until you run `qwenctl auth token clear --url {row['url']}`.")


def _row(config: Config, profile: Profile) -> dict[str, Any]:
    try:
        is_saved = tokens.is_saved(normalize_url(profile.url))
    except InputError:  # a profile with a mistyped URL can still be listed and removed
        is_saved = False
    return {
        "name": profile.name,
        "url": profile.url,
        "current": config.current == profile.name,
        "tokenSaved": is_saved,
        "workspace": profile.workspace,
        "caCert": profile.ca_cert,
        "hostHeader": profile.host_header,
    }


def _warn_if_overridden(app: App) -> None:
    for variable in ("QWEN_DAEMON_URL", "QWENCTL_PROFILE"):
        if os.environ.get(variable):
            app.out.notice(f"{variable} is set in this shell, and outranks the current profile.")
