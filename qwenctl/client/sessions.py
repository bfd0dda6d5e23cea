"""Sessions: opening, leaving, listing, and the state of a live one."""

import math
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Unpack, cast

from qwenctl.client.bodies import Clear, call_with_nulls, camel_cased
from qwenctl.client.connection import Connection
from qwenctl.client.paths import path, rooted, twin
from qwenctl.client.replies import Json

if TYPE_CHECKING:
    from qwenctl.client.types import SessionFilters, SessionGrant, SessionPage, SessionRow

LARGEST_PAGE = 100
RESTORE_TIMEOUT = 70.0


def create(
    conn: Connection,
    *,
    scope: str | None = None,
    session_id: str | None = None,
    approval_mode: str | None = None,
    model: str | None = None,
    source_type: str | None = None,
    source_id: str | None = None,
    worktree: Json | None = None,
    branch: Json | None = None,
) -> "SessionGrant":
    """Without `scope="thread"` this joins the workspace's shared session. `model` becomes the default."""
    if session_id is not None:
        conn.require("session_id_override", "create a session with a chosen id")
    body = {
        **_opening(conn, approval_mode, source_type, source_id),
        "sessionScope": scope,
        "sessionId": session_id,
        "modelServiceId": model,
        "worktree": worktree,
        "branch": branch,
    }
    return cast("SessionGrant", conn.call("POST", "/session", body=body))


def load(
    conn: Connection,
    session_id: str,
    *,
    approval_mode: str | None = None,
    history_page_size: int | None = None,
    compacted_replay_mode: str | None = None,
    live_replay_mode: str | None = None,
    source_type: str | None = None,
    source_id: str | None = None,
) -> "SessionGrant":
    """Attach, and get the history with the grant. Each call needs its own detach."""
    body = {
        **_opening(conn, approval_mode, source_type, source_id),
        "historyPageSize": history_page_size,
        "compactedReplayMode": compacted_replay_mode,
        "liveReplayMode": live_replay_mode,
    }
    route = path("/session/{}/load", session_id)
    return cast("SessionGrant", conn.call("POST", route, body=body, usual_timeout=RESTORE_TIMEOUT))


def resume(
    conn: Connection,
    session_id: str,
    *,
    approval_mode: str | None = None,
    source_type: str | None = None,
    source_id: str | None = None,
) -> "SessionGrant":
    """Attach without the history. Each call needs its own detach; `approval_mode` affects every client."""
    body = _opening(conn, approval_mode, source_type, source_id)
    route = path("/session/{}/resume", session_id)
    return cast("SessionGrant", conn.call("POST", route, body=body, usual_timeout=RESTORE_TIMEOUT))


def reset_worktree(
    conn: Connection,
    session_id: str,
    *,
    approval_mode: str | None = None,
    model: str | None = None,
    source_type: str | None = None,
    source_id: str | None = None,
) -> "SessionGrant":
    """Hand a worktree session's checkout to a new, empty session. Not on 0.20.1."""
    body = {**_opening(conn, approval_mode, source_type, source_id), "modelServiceId": model}
    return cast("SessionGrant", conn.call("POST", path("/session/{}/worktree-reset", session_id), body=body))


def _opening(
    conn: Connection, approval_mode: str | None, source_type: str | None, source_id: str | None
) -> Json:
    return {
        "cwd": conn.workspace,
        "approvalMode": approval_mode,
        "sourceType": source_type,
        "sourceId": source_id,
    }


def close(conn: Connection, session_id: str) -> None:
    """End the live session for every client and cancel its turn. What was saved can be resumed."""
    conn.request("DELETE", path("/session/{}", session_id))


def detach(conn: Connection, session_id: str) -> None:
    """Release one attachment of the connection's client id. Without an id nobody is released."""
    conn.request("POST", path("/session/{}/detach", session_id), idempotent=True)


def heartbeat(conn: Connection, session_id: str) -> Json:
    """Tell the daemon that the session is still in use."""
    return conn.call("POST", path("/session/{}/heartbeat", session_id), body={}, idempotent=True)


def status(conn: Connection, session_id: str) -> "SessionRow":
    """Includes the open permission requests. A saved session that is not live is `NotFound`."""
    return cast("SessionRow", conn.call("GET", path("/session/{}/status", session_id)))


def context(conn: Connection, session_id: str) -> Json:
    """The current model and mode, under `state`. Token counts are in `context_usage`."""
    return conn.call("GET", path("/session/{}/context", session_id))


def context_usage(conn: Connection, session_id: str, *, detail: bool | None = None) -> Json:
    """What fills the context window, as numbers and as `formattedText`."""
    return conn.call("GET", path("/session/{}/context-usage", session_id), query={"detail": detail})


def stats(conn: Connection, session_id: str) -> Json:
    """Counts of prompts, tokens, tool calls and changed lines."""
    return conn.call("GET", path("/session/{}/stats", session_id))


def commands(conn: Connection, session_id: str) -> Json:
    """The slash commands and skills that a prompt can start with."""
    return conn.call("GET", path("/session/{}/supported-commands", session_id))


