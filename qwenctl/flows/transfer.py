"""Exact copies of a workspace's files, in both directions."""

import base64
import hashlib
import posixpath
from collections.abc import Callable, Iterator

from qwenctl.client import files
from qwenctl.client.connection import DEFAULT_TIMEOUT, Connection
from qwenctl.client.replies import Json
from qwenctl.errors import DaemonError, Failed, InputError, NotFound, Unsupported
from qwenctl.flows.bad_input import refusals_as_bad_input

# Hears how many bytes have been moved so far.
Progress = Callable[[int], None]

_LARGEST_WRITE = 5 << 20
_SMALL = 256 << 10
_SLOWEST_BYTES_A_SECOND = 100_000
_NO_REPLACING = "The daemon replaces only text files of up to 256 KiB, and deletes none. Choose another name."


def stat(conn: Connection, path: str) -> Json:
    try:
        with refusals_as_bad_input():
            return files.stat(conn, path)
    except NotFound as error:
        raise NotFound(
            f"the workspace has no {path}",
            hint="Paths start at the workspace's root. `qwenctl file list` shows it.",
            code=error.code,
        ) from error


def stat_if_there(conn: Connection, path: str) -> Json | None:
    try:
        return stat(conn, path)
    except NotFound:
        return None


def regular_file(conn: Connection, path: str) -> Json:
    found = stat(conn, path)
    if found["type"] != "file":
        raise InputError(f"{path} is not a regular file", hint="`qwenctl file list` shows a folder.")
    return found


def download(conn: Connection, file: Json, progress: Progress = lambda done: None) -> Iterator[bytes]:
    """The bytes of a `regular_file` in pieces. Raises, at the latest after the last, if it has changed."""
    path, size = file["path"], file["sizeBytes"]
    changed = Failed(f"{path} changed while it was being read", hint="Try again.", code="file_changed")

    def fetch(offset: int) -> bytes:
        reply = files.read_bytes(conn, path, offset=offset, max_bytes=files.LARGEST_READ)
        piece = base64.b64decode(reply["contentBase64"])
        if reply["sizeBytes"] != size or len(piece) != min(files.LARGEST_READ, size - offset):
            raise changed
        return piece

    try:
        if size <= files.LARGEST_READ:  # the daemon itself checks that one read is consistent
            yield fetch(0)
            return
        from qwenctl.flows.parallel import in_order

        done = 0
        for piece in in_order(fetch, range(0, size, files.LARGEST_READ)):
            yield piece
            progress(done := done + len(piece))
        if files.stat(conn, path) != file:
            raise changed
    except (NotFound, DaemonError) as error:
        if error.code in ("hash_mismatch", "path_not_found"):
            raise changed from error
        raise


def read_whole(conn: Connection, file: Json) -> bytes:
    return b"".join(download(conn, file))


def largest_upload(conn: Connection) -> int:
    return int(conn.capabilities().get("limits", {}).get("maxWorkspaceFileUploadBytes", _LARGEST_WRITE))


def put(conn: Connection, path: str, content: bytes, *, force: bool, progress: Progress) -> Json:
    """Make `path` hold `content`. Everything that can refuse does so before a byte is stored."""
    if conn.timeout is None:
        conn = conn.with_timeout(DEFAULT_TIMEOUT + len(content) // _SLOWEST_BYTES_A_SECOND)
    present = stat_if_there(conn, path)
    if present and not force:
        raise already_there(path)
    reply = _replace(conn, present, content) if present else _create(conn, path, content, progress)
    if reply["hash"] != _hash(content):
        raise Failed(f"the daemon stored other bytes in {path} than it was sent", code="hash_mismatch")
    return {key: reply[key] for key in ("path", "sizeBytes", "hash")} | {"created": not present}


def already_there(path: str) -> InputError:
    return InputError(f"{path} already exists", hint="Add --force to replace it.", code="file_already_exists")


def _hash(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def _create(conn: Connection, path: str, content: bytes, progress: Progress) -> Json:
    folder, name = posixpath.split(path)
    can_upload = conn.supports("workspace_file_upload")
    if stat_if_there(conn, folder or "."):
        # A dangling link does not show in `stat`, yet takes the name.
        if any(
            row["name"] == name
            for row in files.list_dir(conn, folder or ".", include_ignored=True)["entries"]
        ):
            raise InputError(f"{path} already exists, as a link to nothing", code="file_already_exists")
        # Unlike an upload, a write fails cleanly if someone else takes the name first.
        if len(content) <= _SMALL or not can_upload:
            return _write(conn, path, content, replacing=None)
    elif not can_upload:
        raise Unsupported(f"this daemon cannot create the folder {folder}", hint="Upgrade it.")
    reply = files.upload(conn, path, content=_Metered(content, progress))
    if posixpath.basename(reply["path"]) != name:
        raise Failed(
            f"{path} appeared during the upload, so the daemon stored it as {reply['path']}",
            code="upload_renamed",
            partial=reply,
        )
    return reply


def _replace(conn: Connection, present: Json, content: bytes) -> Json:
    path = present["path"]
    if present["type"] != "file":
        raise InputError(f"{path} is not a regular file")
    if present["sizeBytes"] == len(content) and read_whole(conn, present) == content:
        return {**present, "hash": _hash(content)}
    if present["sizeBytes"] > files.LARGEST_READ:
        raise Unsupported(f"the daemon cannot replace {path}: it is too large", hint=_NO_REPLACING)
    try:
        return _write(conn, path, content, replacing=_hash(read_whole(conn, present)))
    except DaemonError as error:
        if error.code == "binary_file":
            raise Unsupported(
                f"the daemon cannot replace {path}: it is binary", hint=_NO_REPLACING
            ) from error
        raise


def _write(conn: Connection, path: str, content: bytes, *, replacing: str | None) -> Json:
    """Through the route for text, where Latin-1 carries any bytes and the old file's style must not apply."""
    try:
        text, encoding = content.decode(), "utf-8"
    except UnicodeDecodeError:
        text, encoding = content.decode("latin-1"), "latin1"
    try:
        return files.write(
            conn,
            path,
            content=text,
            mode="replace" if replacing else "create",
            expected_hash=replacing,
            encoding=encoding,
            bom=False,
            line_ending="lf",
        )
    except DaemonError as error:
        if error.status == 413:
            raise Unsupported(
                f"the daemon cannot {'replace' if replacing else 'create'} {path} with this much data",
                hint="It takes 5 MiB of text this way, and less of anything else.",
            ) from error
        raise


class _Metered:
    """A request body that reports how much of it has been sent. It starts over if the request is repeated."""

    def __init__(self, content: bytes, progress: Progress) -> None:
        self._content = content
        self._progress = progress

    def __len__(self) -> int:
        return len(self._content)

    def __iter__(self) -> Iterator[bytes]:
        for offset in range(0, len(self), _SMALL):
            self._progress(offset)
            yield self._content[offset : offset + _SMALL]
