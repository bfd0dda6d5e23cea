"""The options that `prompt`, `wait` and `batch` share."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from qwenctl.cli.context import App
from qwenctl.cli.inputs import read_text
from qwenctl.cli.params import Mode
from qwenctl.errors import InputError
from qwenctl.flows.policy import Approve

if TYPE_CHECKING:
    from qwenctl.flows.gate import Gate

_LARGEST_SCHEMA = 1 << 20

ApproveOption = Annotated[
    Approve | None,
    Option(
        "--approve",
        help="What to do with requests that no --allow covers: ask (the default on a terminal), refuse"
        " (none; the default elsewhere), allow edits inside the workspace, allow all, or wait for"
        " another client.",
    ),
]
Allow = Annotated[
    list[str] | None,
    Option(
        "--allow",
        metavar="TOOL[:GLOB]",
        help="Allow these calls, such as 'shell:pytest *', 'edit:src/*' or agent. Repeatable.",
    ),
]
Files = Annotated[
    list[str] | None, Option("--file", "-f", metavar="FILE", help="Attach a text file or image. Repeatable.")
]
ModeOption = Annotated[Mode | None, Option("--mode", help="The session's approval mode.")]
Model = Annotated[
    str | None, Option("--model", "-m", metavar="MODEL", help="The model, for this session only.")
]
SaveDefault = Annotated[bool, Option("--save-default", help="Also make --model the saved default.")]
Schema = Annotated[
    str | None, Option("--schema", metavar="FILE", help="Print JSON that is valid against this JSON Schema.")
]
Checks = Annotated[
    list[str] | None,
    Option("--check", metavar="PATH=VALUE", help="Exit 7 unless the JSON answer has this value. Repeatable."),
]
Stream = Annotated[bool, Option("--stream", help="Write all answer text as it arrives.")]
Events = Annotated[bool, Option("--events", help="Write the turn's events as JSON lines, then the result.")]


def gate_from(app: App, schema_file: str | None, checks: list[str] | None) -> "Gate | None":
    if schema_file is None and not checks:
        return None
    from qwenctl.flows.gate import Gate, strict_json

    schema = None
    if schema_file is not None:
        try:
            schema = strict_json(read_text(app, schema_file, limit=_LARGEST_SCHEMA))
        except ValueError as error:
            raise InputError(f"the schema {schema_file} is not valid JSON: {error}") from None
        if schema is None:
            raise InputError(f"the schema {schema_file} is null, not a JSON Schema")
    return Gate(schema, checks or [])


def require_a_model_to_save(model: str | None, save_default: bool) -> None:
    if save_default and not model:
        raise InputError("--save-default needs --model")


def refuse_together(options: dict[str, object]) -> None:
    given = [name for name, value in options.items() if value not in (None, False)]
    if len(given) > 1:
        raise InputError(f"{given[0]} and {given[1]} cannot be used together")


def refuse_empty(options: dict[str, str | None]) -> None:
    """An unset shell variable must not quietly choose the default."""
    for name, value in options.items():
        if value is not None and not value.strip():
            raise InputError(f"{name} is empty")
