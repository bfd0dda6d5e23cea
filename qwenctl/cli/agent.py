"""`qwenctl agent`: definitions of subagents."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from qwenctl.cli import inputs
from qwenctl.cli.cells import first_line
from qwenctl.cli.context import App, app_of
from qwenctl.cli.params import Mode, Which, Yes
from qwenctl.client import agents as routes
from qwenctl.client.connection import Connection
from qwenctl.errors import InputError
from qwenctl.flows import agents
from qwenctl.flows.bad_input import refusals_as_bad_input
from qwenctl.flows.levels import ROUTE_SCOPES, Scope, scope_of

if TYPE_CHECKING:
    from qwenctl.client.types import AgentFields

commands = typer.Typer()

Name = Annotated[str, Argument(metavar="AGENT", help="The agent's name.")]
Description = Annotated[
    str | None,
    Option("--description", "-d", metavar="TEXT", help="When the main agent should delegate to it."),
]
Prompt = Annotated[str | None, Option("--prompt", metavar="TEXT", help="Its system prompt; - reads stdin.")]
PromptFile = Annotated[
    str | None, Option("--prompt-file", metavar="FILE", help="Its system prompt, from a file.")
]
Tools = Annotated[
    list[str] | None,
    Option("--tool", metavar="TOOL", help="A tool that it may use; repeat for more. Default: all."),
]
DeniedTools = Annotated[
    list[str] | None,
    Option("--deny-tool", metavar="TOOL", help="A tool that it may not use; repeat for more."),
]
Model = Annotated[str | None, Option("--model", metavar="MODEL", help="A model's id, `fast` or `inherit`.")]
ApprovalMode = Annotated[Mode | None, Option("--mode", help="Its approval mode.")]

_LONGEST_PROMPT = 256 << 10


@commands.command("list")
def list_(ctx: typer.Context) -> None:
    """List the subagents that this workspace's sessions can delegate to.

    Examples:
      qwenctl agent list
    """
    app = app_of(ctx)
    app.out.table(
        agents.list_all(app.connect()),
        {
            "name": "name",
            "scope": lambda row: scope_of(row["level"]),
            "description": lambda row: first_line(row["description"]),
        },
        empty="No agents.",
    )


@commands.command()
def show(ctx: typer.Context, name: Name, scope: Which = None) -> None:
    """Show an agent with its system prompt.

    Examples:
      qwenctl agent show Explore
    """
    app = app_of(ctx)
    agent = agents.named(app.connect(), name, scope)
    app.out.fields(
        agent,
        {
            "name": "name",
            "scope": lambda row: scope_of(row["level"]),
            "description": "description",
            "tools": lambda row: row.get("tools") or "all",
            "denied tools": "disallowedTools",
            "model": "model",
            "mode": "approvalMode",
            "file": "filePath",
        },
    )
    if not app.options.json:
        app.out.line(f"\n{agent['systemPrompt']}")


@commands.command()
def create(
    ctx: typer.Context,
    name: Name,
    description: Description = None,
    prompt: Prompt = None,
    prompt_file: PromptFile = None,
    tools: Tools = None,
    denied: DeniedTools = None,
    model: Model = None,
    mode: ApprovalMode = None,
    scope: Annotated[
        Scope, Option("--scope", help="For this workspace, or for all of the user's.")
    ] = "workspace",
) -> None:
    """Define an agent. It needs a description and a system prompt.

    Examples:
      qwenctl agent create reviewer -d "Reviews diffs" --prompt "Find bugs; change nothing." --tool read_file
    """
    app = app_of(ctx)
    system_prompt = _system_prompt(app, prompt, prompt_file)
    if not (description and system_prompt):
        raise InputError("an agent needs --description, and --prompt or --prompt-file")
    conn = app.connect()
    with app.out.spinner("Saving"), refusals_as_bad_input():
        agent = routes.create(
            conn,
            name,
            description=description,
            system_prompt=system_prompt,
            scope=ROUTE_SCOPES[scope],
            **_checked(conn, tools, denied, model, mode),
        )["agent"]
    app.out.result(agent, f"Created {agent['name']} in {agent['filePath']}.")


@commands.command()
def edit(
    ctx: typer.Context,
    name: Name,
    description: Description = None,
    prompt: Prompt = None,
    prompt_file: PromptFile = None,
    tools: Tools = None,
    denied: DeniedTools = None,
    model: Model = None,
    mode: ApprovalMode = None,
    scope: Which = None,
    yes: Yes = False,
) -> None:
    """Change the given parts of an agent. --tool and --deny-tool replace their whole list.

    The daemon writes the file anew, without the comments and unknown keys of its front matter. This asks
    first if it has any, or is the user's and so cannot be read.

    Examples:
      qwenctl agent edit reviewer --model inherit --tool read_file --tool grep_search
    """
    app = app_of(ctx)
    system_prompt = _system_prompt(app, prompt, prompt_file)
    if not any((description, system_prompt, tools, denied, model, mode)):
        raise InputError("nothing to change", hint="See `qwenctl agent edit --help`.")
    conn = app.connect()
    agent = agents.named(conn, name, scope)
    route_scope = agents.writable_scope(agent)
    if at_risk := agents.at_risk_in_a_rewrite(conn, agent):
        inputs.confirm(app, f"rewrite {agent['filePath']}, which may drop: {', '.join(at_risk)}", yes=yes)
    with app.out.spinner("Saving"), refusals_as_bad_input():
        reply = routes.update(
            conn,
            name,
            description=description,
            system_prompt=system_prompt,
            scope=route_scope,
            **_checked(conn, tools, denied, model, mode),
        )
    app.out.result(reply["agent"], f"Saved {name}.")


@commands.command()
def delete(ctx: typer.Context, name: Name, scope: Which = None, yes: Yes = False) -> None:
    """Delete an agent's file.

    Examples:
      qwenctl agent delete reviewer --yes
    """
    app = app_of(ctx)
    conn = app.connect()
    agent = agents.named(conn, name, scope)
    kept_in = agents.writable_scope(agent)
    inputs.confirm(app, f"delete {agent['filePath']}", yes=yes)
    routes.delete(conn, name, scope=kept_in)
    app.out.result({"name": name, "level": agent["level"], "deleted": True}, f"Deleted {name}.")


def _system_prompt(app: App, text: str | None, file: str | None) -> str | None:
    if text is not None and file is not None:
        raise InputError("give either --prompt or --prompt-file")
    if file is not None:
        return inputs.read_text(app, file, limit=_LONGEST_PROMPT)
    return (
        None if text is None else inputs.text_or_stdin(app, [text], limit=_LONGEST_PROMPT, what="the prompt")
    )


def _checked(
    conn: Connection, tools: list[str] | None, denied: list[str] | None, model: str | None, mode: str | None
) -> "AgentFields":
    return {
        "model": agents.checked_model(conn, model),
        "tools": agents.checked_tools(conn, tools),
        "disallowed_tools": agents.checked_tools(conn, denied),
        "approval_mode": mode,
    }
