import os
from typing import Annotated, Literal

import typer

from qwenctl.cli.context import App, app_of
from qwenctl.cli.exit_codes import exit_code
from qwenctl.errors import TimedOut
from qwenctl.flows.stop import after

commands = typer.Typer()

# The user's shell is frozen for this long at most.
_LOOKUP_SECONDS = 2.0


@commands.command()
def completion(
    ctx: typer.Context,
    shell: Annotated[Literal["bash", "zsh", "fish", "powershell"], typer.Argument(help="The shell.")],
    names: Annotated[
        str | None,
        typer.Option(metavar="KIND:TYPED", hidden=True, help="Print the names that the script asks for."),
    ] = None,
) -> None:
    """Print the completion script for a shell.

    To install it, run the lines for your shell, and open a new one. After an upgrade, save the script again.

    \b
    bash:
      qwenctl completion bash > ~/.qwenctl.bash
      echo 'source ~/.qwenctl.bash' >> ~/.bashrc
    zsh, where ~/.zshrc runs compinit:
      qwenctl completion zsh > ~/.qwenctl.zsh
      echo 'source ~/.qwenctl.zsh' >> ~/.zshrc
    fish:
      mkdir -p ~/.config/fish/completions
      qwenctl completion fish > ~/.config/fish/completions/qwenctl.fish
    PowerShell:
      qwenctl completion powershell > ~/.qwenctl.ps1
      New-Item -Force -ItemType Directory (Split-Path $PROFILE)
      Add-Content $PROFILE '. ~/.qwenctl.ps1'

    Commands, options, choices and paths complete in the shell alone. Profiles come from the config, and MCP
    servers and the 100 latest sessions from the daemon that the line so far names, if it answers within 2
    seconds. Completion never starts a daemon. Nor does it open the keyring: for a daemon whose token is
    saved there, set QWEN_SERVER_TOKEN too.

    Examples:
      qwenctl completion bash > ~/.qwenctl.bash
      qwenctl completion fish | source
    """
    app = app_of(ctx)
    if names is not None:
        _print_names(app, names)
        return
    from qwenctl.cli.reference.shells import completion_script
    from qwenctl.cli.reference.walk import read_tree

    script = completion_script(read_tree(), shell)
    app.out.result({"shell": shell, "script": script}, script)


def _print_names(app: App, request: str) -> None:
    """All the names or nothing: any other output would land in the line that the user is typing."""
    app.options.quiet = True
    after(app.options.timeout or _LOOKUP_SECONDS, lambda: os._exit(exit_code(TimedOut("no names in time"))))
    kind, _, typed = request.partition(":")
    try:
        from qwenctl.cli.reference.names import name_lines

        app.out.write(name_lines(app, kind, typed))
    except Exception as error:
        raise typer.Exit(exit_code(error)) from None
