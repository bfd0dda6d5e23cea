"""Extensions. The daemon accepts a change first and does it later, so each is awaited here."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from qwenctl.client import extensions, primary_extensions
from qwenctl.client.connection import Connection
from qwenctl.client.paths import workspace_root
from qwenctl.client.replies import Json
from qwenctl.errors import Failed, InputError, QwenctlError
from qwenctl.flows import workspaces
from qwenctl.flows.content import read_file
from qwenctl.flows.levels import Scope
from qwenctl.flows.lookup import pick
from qwenctl.flows.polling import poll

_LONGEST_OPERATION = 660.0  # a minute more than the daemon gives a download
_LARGEST_ARCHIVE = 10 << 20
_UNDER_WAY = ("queued", "running")


def list_all(conn: Connection) -> list[Json]:
    return sorted(extensions.activations(conn)["extensions"], key=lambda row: row["name"])


def named(conn: Connection, name: str) -> Json:
    return pick("extension", name, list_all(conn), ("extensionId", "name"))


def described(conn: Connection, name: str) -> Json:
    """With its source and contents, which are the same from every workspace."""
    extension = named(conn, name)
    rows = primary_extensions.list_all(conn.with_workspace(None))["extensions"]
    details: Json = next((row for row in rows if row["id"] == extension["extensionId"]), {})
    return {**details, **extension, "isActive": extension["effectiveActivation"] == "enabled"}


def finish(conn: Connection, accepted: Json) -> Json:
    """The result of an accepted operation."""
    operation_id = accepted["operationId"]

    def probe() -> Json | None:
        operation = extensions.operation(conn, operation_id)
        return None if operation["status"] in _UNDER_WAY else operation

    timeout = conn.timeout_or(_LONGEST_OPERATION)
    operation = poll(probe, what="the daemon, which carries on with the extension", timeout=timeout)
    if operation["status"] == "waiting_for_input":
        question = operation["interaction"]
        with suppress(QwenctlError):  # unanswered, it would wait ten minutes
            primary_extensions.answer(conn.with_workspace(None), operation_id, question["id"], cancelled=True)
        raise Failed(
            f"the extension asks for {question.get('setting', {}).get('name') or 'a choice of plugin'}",
            hint="Install it with `qwen extensions install` on the daemon's host.",
            code="extension_needs_input",
        )
    if not operation["status"].startswith("succeeded"):
        reason = operation.get("error") or operation["status"]
        kind = InputError if "is already installed" in reason else Failed  # it has no code of its own
        raise kind(reason, code=operation.get("code") or "extension_operation_failed")
    for warning in operation.get("warnings", []):
        conn.notify(f"Warning: {warning['error']}")
    result: Json = operation["result"]
    return result


def installer(conn: Connection, source: str, *, scope: Scope, ref: str | None) -> Callable[[], Json]:
    """Check `source`, and give the function that installs it once the user has agreed."""
    is_here = os.path.exists(source)
    if not is_here and (source.startswith(".") or not source):
        raise InputError(f"there is no file or folder {source!r}")
    if is_here or os.path.isabs(source):
        conn.require("extension_local_path_install", "install an extension from a file or folder")
        source = os.path.abspath(source)
    if os.path.isfile(source) and scope == "user" and not ref:  # an upload is always for every workspace
        name, content = os.path.basename(source), read_file(Path(source), limit=_LARGEST_ARCHIVE)
        primary = conn.with_workspace(None)
        return lambda: finish(
            conn, primary_extensions.install_archive(primary, filename=name, content=content, consent=True)
        )
    ids = {row["cwd"]: row["id"] for row in workspaces.registered(conn)}
    only_in = ids[workspace_root(conn)] if scope == "workspace" else None
    return lambda: finish(conn, extensions.install(conn, source, consent=True, workspace_id=only_in, ref=ref))


def activate(conn: Connection, name: str, state: extensions.State | None, *, scope: Scope) -> Json:
    """Set the workspace's own state or the user's default. With no `state`, the workspace drops its own."""
    extension_id = named(conn, name)["extensionId"]
    if state is None:
        accepted = extensions.clear_override(conn, extension_id)
    else:
        change = extensions.set_default if scope == "user" else extensions.set_override
        accepted = change(conn, extension_id, state=state)
    finish(conn, accepted)
    if conn.supports("extension_activation_explicit_refresh"):  # live sessions would not notice
        everywhere = [row["cwd"] for row in workspaces.registered(conn) if row["trusted"]]
        for root in everywhere if scope == "user" else [conn.workspace]:
            finish(conn, extensions.refresh(conn.with_workspace(root)))
    return named(conn, extension_id)