def hooks(conn: Connection, session_id: str) -> Json:
    """The hooks added for this session alone; `workspaces.hooks` has the configured ones."""
    return conn.call("GET", path("/session/{}/hooks", session_id))


def language_servers(conn: Connection, session_id: str) -> Json:
    """The state of the session's LSP servers."""
    return conn.call("GET", path("/session/{}/lsp", session_id))


def resources(conn: Connection, session_id: str) -> Json:
    """The skills and MCP servers as this session sees them. Not on 0.20.1."""
    return conn.call("GET", path("/session/{}/resources", session_id))


def set_approval_mode(
    conn: Connection,
    session_id: str,
    *,
    mode: str,
    plan_mode: bool | None = None,
    persist: bool | None = None,
) -> Json:
    """Lasts until the session closes. `persist` also writes the workspace's settings."""
    body = {"mode": mode, "planMode": plan_mode, "persist": persist}
    return conn.call("POST", path("/session/{}/approval-mode", session_id), body=body, idempotent=True)


def set_model(conn: Connection, session_id: str, *, model: str, save_default: bool) -> Json:
    """0.20.1 makes `model` the user's default whatever `save_default` says."""
    body = {"modelId": model, "_meta": None if save_default else {"qwen.session.modelPersistDefault": False}}
    return conn.call("POST", path("/session/{}/model", session_id), body=body, idempotent=True)


def set_option(
    conn: Connection, session_id: str, option: str, *, value: str, persist: bool | None = None
) -> Json:
    """The only option is `reasoning_effort`; `context` lists its values. Not on 0.20.1."""
    body = {"configId": option, "value": value, "persist": persist}
    return conn.call("POST", path("/session/{}/config-option", session_id), body=body, idempotent=True)


def set_language(
    conn: Connection, session_id: str, *, language: str, sync_output_language: bool = False
) -> Json:
    """The language of the agent's own notices, and with `sync_output_language` of the model's answers."""
    body = {"language": language, "syncOutputLanguage": sync_output_language}
    return conn.call("POST", path("/session/{}/language", session_id), body=body, idempotent=True)


def update_metadata(
    conn: Connection, session_id: str, *, display_name: str | None = None, pr: Json | None = None
) -> Json:
    """For a live session of any workspace. A title makes the daemon save a session that has no prompt."""
    return _patch_metadata(conn, path("/session/{}/metadata", session_id), display_name, pr)


def update_saved_metadata(
    conn: Connection, session_id: str, *, display_name: str | None = None, pr: Json | None = None
) -> Json:
    """For a session of the connection's workspace, live or closed. Not on 0.20.1."""
    return _patch_metadata(conn, rooted(conn, "/session/{}/metadata", session_id), display_name, pr)


def _patch_metadata(conn: Connection, route: str, display_name: str | None, pr: Json | None) -> Json:
    return conn.call("PATCH", route, body={"displayName": display_name, "pr": pr}, idempotent=True)


def organize(
    conn: Connection,
    session_id: str,
    *,
    is_pinned: bool | None = None,
    group_id: str | Clear | None = None,
    color: str | Clear | None = None,
) -> Json:
    """Pin, group or colour a session. Lists show these with `view="organized"`."""
    body = {"isPinned": is_pinned, "groupId": group_id, "color": color}
    return call_with_nulls(
        conn, "PATCH", twin(conn, "/session/{}/organization", session_id), body, idempotent=True
    )


def list_page(
    conn: Connection,
    *,
    size: int | None = None,
    cursor: str | None = None,
    **filters: "Unpack[SessionFilters]",
) -> "SessionPage":
    """Saved and live sessions, most recently active first. A `size` over `LARGEST_PAGE` is cut to it."""
    query = {"size": size, "cursor": cursor, **camel_cased(filters)}
    return cast("SessionPage", conn.call("GET", rooted(conn, "/sessions"), query=query))


def list_all(
    conn: Connection,
    *,
    size: int | None = None,
    cursor: str | None = None,
    **filters: "Unpack[SessionFilters]",
) -> Iterator["SessionRow"]:
    """The rows of every page. A page is fetched only when the iteration reaches it."""
    seen: set[str] = set()
    while True:
        page = list_page(conn, size=size or LARGEST_PAGE, cursor=cursor, **filters)
        fresh = [row for row in page["sessions"] if row["sessionId"] not in seen]
        seen.update(row["sessionId"] for row in fresh)
        yield from fresh
        if not (following := page.get("nextCursor")):
            return
        if re.fullmatch(r"[\d.]+", following):
            # This cursor is a file time, and would skip the other files of that same time.
            following = repr(math.nextafter(float(following), math.inf))
            if following == cursor:  # they fill a page: only the slower view can tell them apart
                following, filters = None, {**filters, "view": "organized"}
        cursor = following


def live_state(conn: Connection) -> Json:
    """Which of the workspace's sessions are live, busy or waiting for an answer. Not on 0.20.1."""
    return conn.call("GET", rooted(conn, "/sessions/live-state"))


def counts(conn: Connection) -> Json:
    """How many sessions the workspace has. The daemon scans its disk for this, so do not poll it."""
    return conn.call("GET", rooted(conn, "/session-info"))
