"""`qwenctl auth`: the daemon's login to a model provider, and our bearer token for the daemon."""

import os
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperGroup

from qwenctl.cli import inputs, target
from qwenctl.cli.context import App, app_of
from qwenctl.client import auth
from qwenctl.client.address import header_value, is_loopback
from qwenctl.client.connection import Connection
from qwenctl.client.replies import Json
from qwenctl.config import tokens
from qwenctl.errors import AuthError, Failed, InputError, NotFound, QwenctlError
from qwenctl.flows import login as logins
from qwenctl.flows.credentials import HOW_TO_ADD
from qwenctl.flows.stop import Stop

if TYPE_CHECKING:
    from qwenctl.client.types import DeviceFlow

_LONGEST_SECRET = 16 << 10
_UNLOCK_TIMEOUT = 60.0
# The parser would repeat a stray argument in its error, and here that is likely to be a secret.
_KEEP_STRAY_ARGUMENTS = {"allow_extra_args": True, "ignore_unknown_options": True}


class _SecretiveGroup(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in self.commands:
            raise InputError(f"`{ctx.command_path}` takes `set` or `clear`", code="bad_usage")
        return super().resolve_command(ctx, args)


commands = typer.Typer()
token_commands = typer.Typer(cls=_SecretiveGroup, help="Keep the daemon's bearer token in the keyring.")
commands.add_typer(token_commands, name="token")


@commands.command(context_settings=_KEEP_STRAY_ARGUMENTS)
def login(
    ctx: typer.Context,
    provider: Annotated[
        str | None, Option("--provider", metavar="ID", help="One that `auth providers` lists.")
    ] = None,
    with_key: Annotated[
        bool, Option("--with-key", help="Read an API key from stdin or a hidden prompt.")
    ] = False,
    base_url: Annotated[
        str | None,
        Option(
            "--base-url", "--region", metavar="URL", help="One of the provider's regions, or its address."
        ),
    ] = None,
    model: Annotated[
        list[str] | None,
        Option("--model", metavar="MODEL", help="Offer this model; the first is the default. Repeatable."),
    ] = None,
    protocol: Annotated[
        str | None, Option("--protocol", metavar="NAME", help="A custom provider's API, such as anthropic.")
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the link.")] = False,
) -> None:
    """Log the daemon in to a model provider.

    With --with-key the daemon saves the key in its user's settings and makes that provider the default.
    Otherwise this runs the device flow of Qwen OAuth, whose free tier ended on 2026-04-15.

    Examples:
      qwenctl auth login --provider openrouter --with-key < key.txt
      qwenctl auth login --provider coding-plan --region alibabacloud --with-key
      qwenctl auth login
    """
    app = app_of(ctx)
    _refuse_arguments(ctx, "key")
    if not with_key and (base_url or model or protocol or provider not in (None, logins.DEVICE_PROVIDER)):
        hint = f"Add --with-key. Only {logins.DEVICE_PROVIDER} has a device flow."
        raise InputError("that login needs an API key", hint=hint)
    conn = app.connect(start=True)
    if not with_key:
        _log_in_by_device(app, conn, browser=not no_browser)
        return
    chosen = logins.key_provider(conn, provider)
    url = logins.endpoint(chosen, base_url=base_url, model_ids=model or [], protocol=protocol)
    key = _read_secret(app, "API key")
    with app.out.spinner("Saving the key"):
        saved = logins.save_key(conn, chosen, key, base_url=url, model_ids=model or [], protocol=protocol)
        current = logins.provider_in_use(conn)
    done = f"The daemon saved the key for {chosen['id']} at {url} in its user's settings, without trying it."
    app.out.result({**saved, "current": current}, f"{done}\nNew sessions use {_model_text(current)}.")
    if not base_url and (others := list(logins.regions(chosen))[1:]):
        app.out.notice(f"If the key is for another region, add --region with one of: {', '.join(others)}.")


def _log_in_by_device(app: App, conn: Connection, *, browser: bool) -> None:
    def show(flow: "DeviceFlow") -> None:
        if flow.get("attached"):
            app.out.notice("Joining the login that is already pending.")
        if "userCode" not in flow:
            app.out.say("Only the client that started it has the code. `qwenctl auth cancel` ends it.")
            return
        link = flow.get("verificationUriComplete") or flow["verificationUri"]
        app.out.say(f"Open {link}\nand confirm the code {flow['userCode']}")
        if browser and app.out.err_is_terminal:
            _open_browser(link)

    with Stop(app.options.timeout) as stop, app.out.spinner("Asking for a code") as update:
        flow = logins.log_in(
            conn,
            on_code=show,
            on_wait=lambda left: update(
                f"Waiting for you; the code expires in {left // 60:.0f}:{int(left % 60):02}"
            ),
            stop=stop,
        )
    current = logins.provider_in_use(conn)
    text = f"Logged in to {flow['providerId']}. New sessions use {_model_text(current)}."
    if not current or current["authType"] != flow["providerId"]:
        text += "\nA login does not switch the provider." + ("" if current else f" {HOW_TO_ADD}")
    app.out.result({**flow, "current": current}, text)


def _open_browser(link: str) -> None:
    """In the background, and only where a window can reach the user."""
    import subprocess

    env = os.environ
    has_desktop = sys.platform in ("darwin", "win32") or env.get("DISPLAY") or env.get("WAYLAND_DISPLAY")
    can_show = env.get("BROWSER") or (has_desktop and not env.get("SSH_CONNECTION"))
    if can_show and link.startswith(("https://", "http://")):
        nowhere = subprocess.DEVNULL
        command = [sys.executable, "-P", "-m", "webbrowser", "-t", link]
        subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)


def _model_text(current: Json | None) -> str:
    return f"{current.get('modelId')} from provider {current['authType']}" if current else "no provider"


@commands.command()
def status(ctx: typer.Context) -> None:
    """Show our token for the daemon, and the daemon's model provider.

    `qwenctl doctor` also checks that the daemon has that provider's credentials.

    Examples:
      qwenctl auth status
    """
    app = app_of(ctx)
    chosen = target.choose(app)
    token = target.token_for(app, chosen)
    conn = target.connection(app, chosen, token)
    report: Json = {"url": chosen.url, "token": {"source": token.source, "accepted": True}}
    try:
        conn = target.in_workspace(app, chosen, conn)
    except AuthError as error:
        error.partial = {**report, "token": {"source": token.source, "accepted": False}}
        error.message += f"; {token.origin}" if token.value else ""
        raise
    current = logins.provider_in_use(conn)
    app.out.fields(
        {**auth.status(conn), **report, "current": current},
        {
            "Daemon": lambda _: f"{chosen.url} ({chosen.origin})",
            "Daemon token": lambda _: f"accepted; {token.origin}" if token.value else "none needed",
            "Model provider": lambda _: current["authType"] if current else "none",
            "Model": lambda _: current and current.get("modelId"),
            "Pending login": lambda row: [flow["providerId"] for flow in row["pendingDeviceFlows"]],
        },
    )
    if not current:
        app.out.notice(HOW_TO_ADD)


@commands.command()
def providers(ctx: typer.Context) -> None:
    """List the providers that take an API key.

    Examples:
      qwenctl auth providers
    """
    app = app_of(ctx)
    app.out.table(
        auth.providers(app.connect())["providers"],
        {
            "id": "id",
            "name": "label",
            "regions": lambda row: list(logins.regions(row)),
            "default model": lambda row: next((model["id"] for model in row.get("models", [])), None),
        },
        empty="The daemon knows no providers.",
    )


@commands.command()
def cancel(
    ctx: typer.Context,
    flow_id: Annotated[str | None, Argument(metavar="ID", help="Only this device flow.")] = None,
) -> None:
    """Cancel the pending device login, whoever started it.

    Examples:
      qwenctl auth cancel
    """
    app = app_of(ctx)
    conn = app.connect()
    flows = [
        flow for flow in auth.status(conn)["pendingDeviceFlows"] if flow_id in (None, flow["deviceFlowId"])
    ]
    if not flows:
        raise NotFound("no such login is pending" if flow_id else "no login is pending")
    for flow in flows:
        auth.cancel_device_flow(conn, flow["deviceFlowId"])
    names = ", ".join(flow["providerId"] for flow in flows)
    app.out.result({"cancelled": flows}, f"Cancelled the login to {names}.")


@commands.command()
def logout(ctx: typer.Context) -> None:
    """Remove the token that is saved for the daemon.

    The daemon has no route that removes a model provider's credentials, so those stay.

    Examples:
      qwenctl auth logout
    """
    app = app_of(ctx)
    url, was_there = _clear_token(app)
    kept = (
        "The daemon keeps its model credentials, and offers no way to remove them:"
        " they are in ~/.qwen/settings.json and ~/.qwen/oauth_creds.json on its machine."
    )
    report = {"url": url, "removed": ["token"] if was_there else [], "kept": ["modelCredentials"]}
    if not was_there:
        message = f"nothing was removed: no token is saved for {url}"
        raise Failed(message, hint=kept, code="nothing_to_remove", partial=report)
    app.out.result(report, f"Removed the token for {url} from the keyring.\n{kept}")


@token_commands.command("set", context_settings=_KEEP_STRAY_ARGUMENTS)
def set_token(ctx: typer.Context) -> None:
    """Save the daemon's bearer token, read from stdin or a hidden prompt.

    It is sent only to the URL that it is saved for. A token that the daemon rejects is not saved.

    Examples:
      qwenctl auth token set --url https://build.example.com:4170 < token.txt
      qwenctl auth token set -p build
    """
    app = app_of(ctx)
    _refuse_arguments(ctx, "token")
    if app.options.token:
        raise InputError("the token is read from stdin or a hidden prompt, not from --token")
    chosen = target.choose(app)
    if chosen.managed:
        hint = "Name another daemon with --url or --profile."
        raise InputError(f"{chosen.origin} has a token of its own", hint=hint)
    token = _read_secret(app, "token")
    doubt = None
    try:
        with app.out.spinner("Trying the token"):
            target.connection(app, chosen, target.Token(token)).capabilities()
    except (AuthError, InputError) as error:
        error.hint = "Nothing was saved."
        raise
    except QwenctlError as error:
        doubt = f"It could not be tried: {error.message}."
    with app.out.spinner("Waiting for the keyring"):
        tokens.save(chosen.url, token, timeout=_keyring_timeout(app))
    report = {"url": chosen.url, "saved": True, "verified": not doubt}
    app.out.result(report, f"Saved the token for {chosen.url} in the keyring.")
    if doubt:
        app.out.notice(doubt)
    if chosen.url.startswith("http:") and not is_loopback(chosen.url):
        app.out.notice("The URL is not https, so the token crosses the network in clear.")
    _mention_inherited_token(app)


@token_commands.command("clear", context_settings=_KEEP_STRAY_ARGUMENTS)
def clear_token(ctx: typer.Context) -> None:
    """Remove the daemon's bearer token from the keyring, if it is there.

    Examples:
      qwenctl auth token clear -p build
    """
    app = app_of(ctx)
    if ctx.args:
        raise InputError("this takes no argument", hint="Name the daemon with --url or --profile.")
    url, was_there = _clear_token(app)
    text = f"Removed the token for {url} from the keyring." if was_there else f"No token is saved for {url}."
    app.out.result({"url": url, "removed": was_there}, text)


def _clear_token(app: App) -> tuple[str, bool]:
    url = (target.configured(app) or target.default_target()).url
    try:
        with app.out.spinner("Waiting for the keyring"):
            was_there = tokens.clear(url, timeout=_keyring_timeout(app))
    except tokens.NoKeyring as error:
        error.hint = "The token is still saved. Start and unlock the keyring, then try again."
        raise
    _mention_inherited_token(app)
    return url, was_there


def _mention_inherited_token(app: App) -> None:
    if token := target.inherited_token():
        app.out.notice(f"{token.source} is set in this shell, and commands still take their token from it.")


def _keyring_timeout(app: App) -> float:
    return target.timeout_or(app, _UNLOCK_TIMEOUT if inputs.can_ask(app) else tokens.USUAL_TIMEOUT)


def _refuse_arguments(ctx: typer.Context, what: str) -> None:
    if ctx.args:
        raise InputError(
            f"unexpected argument or option; it is not shown, since it may be the {what}",
            hint=f"The {what} is read from stdin or a hidden prompt. See `{ctx.command_path} --help`.",
            code="bad_usage",
        )


def _read_secret(app: App, what: str) -> str:
    if os.isatty(0):
        import getpass

        try:
            text = getpass.getpass(f"Paste the {what} (it is not shown): ")
        except EOFError:
            text = ""
    else:
        text = inputs.read_text(app, "-", limit=_LONGEST_SECRET)
    if not (secret := header_value(what, text)):
        raise InputError(f"the {what} is empty", hint="Pipe it to stdin, or run this on a terminal.")
    return secret
