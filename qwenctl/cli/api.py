"""`qwenctl api`: any route of the daemon."""

import codecs
import json
import math
import re
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote, unquote

import typer
from typer import Argument, Option

from qwenctl.cli import inputs, target
from qwenctl.cli.context import App, app_of
from qwenctl.client.address import header_value
from qwenctl.client.connection import Connection
from qwenctl.client.paths import in_primary, workspace_root
from qwenctl.client.replies import Reply, parse_json
from qwenctl.errors import InputError, ProtocolError
from qwenctl.flows.content import read_file
from qwenctl.flows.stop import Stop

commands = typer.Typer()

_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_WORKSPACE = "{workspace}"
_LARGEST_INPUT = 64 << 20
_SILENCE = 60.0  # the daemon sends a heartbeat every 15 s


# The parser has no optional argument before a required one, so a path after a method arrives as an extra.
@commands.command(context_settings={"allow_extra_args": True})
def api(
    ctx: typer.Context,
    first: Annotated[
        str, Argument(metavar="[METHOD] PATH", help="The route; {workspace} stands for the chosen workspace.")
    ],
    typed: Annotated[
        list[str] | None,
        Option("--field", "-F", metavar="KEY=VALUE", help="A JSON value, @FILE for a file's text, or text."),
    ] = None,
    raw: Annotated[
        list[str] | None,
        Option("--raw-field", "-f", metavar="KEY=VALUE", help="A field that is always text."),
    ] = None,
    source: Annotated[
        str | None, Option("--input", metavar="FILE", help="Send this file as the body; - is stdin.")
    ] = None,
    header: Annotated[
        list[str] | None, Option("--header", "-H", metavar="NAME:VALUE", help="Add a request header.")
    ] = None,
    include: Annotated[bool, Option("--include", "-i", help="Also print the status and headers.")] = False,
) -> None:
    """Call any route of the daemon and print the reply.

    The method is GET, or POST if there are fields or --input. Fields make the JSON body; for GET, HEAD and
    DELETE, and beside --input, they make the query. A session's /events are printed as they arrive.

    Examples:
      qwenctl api /daemon/status
      qwenctl api GET '/workspaces/{workspace}/sessions' -F size=5
      qwenctl api POST '/workspaces/{workspace}/memory' -F scope=workspace -F content=@notes.md
    """
    app = app_of(ctx)
    if len(ctx.args) > 1:
        raise InputError("`qwenctl api` takes a method and a path at most", hint="Give fields with -F.")
    fields = {key: _typed(app, text) for key, text in _pairs(typed, "=", "-F")} | dict(_pairs(raw, "=", "-f"))
    headers = {name.strip().title(): _header(name, text) for name, text in _pairs(header, ":", "-H")}
    method = first.upper() if ctx.args else "POST" if fields or source else "GET"
    if method not in _METHODS:
        raise InputError(f"{first!r} is not an HTTP method", hint=f"Choose from: {', '.join(_METHODS)}.")
    path = _checked(ctx.args[0] if ctx.args else first)
    content = None
    if source:
        limit = _LARGEST_INPUT
        content = (
            inputs.read_stdin(app, limit=limit) if source == "-" else read_file(Path(source), limit=limit)
        )

    chosen = target.choose(app)
    token = target.token_for(app, chosen)
    conn = target.connection(app, chosen, token).without_guard()  # a raw request goes as it is
    is_plain = path.startswith("/workspace/") and app.options.workspace
    if _WORKSPACE in path or is_plain:
        conn = target.in_workspace(app, chosen, conn)
        if _WORKSPACE not in path and not in_primary(conn):
            hint = f"Start the path with /workspaces/{_WORKSPACE}/ instead."
            raise InputError(
                "routes under /workspace/ act in the primary workspace, whatever -w says", hint=hint
            )
        path = path.replace(_WORKSPACE, quote(workspace_root(conn), safe=""))

    query = None
    if content is not None or method in ("GET", "HEAD", "DELETE"):
        query = {key: value if isinstance(value, str) else json.dumps(value) for key, value in fields.items()}
    elif fields:
        content = json.dumps(fields).encode()
    if content is not None:
        headers.setdefault("Content-Type", "application/json")
    if method == "GET" and re.match(r"/session/[^/]+/events(\?|$)", path):
        _print_stream(app, conn, path, query, headers, include=include)
        return
    with app.out.spinner(f"{method} {path}"):
        reply = conn.request(method, path, query=query, content=content, headers=headers, check=False)
    if token.value and reply.status >= 300:  # some proxies repeat the request's headers in their errors
        reply = reply._replace(content=reply.content.replace(token.value.strip().encode(), b"[token]"))
    _print_reply(app, reply, include=include)


