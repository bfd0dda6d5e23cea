"""Request bodies that need more than leaving out what is None."""

import json
from collections.abc import Mapping
from enum import Enum
from typing import Any

from qwenctl.client.connection import Connection
from qwenctl.client.replies import Json


class Clear(Enum):
    """The type of `CLEAR`, the argument that empties a field. None leaves the field as it is."""

    CLEAR = "clear"


CLEAR = Clear.CLEAR


def camel_cased(fields: Mapping[str, object]) -> Json:
    """Keyword arguments under the daemon's spelling of their names."""
    return {name[0] + name.title().replace("_", "")[1:]: value for name, value in fields.items()}


def call_with_nulls(
    conn: Connection, method: str, route: str, body: Mapping[str, object], **options: Any
) -> Json:
    """Like `conn.call`, with a JSON null for each `CLEAR` in the body."""
    given = {key: None if value is CLEAR else value for key, value in body.items() if value is not None}
    headers = {"Content-Type": "application/json"}
    return conn.call(method, route, content=json.dumps(given).encode(), headers=headers, **options)
