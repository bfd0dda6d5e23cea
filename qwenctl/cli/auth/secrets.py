"""Reading a key or token, and never repeating one that was typed in the wrong place."""

import os
from typing import Any

import typer
from typer.core import TyperGroup

from qwenctl.cli import inputs
from qwenctl.cli.context import App
from qwenctl.client.address import header_value
from qwenctl.errors import InputError

_LONGEST_SECRET = 16 << 10
# The parser would repeat a stray argument in its error, and here that is likely to be a secret.
KEEP_STRAY_ARGUMENTS = {"allow_extra_args": True, "ignore_unknown_options": True}


class SecretiveGroup(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in self.commands:
            raise InputError(f"`{ctx.command_path}` takes `set` or `clear`", code="bad_usage")
        return super().resolve_command(ctx, args)


def refuse_arguments(ctx: typer.Context, what: str) -> None:
    if ctx.args:
        raise InputError(
            f"unexpected argument or option; it is not shown, since it may be the {what}",
            hint=f"The {what} is read from stdin or a hidden prompt. See `{ctx.command_path} --help`.",
            code="bad_usage",
        )


def read_secret(app: App, what: str) -> str:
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
