"""`qwenctl file`: the workspace's files, wherever the daemon runs."""

import base64
import codecs
import os
import posixpath
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from qwenctl.cli import inputs
from qwenctl.cli.cells import byte_size, when
from qwenctl.cli.context import App, app_of
from qwenctl.cli.output import Columns
from qwenctl.client import files
from qwenctl.client.replies import Json
from qwenctl.config.files import replacing
from qwenctl.errors import Failed, InputError
from qwenctl.flows import transfer
from qwenctl.flows.bad_input import refusals_as_bad_input
from qwenctl.flows.content import read_file
from qwenctl.transcript.sanitize import ControlStripper

commands = typer.Typer()

Remote = Annotated[str, Argument(metavar="REMOTE", help="A path from the workspace's root.")]
Everything = Annotated[bool, Option("--all", "-a", help="Include what .gitignore and .qwenignore hide.")]
Force = Annotated[bool, Option("--force", "-f", help="Replace a file that exists.")]

_MOST_MATCHES = 50_000


@commands.command("list")
def list_(
    ctx: typer.Context,
    folder: Annotated[str, Argument(metavar="REMOTE", help="A folder; the root by default.")] = ".",
    everything: Everything = False,
) -> None:
    """List a folder.

    The daemon stops at 2000 entries, which is exit 1.

    Examples:
      qwenctl file list
      qwenctl file list src --all
    """
    app = app_of(ctx)
    conn = app.connect()
    with app.out.spinner("Listing"):
        if transfer.stat(conn, folder)["type"] != "directory":
            raise InputError(f"{folder} is not a folder", hint="`qwenctl file stat` describes a file.")
        reply = files.list_dir(conn, folder, include_ignored=everything)
    rows = sorted(reply["entries"], key=lambda row: row["name"])
    if not (reply["truncated"] and app.options.json):
        columns: Columns = {"name": "name", "kind": "kind", **({"ignored": "ignored"} if everything else {})}
        app.out.table(rows, columns, empty="The folder is empty.")
    if reply["truncated"]:
        raise _cut_off("entries", rows, "`qwenctl file glob` goes further.")


@commands.command()
def glob(
    ctx: typer.Context,
    pattern: Annotated[str, Argument(metavar="PATTERN", help="Quote it, so that the shell leaves it alone.")],
    everything: Everything = False,
) -> None:
    """Print the paths that match a pattern.

    The daemon never looks in .git or node_modules. It stops at 50,000 matches, which is exit 1.

    Examples:
      qwenctl file glob '**/*.py'
    """
    app = app_of(ctx)
    conn = app.connect()
    with app.out.spinner("Searching"), refusals_as_bad_input():
        reply = files.glob(conn, pattern, max_results=_MOST_MATCHES, include_ignored=everything)
    matches = sorted(reply["matches"])
    if not app.options.json:
        app.out.table(({"path": path} for path in matches), {"path": "path"}, empty="Nothing matches.")
    elif not reply["truncated"]:
        app.out.json(matches)
    if reply["truncated"]:
        raise _cut_off("matches", matches, "Narrow the pattern.")


def _cut_off(key: str, found: list[Json] | list[str], hint: str) -> Failed:
    message = f"the daemon stopped after {len(found)} {key}, and there are more"
    return Failed(message, hint=hint, code="truncated", partial={key: found})


@commands.command()
def stat(ctx: typer.Context, remote: Remote) -> None:
    """Show a path's type, size and time of change.

    Examples:
      qwenctl file stat README.md
    """
    app = app_of(ctx)
    app.out.fields(
        transfer.stat(app.connect(), remote),
        {
            "path": "path",
            "type": "type",
            "bytes": "sizeBytes",
            "modified": lambda row: when(app, row["modifiedMs"], as_age=False),
        },
    )


