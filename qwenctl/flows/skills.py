"""Listing skills, and packing one from this machine for a daemon that may run on another."""

import base64
import io
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from qwenctl.client import sessions, skill_config, skills
from qwenctl.client.connection import Connection
from qwenctl.client.replies import Json
from qwenctl.client.session_handle import SessionHandle
from qwenctl.errors import Failed, InputError
from qwenctl.flows.content import decode_text, read_file, too_large
from qwenctl.flows.sessions import holding

_MANIFEST = "SKILL.md"
_LARGEST_PACKAGE = 6 << 20


class Package(NamedTuple):
    name: str
    source: Json


def list_all(conn: Connection) -> list[Json]:
    reads_files = conn.supports("workspace_skills_config_runtime")
    reply = skill_config.list_all(conn) if reads_files else _as_a_new_session_sees_them(conn)
    if reply.get("errors"):
        raise Failed(f"the daemon cannot list its skills: {reply['errors'][0].get('error')}")
    return sorted(reply["skills"], key=lambda row: row["name"])


def _as_a_new_session_sees_them(conn: Connection) -> Json:
    """An old daemon's own list keeps deleted skills while the agent sleeps, and old states while it runs."""
    with holding(lambda: SessionHandle.create(conn)) as handle:
        reply = skills.list_all(conn)
        usable = sessions.commands(handle.conn, handle.id)["availableSkills"]
    for row in reply["skills"]:
        row["status"] = "ok" if row["name"] in usable else "disabled"
    return reply


def package(source: str, name: str | None) -> Package:
    """From a folder, its SKILL.md, a zip file, or the GitHub URL of a SKILL.md."""
    import zipfile

    if "://" in source:
        return Package(name or Path(urlsplit(source).path).parent.name, {"type": "github", "url": source})
    path = Path(source)
    folder = path.parent if path.name == _MANIFEST else path
    content = _zipped(folder) if folder.is_dir() else read_file(path, limit=_LARGEST_PACKAGE)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            manifests = [entry for entry in archive.namelist() if Path(entry).name == _MANIFEST]
            if not manifests:
                raise InputError(f"{source} holds no {_MANIFEST}")
            manifest = decode_text(archive.read(min(manifests, key=len)), _MANIFEST)
    except zipfile.BadZipFile:
        raise InputError(f"{source} is neither a folder nor a zip file") from None
    declared = re.search(r"""(?m)^name:[ \t]*["']?([^\s"']+)""", manifest)
    if not declared:
        raise InputError(f"the {_MANIFEST} of {source} has no `name:` in its front matter")
    return Package(name or declared[1], {"type": "zip", "contentBase64": base64.b64encode(content).decode()})


def _zipped(folder: Path) -> bytes:
    import zipfile

    if not (folder / _MANIFEST).is_file():
        raise InputError(f"{folder} holds no {_MANIFEST}")
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path in sorted(folder.rglob("*")):
            inside = path.relative_to(folder)
            if ".git" in inside.parts:
                continue
            if path.is_symlink():
                raise InputError(f"{path} is a link, which a skill cannot hold")
            if path.is_file():
                archive.writestr(inside.as_posix(), read_file(path, limit=_LARGEST_PACKAGE))
            if content.tell() > _LARGEST_PACKAGE:
                raise too_large(str(folder), _LARGEST_PACKAGE)
    return content.getvalue()
