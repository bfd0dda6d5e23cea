"""The command tree. Only the module of the command that runs is imported.

Each module has a Typer app named `commands`. A command's docstring ends with an "Examples:" block.
"""

import copy
import importlib
import re
from typing import Annotated, Any, get_args

import typer
from typer import Option
from typer.core import TyperArgument, TyperCommand, TyperGroup
from typer.main import get_group

from qwenctl import __version__
from qwenctl.cli.context import App, app_of
from qwenctl.cli.options import Color, parse_duration
from qwenctl.errors import InputError

SUMMARIES = {
    "prompt": "Send a prompt and print the answer.",
    "wait": "Wait for a session's turn and print its answer.",
    "batch": "Run many prompts, each in a session of its own.",
    "events": "Follow a session, or the whole workspace.",
    "transcript": "Print a session's whole history.",
    "render": "Turn saved wire frames into a transcript.",
    "session": "List, inspect and change sessions.",
    "permission": "Answer blocked requests and edit the saved rules.",
    "mcp": "Inspect, restart and configure MCP servers.",
    "memory": "Add to, prune and read the agent's memory.",
    "auth": "Log in to a model provider; keep the daemon's token.",
    "profile": "Name the daemons that you use.",
    "daemon": "Install, start, inspect and stop a daemon.",
    "workspace": "List and register the daemon's projects.",
    "model": "List models and choose the default.",
    "agent": "Manage subagent definitions.",
    "tool": "List, enable and disable the agent's tools.",
    "skill": "Manage skills.",
    "setting": "Read and change the daemon's settings.",
    "file": "Read and write files in the workspace.",
    "task": "Inspect and cancel a session's background work.",
    "extension": "Manage extensions.",
    "schedule": "Manage prompts that run on a schedule.",
    "git": "Read the workspace's git status, diff and log.",
    "api": "Call any route of the daemon.",
    "doctor": "Check the setup and say how to fix it.",
    "completion": "Print the completion script for a shell.",
}
EXAMPLES_HEADING = "Examples:"
_GLOBAL_HELP = "Also takes the options that `qwenctl --help` lists, such as --json, --url and --timeout."


def _remember(ctx: typer.Context, param: typer.CallbackParam, value: Any) -> None:
    if value is None or value is False:
        return
    if value == "" and param.name != "token":  # an unset shell variable must not choose another daemon
        raise InputError(f"{param.opts[0]} is empty")
    setattr(app_of(ctx).options, str(param.name), parse_duration(value) if param.name == "timeout" else value)


def _global(*names: str, help: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, callback=_remember, expose_value=False)


def _print_version(ctx: typer.Context, wanted: bool) -> None:
    if wanted:
        app_of(ctx).out.result({"version": __version__}, f"qwenctl {__version__}")
        raise typer.Exit


def _print_help(ctx: typer.Context, wanted: bool) -> None:
    if wanted:
        app_of(ctx).out.line(ctx.get_help())
        raise typer.Exit


