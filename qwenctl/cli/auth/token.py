"""`token set`, `token clear` and `logout`: our bearer token for the daemon."""

import typer

from qwenctl.cli import inputs, target
from qwenctl.cli.auth.secrets import read_secret, refuse_arguments
from qwenctl.cli.context import App, app_of
from qwenctl.client.address import is_loopback
from qwenctl.config import tokens
from qwenctl.errors import AuthError, Failed, InputError, QwenctlError

_UNLOCK_TIMEOUT = 60.0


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


def set_token(ctx: typer.Context) -> None:
    """Save the daemon's bearer token, read from stdin or a hidden prompt.

    It is sent only to the URL that it is saved for. A token that the daemon rejects is not saved.

    Examples:
      qwenctl auth token set --url https://build.example.com:4170 < token.txt
      qwenctl auth token set -p build
    """
    app = app_of(ctx)
    refuse_arguments(ctx, "token")
    if app.options.token:
        raise InputError("the token is read from stdin or a hidden prompt, not from --token")
    chosen = target.choose(app)
    if chosen.managed:
        hint = "Name another daemon with --url or --profile."
        raise InputError(f"{chosen.origin} has a token of its own", hint=hint)
    token = read_secret(app, "token")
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
