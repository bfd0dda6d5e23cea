"""Parameters that several command groups share. Shell completion goes by the metavars."""

from typing import Annotated, Literal

from typer import Argument, Option

from qwenctl.flows.levels import Scope

Mode = Literal["plan", "default", "auto-edit", "auto", "yolo"]

SESSION_HELP = "An id, a unique prefix of one, a title, or `last`."
Session = Annotated[str, Argument(metavar="SESSION", help=SESSION_HELP)]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask for confirmation.")]
OutputFile = Annotated[
    str | None, Option("--output", "-o", metavar="FILE", help="Write to this file instead of stdout.")
]
Which = Annotated[
    Scope | None, Option("--scope", help="Which one, if the workspace and the user both have it.")
]
