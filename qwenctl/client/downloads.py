"""Replies that are a file rather than JSON."""

import re
from typing import NamedTuple

from qwenctl.client.connection import Connection


class Download(NamedTuple):
    content: bytes
    mime_type: str
    filename: str | None  # the daemon's suggestion; check it before using it as a path


def download(conn: Connection, route: str, **query: object) -> Download:
    reply = conn.request("GET", route, query=query)
    named = re.search(r'filename="([^"]+)"', reply.headers.get("Content-Disposition", ""))
    return Download(reply.content, reply.headers.get("Content-Type", ""), named[1] if named else None)
