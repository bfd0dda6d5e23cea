"""What a call sends, from our functions and from the SDK, in one comparable form."""

import importlib
import inspect
import io
import json
import pkgutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import requests
import urllib3

import qwenctl.client
from qwenctl.client.connection import Connection

PRIMARY, SECOND = "/srv/main", "/srv/the second"
ID, OTHER = "a/b ?#%2f&é", "../c+d"  # each would change the route if it went unescaped

_FEATURES = [
    "session_id_override",
    "session_source_metadata",
    "standalone_session_options_v1",
    "standalone_sessions_v1",
    "workspace_memory_forget_scope",
    "workspace_memory_remember_project_scope",
]
# Just enough for the calls that read one reply before they send the next request.
_REPLY = {
    "features": _FEATURES,
    "workspaceCwd": PRIMARY,
    "workspaces": [],
    "sessions": [],
    "workspace": {"rules": {"allow": ["Read"]}},
}
_COMPARED_HEADERS = ("content-type", "last-event-id", "x-qwen-event-epoch")
_NOT_ROUTES = {"bodies", "downloads", "generation", "paths", "scopes", "session_handle"}


def name_of(function):
    return f"{function.__module__.rpartition('.')[2]}.{function.__name__}"


def route_functions():
    """The names of the client's public functions that take a connection."""
    names = {found.name for found in pkgutil.iter_modules(qwenctl.client.__path__)} - _NOT_ROUTES
    modules = [importlib.import_module(f"qwenctl.client.{name}") for name in names]
    return {
        name_of(function)
        for module in modules
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__ == module.__name__
        and not name.startswith("_")
        and function.__code__.co_varnames[:1] == ("conn",)
    }


class Sent(NamedTuple):
    method: str
    path: str
    query: dict
    headers: dict
    body: object
    seconds: float  # 0 for no deadline

    @classmethod
    def of(cls, method, url, headers, body, seconds):
        parts = urlsplit(url)
        headers = {name: headers[name] for name in _COMPARED_HEADERS if name in headers}
        if headers.get("content-type") == "application/json":
            body = json.loads(body)
        return cls(method, parts.path, dict(parse_qsl(parts.query)), headers, body, seconds)


class Call:
    """One of our functions with its arguments, all but the connection."""

    def __init__(self, function, /, *args, **options):
        self.function, self.args, self.options = function, args, options
        self.name = name_of(function)

    def sends(self, workspace=None):
        recorder = _Recorder()
        http = requests.Session()
        http.mount("http://", recorder)
        conn = Connection("http://127.0.0.1:1", workspace=workspace, http=http)
        result = self.function(conn, *self.args, **self.options)
        if isinstance(result, Iterator):
            list(result)
        return _without_lookups(recorder.sent)


class _Recorder(requests.adapters.HTTPAdapter):
    def __init__(self):
        super().__init__()
        self.sent = []

    def send(self, request, timeout, **_):
        # The connection gives the socket a second more than the call.
        seconds = timeout[1] - 1 if timeout[1] else 0
        body = (request.body or b"").decode()
        self.sent.append(Sent.of(request.method, request.url, request.headers, body, seconds))
        kind, content = "application/json", json.dumps([] if "channel-types" in request.url else _REPLY)
        if request.headers["Accept"] == "text/event-stream":
            kind, content = "text/event-stream", 'data: {"type": "done"}\n\n'
        raw = urllib3.HTTPResponse(
            io.BytesIO(content.encode()), {"Content-Type": kind}, 200, preload_content=False
        )
        return self.build_response(request, raw)


def record_sdk(calls):
    """What each JavaScript call sends, and a description of every method that the SDK has."""
    names = {"ID": ID, "OTHER": OTHER, "PRIMARY": PRIMARY, "SECOND": SECOND}
    given = json.dumps({"names": names, "calls": calls, "reply": _REPLY})
    script = Path(__file__).with_name("record_sdk.mjs")
    found = json.loads(subprocess.check_output(["node", script], input=given.encode()))
    sent = {call: _without_lookups([Sent.of(**one) for one in made]) for call, made in found["sent"].items()}
    return sent, found["methods"]


def _without_lookups(sent):
    return [one for one in sent if one.path != "/capabilities"] or sent
