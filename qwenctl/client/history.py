"""What sessions have said: reading, searching, copying, rewinding and erasing it."""

from collections.abc import Sequence

from qwenctl.client.connection import Connection
from qwenctl.client.downloads import Download, download
from qwenctl.client.paths import path, primary_only, rooted, twin
from qwenctl.client.replies import Json


def transcript_page(
    conn: Connection,
    session_id: str,
    *,
    cursor: str | None = None,
    limit: int | None = None,
    direction: str | None = None,
    at_record_id: str | None = None,
    before_record_id: str | None = None,
    snapshot: str | None = None,
    compacted_replay_mode: str | None = None,
) -> Json:
    """Read from disk. A page can be empty while `hasMore` is true. 0.20.1 ignores `direction`."""
    query = {
        "cursor": cursor,
        "limit": limit,
        "direction": direction,
        "atRecordId": at_record_id,
        "beforeRecordId": before_record_id,
        "snapshot": snapshot,
        "compactedReplayMode": compacted_replay_mode,
    }
    return conn.call("GET", twin(conn, "/session/{}/transcript", session_id), query=query)


def turn_index(
    conn: Connection,
    session_id: str,
    *,
    snapshot: str | None = None,
    start: int | None = None,
    limit: int | None = None,
) -> Json:
    """A label and a record id for each turn. `start` needs an earlier reply's `snapshot`. Not on 0.20.1."""
    query = {"snapshot": snapshot, "start": start, "limit": limit}
    return conn.call("GET", twin(conn, "/session/{}/turn-index", session_id), query=query)


def export(conn: Connection, session_id: str, *, format: str | None = None) -> Download:
    """As `html` (the default), `md`, `json` or `jsonl`. An archived session needs `export_archived`."""
    return download(conn, twin(conn, "/session/{}/export", session_id), format=format)


def export_archived(conn: Connection, session_id: str, *, format: str | None = None) -> Download:
    """Like `export`, leaving the session in the archive."""
    return download(conn, rooted(conn, "/session/{}/archive/export", session_id), format=format)


def search(conn: Connection, *, text: str, max_results: int | None = None) -> Json:
    """Sessions whose messages hold `text`, in any case; 200 characters at most. Not on 0.20.1."""
    return conn.call("GET", rooted(conn, "/sessions/search"), query={"q": text, "maxResults": max_results})


def recap(conn: Connection, session_id: str) -> Json:
    """The model's summary of a live session. `recap` is null when there is nothing to sum up."""
    return conn.call("POST", path("/session/{}/recap", session_id), body={}, usual_timeout=0)


def branch(
    conn: Connection, session_id: str, *, name: str | None = None, at_record_id: str | None = None
) -> Json:
    """Copy a live session. Without `at_record_id` the copy is live, and its `clientId` needs a detach."""
    route = primary_only(conn, "/session/{}/branch", session_id)
    return conn.call("POST", route, body={"name": name, "atRecordId": at_record_id}, usual_timeout=120)


def snapshots(conn: Connection, session_id: str) -> Json:
    """The turns of a live session that `rewind` can go back to."""
    return conn.call("GET", path("/session/{}/rewind/snapshots", session_id))


def rewind(conn: Connection, session_id: str, prompt_id: str, *, rewind_files: bool | None = None) -> Json:
    """Drop a turn, named as in `snapshots`, and all later ones. Files are reverted too unless told not to."""
    body = {"promptId": prompt_id, "rewindFiles": rewind_files}
    return conn.call("POST", path("/session/{}/rewind", session_id), body=body)


def archive(conn: Connection, session_ids: Sequence[str], *, resolve_conflicts: bool | None = None) -> Json:
    """Closes live sessions, even mid-turn. Failures are listed under `notFound` and `errors`."""
    return _batch(conn, "/sessions/archive", session_ids, resolve_conflicts)


def unarchive(conn: Connection, session_ids: Sequence[str], *, resolve_conflicts: bool | None = None) -> Json:
    """Failures are listed under `notFound` and `errors`."""
    return _batch(conn, "/sessions/unarchive", session_ids, resolve_conflicts)


def delete(conn: Connection, session_ids: Sequence[str]) -> Json:
    """Erase up to 100 sessions, live ones too. Failures are listed under `notFound` and `errors`."""
    return _batch(conn, "/sessions/delete", session_ids, None)


def _batch(
    conn: Connection, template: str, session_ids: Sequence[str], resolve_conflicts: bool | None
) -> Json:
    body = {"sessionIds": session_ids, "resolveConflicts": resolve_conflicts}
    return conn.call("POST", twin(conn, template), body=body)
