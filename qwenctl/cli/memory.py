"""`qwenctl memory`: the tasks that change managed memory, and the context files (QWEN.md)."""

from collections.abc import Callable
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from qwenctl.cli.context import App, app_of
from qwenctl.cli.inputs import confirm, text_or_stdin
from qwenctl.cli.output import one_line
from qwenctl.cli.params import Yes
from qwenctl.client import memory as routes
from qwenctl.client.connection import Connection
from qwenctl.flows import memory
from qwenctl.flows.memory import Task

commands = typer.Typer()

_NO_MATCH = (
    "Nothing matched, so nothing was forgotten. If its model fails, the daemon matches only exact text."
)

Text = Annotated[list[str] | None, Argument(metavar="TEXT", help="The text; stdin with - or none.")]
NoWait = Annotated[bool, Option("--no-wait", help="Print the task's id and leave it running.")]
ManagedScope = Literal["project", "user"]

_LONGEST_NOTE = 64 << 10
_LARGEST_FILE = 1 << 20


@commands.command()
def remember(
    ctx: typer.Context,
    words: Text = None,
    scope: Annotated[
        ManagedScope | None, Option("--scope", help="Where to keep it; by default the model chooses.")
    ] = None,
    context_mode: Annotated[
        Literal["workspace", "clean"],
        Option("--context-mode", help="Whether the model sees the workspace's context while it writes."),
    ] = "workspace",
    no_wait: NoWait = False,
) -> None:
    """Have the agent save something in its managed memory.

    Examples:
      qwenctl memory remember "We use tabs."
      qwenctl memory remember --scope project --context-mode clean < decisions.md
    """
    app = app_of(ctx)
    text = text_or_stdin(app, words, limit=_LONGEST_NOTE, what="the text to remember")
    conn = app.connect(start=True)
    _run(
        app,
        conn,
        lambda: routes.remember(conn, content=text, context_mode=context_mode, scope=scope),
        no_wait,
    )


@commands.command()
def forget(
    ctx: typer.Context,
    words: Annotated[
        list[str] | None, Argument(metavar="QUERY", help="What to forget; stdin with - or none.")
    ] = None,
    scope: Annotated[ManagedScope | None, Option("--scope", help="Forget only in this scope.")] = None,
    no_wait: NoWait = False,
    yes: Yes = False,
) -> None:
    """Delete the managed memories that match a query.

    There is no preview and no undo. If the model's choice is unusable the daemon deletes every entry that
    holds the query's text, so a short query can match everything.

    Examples:
      qwenctl memory forget "the old staging address" --yes
    """
    app = app_of(ctx)
    query = text_or_stdin(app, words, limit=_LONGEST_NOTE, what="the query").strip()
    conn = app.connect(start=True)
    confirm(app, f"delete every memory that matches {query[:80]!r}", yes=yes)
    _run(app, conn, lambda: routes.forget(conn, query=query, scope=scope), no_wait)


@commands.command()
def dream(ctx: typer.Context, no_wait: NoWait = False) -> None:
    """Have the agent merge and tidy its managed memory.

    Examples:
      qwenctl memory dream
    """
    app = app_of(ctx)
    conn = app.connect(start=True)
    _run(app, conn, lambda: routes.dream(conn), no_wait)


@commands.command("task")
def task_(
    ctx: typer.Context,
    task_id: Annotated[str, Argument(metavar="ID", help="The id that --no-wait printed.")],
    wait: Annotated[bool, Option("--wait", help="Wait until the task has ended.")] = False,
) -> None:
    """Show how a remember, forget or dream task stands. A failed one is exit 1.

    Examples:
      id=$(qwenctl memory dream --no-wait); qwenctl memory task "$id" --wait
    """
    app = app_of(ctx)
    conn = app.connect(start=True)
    task = memory.read(conn, task_id)
    _report(app, _wait(app, conn, task) if wait else task)


def _run(app: App, conn: Connection, send: Callable[[], Task], no_wait: bool) -> None:
    with app.out.spinner("Starting the task"):
        task = memory.start(conn, send)
    if no_wait:
        app.out.result(task, task["taskId"])
    else:
        _report(app, _wait(app, conn, task))


def _wait(app: App, conn: Connection, task: Task) -> Task:
    doing = f"The {memory.kind_of(task['taskId'])} task is"
    with app.out.spinner(f"{doing} {task['status']}") as say:
        return memory.wait(conn, task, lambda task: say(f"{doing} {task['status']}"))


def _report(app: App, task: Task) -> None:
    if not memory.has_ended(task):
        app.out.result(task, f"{task['taskId']} is {task['status']}.")
        return
    result, kind = task["result"], memory.kind_of(task["taskId"])
    if kind == "remember":
        heading, changes = "Remembered, in:", result["filesTouched"]
    elif kind == "forget":
        changes = [f"{entry['summary']} ({entry['filePath']})" for entry in result["removedEntries"]]
        heading = "Forgot:" if changes else _NO_MATCH
    else:
        heading = result.get("summary") or "The dream has ended."
        changes = [f"Topics changed: {', '.join(result['touchedTopics']) or 'none'}"]
    app.out.result(task, "\n  ".join([heading, *map(one_line, changes)]))


@commands.command()
def show(ctx: typer.Context) -> None:
    """Print the workspace's context files (QWEN.md).

    Their paths and sizes go to stderr. The daemon serves neither the text of the global file nor any of its
    managed memory.

    Examples:
      qwenctl memory show
      qwenctl memory show --json | jq -r '.files[].path'
    """
    app = app_of(ctx)
    conn = app.connect(start=True)
    with app.out.spinner("Reading the context files"):
        listing = memory.context_files(conn)
    if app.options.json:
        app.out.json(listing)
        return
    for file in listing["files"]:
        unread = "" if "content" in file else "; the daemon does not serve its text"
        app.out.notice(f"{file['path']} ({file['scope']}, {file['bytes']:,} bytes{unread})")
        if file.get("content"):
            app.out.line(file["content"])
    if not listing["files"]:
        app.out.notice("There is no context file. `qwenctl memory write` starts one.")


@commands.command()
def write(
    ctx: typer.Context,
    words: Text = None,
    scope: Annotated[
        Literal["workspace", "global"], Option("--scope", help="Which file; by default the workspace's.")
    ] = "workspace",
    replace: Annotated[bool, Option("--replace", help="Replace the whole file instead of adding.")] = False,
    yes: Yes = False,
) -> None:
    """Add text to a context file (QWEN.md), with no model involved.

    Examples:
      qwenctl memory write "Run make test before a commit."
      qwenctl memory write --replace --yes < conventions.md
    """
    app = app_of(ctx)
    text = text_or_stdin(app, words, limit=_LARGEST_FILE, what="the text to write")
    conn = app.connect(start=True)
    if replace and any(file["scope"] == scope and file["bytes"] for file in routes.files(conn)["files"]):
        confirm(app, f"replace all that the {scope} context file holds", yes=yes)
    with app.out.spinner("Writing"):
        reply = routes.write(conn, scope=scope, content=text, mode="replace" if replace else "append")
    done = ("Replaced" if replace else "Added to") if reply["changed"] else "Nothing changed in"
    app.out.result(reply, f"{done} {reply['filePath']}")
