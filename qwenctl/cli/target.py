"""Which daemon and workspace a command talks to."""

import os

from qwenctl.cli.context import App
from qwenctl.client.address import DEFAULT_URL
from qwenctl.client.connection import Connection
from qwenctl.errors import InputError
from qwenctl.flows import workspaces


def connect(app: App, *, start: bool) -> Connection:
    options = app.options
    if options.ca_cert and not os.path.exists(options.ca_cert):
        raise InputError(f"--ca-cert: there is no file {options.ca_cert}")
    conn = Connection(
        options.url
        or os.environ.get("QWEN_DAEMON_URL")
        or os.environ.get("QWENCTL_DEFAULT_URL")
        or DEFAULT_URL,
        token=options.token or os.environ.get("QWEN_SERVER_TOKEN") or os.environ.get("QWEN_DAEMON_TOKEN"),
        timeout=options.timeout,
        ca_cert=options.ca_cert,
        host_header=options.host_header,
        notify=app.out.notice,
        log=app.out.log,
    )
    name = options.workspace or os.environ.get("QWEN_WORKSPACE_CWD")
    return conn.with_workspace(workspaces.named(conn, name) if name else workspaces.holding(conn, "."))
