"""Completion scripts: each shell's template with a table of the commands filled in.

The table has rows of `word|kind|description` for each command. A word is a subcommand, a flag, or `#1`, `#2`
and so on for an argument, with `#*` for all further ones.
A kind is `command`, `switch`, `text`, `file`, `dir`, `choice A B...`, or `names KIND` for what
`qwenctl completion --names` looks up.
"""

import re
from collections.abc import Callable, Iterator
from importlib.resources import files
from shlex import quote
from typing import NamedTuple

from qwenctl.cli.reference.walk import Command, Parameter

_KINDS = {
    "FILE": "file",
    "LOCAL": "file",
    "DIR": "dir",
    "SESSION": "names session",
    "PROFILE": "names profile",
    "SERVER": "names server",
}
_KIND_EXCEPTIONS = {("qwenctl session unarchive", "SESSION"): "names archived"}
# These choose the daemon, so the look-up of names gets them too.
_FORWARDED = {"--url", "--profile", "--workspace", "--ca-cert", "--host-header"}


class Row(NamedTuple):
    word: str
    kind: str
    description: str = ""


def _kind(command: Command, parameter: Parameter) -> str:
    if parameter.choices:
        return " ".join(["choice", *parameter.choices])
    if not parameter.metavar:
        return "switch"
    return _KIND_EXCEPTIONS.get((command.name, parameter.metavar)) or _KINDS.get(parameter.metavar, "text")


def _brief(help: str) -> str:
    return re.split(r"\. |: ", help)[0].removesuffix(".").replace("`", "")


def _option_rows(command: Command, options: list[Parameter]) -> Iterator[Row]:
    for option in options:
        yield from (Row(flag, _kind(command, option), _brief(option.help)) for flag in option.flags)


def _rows(command: Command) -> Iterator[Row]:
    yield from (Row(child.path[-1], "command", _brief(child.summary)) for child in command.children)
    for position, argument in enumerate(command.arguments, 1):
        yield Row("#*" if argument.repeats else f"#{position}", _kind(command, argument))
    yield from _option_rows(command, command.options)


def _bash_case(name: str, rows: list[Row]) -> str:
    words = "".join(f"\n      {quote(f'{row.word}|{row.kind}')}" for row in rows)
    return f"    {quote(name)}) rows+=({words}) ;;"


def _zsh_case(name: str, rows: list[Row]) -> str:
    words = "".join(f"\n      {quote('|'.join(row))}" for row in rows)
    return f"    {quote(name)}) rows+=({words}) ;;"


def _fish_case(name: str, rows: list[Row]) -> str:
    escaped = (re.sub(r"['\\]", r"\\\g<0>", "|".join(row)) for row in rows)
    words = "".join(f" \\\n                '{text}'" for text in escaped)
    return f"        case '{name}'\n            printf '%s\\n'{words}"


def _powershell_case(name: str, rows: list[Row]) -> str:
    escaped = (re.sub("['‘’]", r"\g<0>\g<0>", "|".join(row)) for row in rows)
    words = "".join(f"\n            '{text}'" for text in escaped)
    return f"        '{name}' = @({words})"


class Shell(NamedTuple):
    file_name: str
    write_case: Callable[[str, list[Row]], str]


SHELLS = {
    "bash": Shell("qwenctl.bash", _bash_case),
    "zsh": Shell("_qwenctl", _zsh_case),
    "fish": Shell("qwenctl.fish", _fish_case),
    "powershell": Shell("qwenctl.ps1", _powershell_case),
}


def completion_script(root: Command, shell: str) -> str:
    table = {command.name: list(_rows(command)) for command in [root, *root.descendants()]}
    table["global"] = list(_option_rows(root, root.inherited))
    cases = [SHELLS[shell].write_case(name, rows) for name, rows in table.items() if rows]
    forwarded = [flag for option in root.inherited if _FORWARDED & {*option.flags} for flag in option.flags]
    template = files(__package__).joinpath("templates", f"{shell}.in").read_text(encoding="utf-8")
    return template.replace("@FORWARDED@", " ".join(forwarded)).replace("@TABLE@", "\n".join(cases))