def _pairs(given: list[str] | None, mark: str, option: str) -> list[tuple[str, str]]:
    parts = [inputs.typed([text]).partition(mark) for text in given or []]
    if not all(key and found for key, found, _ in parts):
        raise InputError(f"{option} takes KEY{mark}VALUE")
    return [(key, value) for key, _, value in parts]


def _typed(app: App, text: str) -> Any:
    if text.startswith("@"):
        return inputs.read_text(app, text[1:], limit=_LARGEST_INPUT)
    try:
        value = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError) as error:
        if text.startswith(("{", "[")):
            raise InputError(f"a field is not valid JSON: {error}", hint="-f sends it as text.") from None
        return text
    return text if isinstance(value, float) and math.isinf(value) else value  # such as the id 12e45678


def _header(name: str, text: str) -> str:
    if not re.fullmatch(r"[\w-]+", name.strip(), re.ASCII):
        raise InputError("-H takes NAME:VALUE")
    return header_value(f"header {name}", text) or ""


def _checked(path: str) -> str:
    route = unquote(path.partition("?")[0])
    if re.match(r"[a-z][\w+.-]*://|[/\\]{2}", route, re.I) or ".." in re.split(r"[/\\]", route):
        hint = "Write it as /health, without `..`; --url chooses the daemon."
        raise InputError("the path must be a route of the daemon", hint=hint)
    if not path or path.upper() in _METHODS:
        raise InputError("the path is missing", hint="For example: qwenctl api GET /health")
    return "/" + inputs.typed([path]).removeprefix("/")


def _print_reply(app: App, reply: Reply, *, include: bool) -> None:
    body: Any = reply.content.decode(errors="replace")
    is_json = False
    if "json" in reply.headers.get("Content-Type", ""):
        with suppress(ProtocolError):
            body, is_json = parse_json(reply.content, "the reply"), True
    whole = {"status": reply.status, **({"headers": dict(reply.headers)} if include else {}), "body": body}
    if app.options.json:
        if reply.status < 300:
            app.out.json(body if is_json and not include else whole)
    else:
        if include:
            _print_head(app, reply.status, reply.headers)
        if not app.out.is_terminal:
            app.out.write_bytes(reply.content)
        elif is_json:
            app.out.json(body)
        elif body:
            app.out.line(body)
    if reply.status >= 300:
        error = reply.error()
        error.partial = whole
        raise error


def _print_head(app: App, status: int, headers: Mapping[str, str]) -> None:
    app.out.write(
        "".join([f"HTTP {status}\n", *(f"{name}: {text}\n" for name, text in headers.items()), "\n"])
    )


def _print_stream(
    app: App,
    conn: Connection,
    path: str,
    query: Mapping[str, object] | None,
    headers: Mapping[str, str],
    *,
    include: bool,
) -> None:
    if app.options.json:
        raise InputError("an event stream is not JSON", hint="Use `qwenctl events SESSION --raw`.")
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    with (
        Stop(app.options.timeout) as stop,
        closing(conn.stream("GET", path, query=query, headers=headers, silence=_SILENCE)) as stream,
        stop.calling(stream.abort),
    ):
        if include:
            _print_head(app, 200, stream.headers)
        try:
            for piece in stream:
                app.out.write(decoder.decode(piece))
        finally:
            stop.check()
