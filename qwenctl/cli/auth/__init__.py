"""`qwenctl auth`: the daemon's login to a model provider, and our bearer token for the daemon."""

import typer

from qwenctl.cli.auth import provider, token
from qwenctl.cli.auth.secrets import KEEP_STRAY_ARGUMENTS, SecretiveGroup

commands = typer.Typer()
commands.command(context_settings=KEEP_STRAY_ARGUMENTS)(provider.login)
for verb in (provider.status, provider.providers, provider.cancel, token.logout):
    commands.command()(verb)

_token_commands = typer.Typer(cls=SecretiveGroup, help="Keep the daemon's bearer token in the keyring.")
_token_commands.command("set", context_settings=KEEP_STRAY_ARGUMENTS)(token.set_token)
_token_commands.command("clear", context_settings=KEEP_STRAY_ARGUMENTS)(token.clear_token)
commands.add_typer(_token_commands, name="token")