@commands.command()
def cat(ctx: typer.Context, remote: Remote) -> None:
    """Print a file: exactly in a pipe, and without control characters on a terminal.

    --json gives `content` for UTF-8 text, and `contentBase64` for anything else.

    Examples:
      qwenctl file cat README.md
    """
    app = app_of(ctx)
    conn = app.connect()
    file = transfer.regular_file(conn, remote)
    if app.options.json:
        content = transfer.read_whole(conn, file)
        try:
            body = {"content": content.decode()}
        except UnicodeDecodeError:
            body = {"contentBase64": base64.b64encode(content).decode()}
        app.out.json({"path": file["path"], "sizeBytes": len(content), **body})
    elif app.out.is_terminal:
        _show(app, remote, transfer.download(conn, file))
    else:
        for piece in transfer.download(conn, file):
            app.out.write_bytes(piece)


def _show(app: App, name: str, pieces: Iterable[bytes]) -> None:
    stripper = ControlStripper()
    for text in codecs.iterdecode(pieces, "utf-8-sig", "replace"):
        if "\0" in text:
            raise InputError(f"{name} is binary", hint="Save it with `qwenctl file get`, or pipe it.")
        app.out.write(stripper.feed(text))
    app.out.write(stripper.finish())


@commands.command()
def get(
    ctx: typer.Context,
    remote: Remote,
    output: Annotated[
        str,
        Option("--output", "-o", metavar="LOCAL", help="A file, a folder, or - for stdout. Default: here."),
    ] = ".",
    force: Force = False,
) -> None:
    """Download a file. The local file appears only once it is whole.

    Examples:
      qwenctl file get dist/report.pdf
      qwenctl file get README.md -o /tmp/theirs.md --force
    """
    if output == "-":
        cat(ctx, remote)
        return
    app = app_of(ctx)
    conn = app.connect()
    file = transfer.regular_file(conn, remote)
    local = Path(output)
    if local.is_dir() or output.endswith(("/", os.sep)):
        local /= posixpath.basename(remote)

    def refuse_to_overwrite() -> None:
        if not force and (local.is_file() or (local.is_symlink() and not local.exists())):
            raise transfer.already_there(str(local))

    refuse_to_overwrite()
    with (
        app.out.progress(f"Downloading {remote}", file["sizeBytes"], in_bytes=True) as progress,
        replacing(local) as draft,
    ):
        draft.writelines(transfer.download(conn, file, progress))
        refuse_to_overwrite()
    if app.options.json:
        app.out.json({"path": file["path"], "sizeBytes": file["sizeBytes"], "localPath": str(local)})
    else:
        app.out.notice(f"Saved {local} ({byte_size(file['sizeBytes'])}).")


@commands.command()
def put(
    ctx: typer.Context,
    local: Annotated[str, Argument(metavar="LOCAL", help="A file, or - for stdin.")],
    remote: Annotated[
        str,
        Argument(metavar="REMOTE", help="A path from the workspace's root, or a folder. Default: the root."),
    ] = ".",
    force: Force = False,
) -> None:
    """Upload a file of up to 50 MiB.

    The daemon can replace only a text file of up to 256 KiB.

    Examples:
      qwenctl file put notes.md docs/notes.md
      date | qwenctl file put - stamp.txt --force
    """
    app = app_of(ctx)
    conn = app.connect()
    if remote.endswith("/") or (transfer.stat_if_there(conn, remote) or {}).get("type") == "directory":
        if local == "-":
            raise InputError(f"{remote} is a folder, and stdin has no name", hint="Give the file's own path.")
        remote = posixpath.normpath(posixpath.join(remote, Path(local).name))
    limit = transfer.largest_upload(conn)
    content = inputs.read_stdin(app, limit=limit) if local == "-" else read_file(Path(local), limit=limit)
    with app.out.progress(f"Uploading {remote}", len(content), in_bytes=True) as progress:
        stored = transfer.put(conn, remote, content, force=force, progress=progress)
    verb = "Created" if stored["created"] else "Replaced"
    app.out.result(stored, f"{verb} {stored['path']} ({byte_size(len(content))}).")
