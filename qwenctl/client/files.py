"""Files inside a workspace, by paths relative to its root."""

from collections.abc import Iterable
from typing import Literal

from qwenctl.client.connection import Connection
from qwenctl.client.paths import twin
from qwenctl.client.replies import Json

LARGEST_READ = 256 << 10


def read(
    conn: Connection,
    path: str,
    *,
    max_bytes: int | None = None,
    line: int | None = None,
    limit: int | None = None,
    cursor: str | None = None,
) -> Json:
    """Text, which may be `truncated` and loses its BOM. For an exact copy use `read_bytes`."""
    query = {"path": path, "maxBytes": max_bytes, "line": line, "limit": limit, "cursor": cursor}
    return conn.call("GET", twin(conn, "/file"), query=query)


def read_bytes(
    conn: Connection, path: str, *, offset: int | None = None, max_bytes: int | None = None
) -> Json:
    """Up to `LARGEST_READ` bytes as `contentBase64`. The last piece is `truncated` too: use `sizeBytes`."""
    return conn.call(
        "GET", twin(conn, "/file/bytes"), query={"path": path, "offset": offset, "maxBytes": max_bytes}
    )


def write(
    conn: Connection,
    path: str,
    *,
    content: str,
    mode: Literal["create", "replace"] = "create",
    expected_hash: str | None = None,
    bom: bool | None = None,
    encoding: str | None = None,
    line_ending: str | None = None,
) -> Json:
    """Up to 5 MiB of text, into a folder that exists. `replace` needs the file's present `sha256:` hash."""
    body = {
        "path": path,
        "content": content,
        "mode": mode,
        "expectedHash": expected_hash,
        "bom": bom,
        "encoding": encoding,
        "lineEnding": line_ending,
    }
    return conn.call("POST", twin(conn, "/file/write"), body=body)


def edit(conn: Connection, path: str, *, old_text: str, new_text: str, expected_hash: str) -> Json:
    """Replace `old_text`, which must occur exactly once."""
    body = {"path": path, "oldText": old_text, "newText": new_text, "expectedHash": expected_hash}
    return conn.call("POST", twin(conn, "/file/edit"), body=body)


def upload(conn: Connection, path: str, *, content: bytes | Iterable[bytes]) -> Json:
    """Any bytes. A name that is taken makes the daemon pick another: read `path`. Not on 0.20.1."""
    headers = {"Content-Type": "application/octet-stream"}
    return conn.call(
        "POST", twin(conn, "/file/upload"), query={"path": path}, content=content, headers=headers
    )


def stat(conn: Connection, path: str) -> Json:
    """The `kind`, size and time of change."""
    return conn.call("GET", twin(conn, "/stat"), query={"path": path})


def list_dir(conn: Connection, path: str = ".", *, include_ignored: bool | None = None) -> Json:
    """Unsorted `entries`. It stops at 2000 with `truncated`, and there is no next page."""
    return conn.call("GET", twin(conn, "/list"), query={"path": path, "includeIgnored": include_ignored})


def glob(
    conn: Connection, pattern: str, *, max_results: int | None = None, include_ignored: bool | None = None
) -> Json:
    """The `matches`, 5000 by default. Check `truncated`."""
    query = {"pattern": pattern, "maxResults": max_results, "includeIgnored": include_ignored}
    return conn.call("GET", twin(conn, "/glob"), query=query)
