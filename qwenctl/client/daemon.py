"""The daemon as a whole."""

from typing import TYPE_CHECKING, cast

from qwenctl.client.connection import Connection
from qwenctl.client.replies import Json

if TYPE_CHECKING:
    from qwenctl.client.types import Capabilities


def health(conn: Connection, *, deep: bool | None = None) -> Json:
    """Needs no token on loopback, so it does not test one. With `deep` it fails while the daemon boots."""
    return conn.call("GET", "/health", query={"deep": 1 if deep else None})


def capabilities(conn: Connection) -> "Capabilities":
    """Features, limits and workspaces, read afresh; the connection's own copy is renewed too."""
    return cast("Capabilities", conn.capabilities(refresh=True))


def status(conn: Connection, *, detail: str | None = None) -> Json:
    """A `status` of `warning` is no error. `detail="full"` adds each live session."""
    return conn.call("GET", "/daemon/status", query={"detail": detail})


def usage(conn: Connection, *, range: str | None = None, heatmap_days: int | None = None) -> Json:
    """Token use for `today`, `week` or `month`. Any other range is read as `today`."""
    return conn.call("GET", "/usage/dashboard", query={"range": range, "heatmapDays": heatmap_days})


def brand(conn: Connection) -> Json:
    """The name and logo that the operator has set, if any. Not on 0.20.1."""
    return conn.call("GET", "/brand")
