"""Spoken conversation through a helper app on the daemon's desktop. A default daemon lacks these routes."""

from qwenctl.client.connection import Connection
from qwenctl.client.replies import Json


def status(conn: Connection) -> Json:
    """Whether a call is possible or under way."""
    return conn.call("GET", "/live/status")


def setup(conn: Connection) -> Json:
    """The settings, and how far the helper's installation has come."""
    return conn.call("GET", "/live/setup")


def configure(
    conn: Connection,
    *,
    enabled: bool | None = None,
    shortcut: str | None = None,
    api_key: Json | None = None,
    model: str | None = None,
    voice: str | None = None,
) -> Json:
    """`api_key` has an `operation`: `replace`, with a `value`, or `clear`."""
    body = {"enabled": enabled, "shortcut": shortcut, "apiKey": api_key, "model": model, "voice": voice}
    return conn.call("POST", "/live/setup", body=body)


def install_helper(conn: Connection) -> Json:
    """Try the helper's download again."""
    return conn.call("POST", "/live/setup/install", body={})


def launch_helper(conn: Connection) -> Json:
    """Open the installed helper."""
    return conn.call("POST", "/live/setup/launch", body={})


def start(conn: Connection, *, new: bool = False) -> Json:
    """Start a call, which goes on with the last conversation unless `new`."""
    return conn.call("POST", "/live/new" if new else "/live/start", body={})


def stop(conn: Connection) -> Json:
    """End the call."""
    return conn.call("POST", "/live/stop", body={})


def mute(conn: Connection, *, input_muted: bool | None = None, output_muted: bool | None = None) -> Json:
    """Mute or unmute the microphone and the speaker."""
    body = {"inputMuted": input_muted, "outputMuted": output_muted}
    return conn.call("POST", "/live/mute", body=body, idempotent=True)


def set_shortcut(conn: Connection, *, shortcut: str) -> Json:
    """The keys that start a call from anywhere on the desktop."""
    return conn.call("POST", "/live/shortcut", body={"shortcut": shortcut}, idempotent=True)