def _root(
    url: Annotated[str | None, _global("--url", metavar="URL", help="The daemon's address.")] = None,
    token: Annotated[
        str | None, _global("--token", metavar="TOKEN", help="The daemon's bearer token.")
    ] = None,
    workspace: Annotated[
        str | None, _global("--workspace", "-w", metavar="DIR", help="The workspace to act in.")
    ] = None,
    profile: Annotated[
        str | None, _global("--profile", "-p", metavar="PROFILE", help="Use this profile's URL and token.")
    ] = None,
    timeout: Annotated[
        str | None,
        _global("--timeout", metavar="DURATION", help="Give up after 90, 90s, 10m or 1h; 0 never does."),
    ] = None,
    json: Annotated[bool, _global("--json", help="Print JSON, on failure too.")] = False,
    no_start: Annotated[bool, _global("--no-start", help="Never start a managed daemon.")] = False,
    ca_cert: Annotated[
        str | None, _global("--ca-cert", metavar="FILE", help="Trust this CA certificate for https.")
    ] = None,
    host_header: Annotated[
        str | None,
        _global(
            "--host-header",
            metavar="HOST:PORT",
            help="The Host to send through a tunnel that changes the port.",
        ),
    ] = None,
    color: Annotated[Color | None, _global("--color", help="When to use colour.")] = None,
    verbose: Annotated[bool, _global("--verbose", "-v", help="Log each request on stderr.")] = False,
    quiet: Annotated[bool, _global("--quiet", "-q", help="Print no progress or notices.")] = False,
    version: Annotated[
        bool, Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
    # Typer's own help option would load pydantic on every run.
    help: Annotated[
        bool,
        Option("--help", "-h", help="Show help.", callback=_print_help, is_eager=True, expose_value=False),
    ] = False,
) -> None:
    """The command-line client for `qwen serve`, the daemon of the Qwen Code agent.

    The options below go before or after any command.

    Examples:
      git diff | qwenctl prompt "Review this" -
      qwenctl prompt "Fix the failing test" --approve edits --allow 'shell:pytest *'
      qwenctl events --json | jq 'select(.type == "tool.update") | .title'
    """


class LazyGroup(TyperGroup):
    """Holds a stand-in with a summary for each command, until that command is asked for."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in SUMMARIES:
            self.commands[args[0]] = self.load(args[0])
        return super().resolve_command(ctx, args)

    def load(self, name: str) -> Any:
        typer_app = importlib.import_module(f"qwenctl.cli.{name}").commands
        typer_app.rich_markup_mode = None  # rich help is slower and drops words in square brackets
        group = get_group(typer_app)
        group.name, group.help = name, group.help or SUMMARIES[name]
        command = group.commands[name] if list(group.commands) == [name] else group
        shared = [copy.copy(param) for param in self.params if not param.expose_value]
        for param in shared:
            param.hidden = True  # type: ignore[attr-defined]
        _finish(command, shared)
        return command


def _finish(command: Any, shared: list[Any]) -> None:
    for param in command.params:
        _skip_plain_validation(param)
        if isinstance(param, TyperArgument):
            _show_as_manuals_do(param)
    command.params += shared
    command.add_help_option = False
    description, _, examples = (command.help or "").partition(f"\n{EXAMPLES_HEADING}")
    command.help = description.strip()
    command.short_help = " ".join(command.help.split("\n\n")[0].split())
    # \b keeps a paragraph from being wrapped.
    paragraphs = [examples and f"\b\n{EXAMPLES_HEADING}{examples}", _GLOBAL_HELP if shared else ""]
    command.epilog = "\n\n".join(filter(None, paragraphs))
    for child in getattr(command, "commands", {}).values():
        _finish(child, shared)


def _show_as_manuals_do(argument: Any) -> None:
    """`NAME...` and `NAME` in help, in place of `{name}...` and `name <list[str]>`."""
    name = argument.metavar = argument.metavar or argument.name.upper()
    usage = (name if argument.required else f"[{name}]") + ("..." if argument.nargs != 1 else "")
    choices = argument.type_descriptor.choices
    described = " ".join(
        filter(None, [argument.help, choices and f"One of: {', '.join(map(str, choices))}."])
    )
    argument.get_usage_pieces = lambda ctx: [usage]
    argument.get_help_record = lambda ctx: None if argument.hidden else (name, described)


class _Unvalidated:
    """Stands in for a parameter's pydantic validator while the value is absent or plainly valid."""

    def __init__(self, param: Any) -> None:
        self._validator = param.get_runtime_param
        self._annotation = param.type_descriptor.annotation
        self._limits = param.type_descriptor.parameter_info

    def coerce(self, value: Any, **where: Any) -> Any:
        if self._annotation == list[str]:
            return None if value is None else list(value)
        is_choice = isinstance(value, str) and value in get_args(self._annotation)
        if value is None or is_choice or self._annotation is str:
            return value
        if self._annotation is int and re.fullmatch("[0-9]{1,15}", str(value)):
            number = int(value)
            if (self._limits.min or 0) <= number <= (self._limits.max or number):
                return number
        return self._validator().coerce(value, **where)


def _skip_plain_validation(param: Any) -> None:
    """Typer loads pydantic for any parameter but a flag, even an unset one: 45 ms and 8 MB a run."""
    stand_in = _Unvalidated(param)
    param.get_runtime_param = lambda: stand_in


def root_command() -> LazyGroup:
    typer_app = typer.Typer(name="qwenctl", cls=LazyGroup, callback=_root, rich_markup_mode=None)
    root = get_group(typer_app)
    assert isinstance(root, LazyGroup)
    _finish(root, [])
    root.commands = {name: TyperCommand(name, short_help=summary) for name, summary in SUMMARIES.items()}
    return root


def dispatch(app: App, args: list[str]) -> int:
    """Run the command. Not through Typer's `main`, which has other exit codes for signals and pipes."""
    root = root_command()
    try:
        with root.make_context("qwenctl", args or ["--help"], obj=app) as ctx:
            root.invoke(ctx)
    except typer.Exit as done:
        return done.exit_code
    except typer.TyperException as error:
        where = getattr(error, "ctx", None)
        if where and error.message == "Missing command.":
            hint = f"Choose from: {', '.join(where.command.commands)}."
            raise InputError(f"`{where.command_path}` needs a command", hint=hint, code="bad_usage") from None
        hint = f"See `{where.command_path if where else 'qwenctl'} --help`."
        message = " ".join(error.format_message().replace("Value error, ", "").split())
        if where and message.startswith("No such option") and any(p.nargs < 0 for p in where.command.params):
            hint += " If it is an argument, put -- before it."
        raise InputError(message, hint=hint, code="bad_usage") from None
    return 0
