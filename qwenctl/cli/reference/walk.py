"""The command tree as plain data. The only file of this package that knows Typer's objects."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from typer.core import TyperArgument

from qwenctl.cli.tree import EXAMPLES_HEADING, SUMMARIES, root_command

_UNWRAPPED = "\b\n"


class Paragraph(NamedTuple):
    text: str
    is_verbatim: bool = False


@dataclass(frozen=True)
class Parameter:
    flags: tuple[str, ...]  # the short ones first; none for an argument
    metavar: str  # empty for an option that takes no value
    help: str
    choices: tuple[str, ...]
    default: str | None
    is_required: bool
    repeats: bool

    @property
    def usage(self) -> str:
        """An argument as it stands in a usage line."""
        return (self.metavar if self.is_required else f"[{self.metavar}]") + ("..." if self.repeats else "")

    @property
    def explanation(self) -> str:
        """The help, and what else there is to know about the value."""
        choices = ", ".join(f"`{choice}`" for choice in self.choices)
        notes = [choices and f"One of: {choices}.", self.default and f"Default: `{self.default}`."]
        return " ".join(filter(None, [self.help, *notes]))


@dataclass(frozen=True)
class Command:
    path: tuple[str, ...]  # from "qwenctl" on
    summary: str
    description: list[Paragraph]
    examples: list[str]
    arguments: list[Parameter]
    options: list[Parameter]
    inherited: list[Parameter]  # the root's options that every command takes; empty below the root
    children: list["Command"]

    @property
    def name(self) -> str:
        return " ".join(self.path)

    @property
    def usage(self) -> str:
        """What follows the name in a usage line."""
        operands = ["COMMAND"] if self.children else [argument.usage for argument in self.arguments]
        return " ".join(["[OPTIONS]", *operands])

    def descendants(self) -> Iterator["Command"]:
        for child in self.children:
            yield child
            yield from child.descendants()


def read_tree() -> Command:
    """Imports every command."""
    root = root_command()
    root.commands = {name: root.load(name) for name in SUMMARIES}
    return _command(root, ("qwenctl",))


def _command(command: Any, path: tuple[str, ...]) -> Command:
    shown = [param for param in command.params if not param.hidden]
    options = [param for param in shown if not isinstance(param, TyperArgument)]
    examples = command.epilog.partition(f"{EXAMPLES_HEADING}\n")[2].split("\n\n")[0]
    children = getattr(command, "commands", {})
    return Command(
        path=path,
        summary=command.short_help,
        description=[_paragraph(text) for text in command.help.split("\n\n")[1:]],
        examples=textwrap.dedent(examples).splitlines(),
        arguments=[_parameter(param) for param in shown if isinstance(param, TyperArgument)],
        options=[_parameter(param) for param in options if param.expose_value],
        inherited=[_parameter(param) for param in options if not param.expose_value],
        children=[_command(child, (*path, name)) for name, child in children.items() if not child.hidden],
    )


def _paragraph(text: str) -> Paragraph:
    if text.startswith(_UNWRAPPED):
        return Paragraph(textwrap.dedent(text.removeprefix(_UNWRAPPED)), is_verbatim=True)
    return Paragraph(" ".join(text.split()))


def _parameter(param: Any) -> Parameter:
    is_option = not isinstance(param, TyperArgument)
    is_switch = is_option and (param.is_flag or param.count)
    has_default = is_option and not is_switch and param.show_default and param.default is not None
    flags = [*param.opts, *param.secondary_opts] if is_option else []
    return Parameter(
        flags=tuple(sorted(flags, key=lambda flag: flag.startswith("--"))),
        metavar="" if is_switch else param.metavar or param.opts[0].lstrip("-").upper(),
        help=" ".join((param.help or "").split()),
        choices=tuple(map(str, param.type_descriptor.choices or ())),
        default=str(param.default) if has_default else None,
        is_required=param.required,
        repeats=param.multiple or param.nargs != 1,
    )
