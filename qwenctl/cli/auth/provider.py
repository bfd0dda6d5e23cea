"""`login`, `status`, `providers` and `cancel`: the daemon's login to a model provider."""

import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from qwenctl.cli import target
from qwenctl.cli.auth.secrets import read_secret, refuse_arguments
from qwenctl.cli.context import App, app_of
from qwenctl.cli.output import Columns
from qwenctl.client import auth
from qwenctl.client.connection import Connection
from qwenctl.client.credentials import HOW_TO_ADD
from qwenctl.client.replies import Json
from qwenctl.errors import AuthError, InputError, NotFound
from qwenctl.flows import login as logins
from qwenctl.flows.stop import Stop

if TYPE_CHECKING:
    from qwenctl.client.types import DeviceFlow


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
    refuse_arguments(ctx, "key")
    if not with_key and (base_url or model or protocol or provider not in (None, logins.DEVICE_PROVIDER)):
        hint = f"Add --with-key. Only {logins.DEVICE_PROVIDER} has a device flow."
        raise InputError("that login needs an API key", hint=hint)
    conn = app.connect(start=True)
    if not with_key:
        _log_in_by_device(app, conn, browser=not no_browser)
        return
    chosen = logins.key_provider(conn, provider)
    url = logins.endpoint(chosen, base_url=base_url, model_ids=model or [], protocol=protocol)
    key = read_secret(app, "API key")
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
        raise token.named_in(error) from None
    current = logins.provider_in_use(conn)
    app.out.fields(
        {**auth.status(conn), **report, "current": current},
        {
            "daemon": lambda _: f"{chosen.url} ({chosen.origin})",
            "daemon token": lambda _: token.acceptance,
            "model provider": lambda _: current["authType"] if current else "none",
            "model": lambda _: current and current.get("modelId"),
            "pending login": lambda row: [flow["providerId"] for flow in row["pendingDeviceFlows"]],
        },
    )
    if not current:
        app.out.notice(HOW_TO_ADD)


def providers(
    ctx: typer.Context,
    provider: Annotated[str | None, Argument(metavar="ID", help="Show this one in full.")] = None,
) -> None:
    """List the providers that take an API key, or show one with its regions and models.

    Examples:
      qwenctl auth providers
      qwenctl auth providers coding-plan
    """
    app = app_of(ctx)
    conn = app.connect()
    columns: Columns = {"id": "id", "name": "label", "regions": lambda row: list(logins.regions(row))}
    if provider is None:
        default: Columns = {"default model": lambda row: next(iter(_model_ids(row)), None)}
        app.out.table(
            auth.providers(conn)["providers"], {**columns, **default}, empty="The daemon knows no providers."
        )
    else:
        details: Columns = {"models": _model_ids, "protocols": logins.protocols, "about": "description"}
        app.out.fields(logins.key_provider(conn, provider), {**columns, **details})


def _model_ids(provider: Json) -> list[str]:
    return [model["id"] for model in provider.get("models", [])]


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
