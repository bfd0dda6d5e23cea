"""`qwenctl session`: a module for each kind of verb."""

import typer

from qwenctl.cli.session import choices, finding, history, lifetime, reports, storage, turns

commands = typer.Typer()

for verb in (
    lifetime.new,
    finding.list_,
    finding.show,
    finding.search,
    choices.rename,
    lifetime.resume,
    lifetime.load,
    lifetime.heartbeat,
    lifetime.close,
    turns.queue,
    turns.cancel,
    turns.steer,
    turns.btw,
    turns.shell,
    choices.model,
    choices.mode,
    reports.stats,
    reports.context,
    reports.recap,
    reports.artifacts,
    history.branch,
    history.rewind,
    history.export,
    storage.archive,
    storage.unarchive,
    storage.delete,
):
    commands.command(verb.__name__.rstrip("_"))(verb)
