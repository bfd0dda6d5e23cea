"""`qwenctl daemon`: any daemon's state, and the life of a project's managed one."""

import typer

from qwenctl.cli.daemon import lifetime, state

commands = typer.Typer()

for verb in (
    state.status,
    state.capabilities,
    state.usage,
    state.wait,
    lifetime.install,
    lifetime.start,
    lifetime.stop,
    lifetime.list_,
    lifetime.logs,
):
    commands.command(verb.__name__.rstrip("_"))(verb)
