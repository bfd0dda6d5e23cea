"""What an HTTP reply means: its JSON, its error, or that the request should be sent again."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from qwenctl.client.credentials import explain_missing_credentials
from qwenctl.errors import (
    AuthError,
    ConnectionLost,
    DaemonError,
    NotFound,
    ProtocolError,
    QwenctlError,
    Unsupported,
)

Json = dict[str, Any]

MAX_FRAME_BYTES = 16 << 20
MAX_REPLY_BYTES = 256 << 20

_GATEWAY_STATUSES = (502, 503, 504)
_RACES = ("session_closing", "restore_in_progress")
_STATUS_HINTS = {
    401: "Give the daemon's token with --token or QWEN_SERVER_TOKEN, or save it: qwenctl auth token set",
    413: "The daemon takes at most 10 MB in one request.",
}
_HOST_HINT = "Through a tunnel that changes the port, add --host-header localhost:<the daemon's own port>."


def parse_json(data: str | bytes, what: str) -> Any:
    try:
        return json.loads(data if isinstance(data, str) else data.decode(errors="replace"))
    except RecursionError:
        raise ProtocolError(f"{what} is nested too deeply to read") from None
    except ValueError as error:
        raise ProtocolError(f"{what} is not valid JSON: {error}") from None


class Reply(NamedTuple):
    request: str  # such as "GET /health"
    status: int
    headers: Mapping[str, str]
    content: bytes

    @property
    def is_html(self) -> bool:
        return "html" in self.headers.get("Content-Type", "")

    def json(self) -> Json:
        """The body's object; an empty one for a 204."""
        if self.status == 204:
            return {}
        if self.is_html:
            raise self.unexpected("JSON")
        value = parse_json(self.content, f"the reply to {self.request}")
        if not isinstance(value, dict):
            raise self.unexpected("a JSON object")
        return value

    def unexpected(self, wanted: str) -> ProtocolError:
        got = "an HTML page" if self.is_html else "something else"
        return ProtocolError(
            f"{self.request} should answer with {wanted} but sent {got}",
            hint="Check that the URL is the daemon's, and that no proxy or login page stands in between.",
            status=self.status,
        )

    def error(self) -> QwenctlError:
        """The exception for a status of 300 or more."""
        try:
            body = self.json()
        except ProtocolError:
            return self._foreign_error()
        message = _reason(body) or f"{self.request} failed with HTTP {self.status}"
        named = (body.get("code"), body.get("errorKind"), "message" in body and body.get("error"))
        code = next((name for name in named if isinstance(name, str)), None)
        hint = _STATUS_HINTS.get(self.status) or body.get("hint")
        if self.status == 401:
            message = f"the daemon rejected the token ({message})"
        elif self.status == 403 and "Host header" in message:
            hint = _HOST_HINT
        elif self.status == 404 and code is None and "is closing" in message:
            code = "session_closing"  # older daemons say so only in words
        kind = {401: AuthError, 404: NotFound}.get(self.status, DaemonError)
        return explain_missing_credentials(kind(message, hint=hint, code=code, status=self.status, body=body))

    def _foreign_error(self) -> QwenctlError:
        kind: type[QwenctlError] = DaemonError
        message = f"{self.request} got HTTP {self.status} {'and an HTML page ' * self.is_html}from the server"
        hint = _STATUS_HINTS.get(self.status, "A proxy may have answered in the daemon's place.")
        if self.status < 400:
            kind, hint = ProtocolError, "Redirects are not followed. Give the daemon's final URL with --url."
            message = f"{self.request} was redirected to {self.headers.get('Location', '').split('?')[0]}"
        elif self.status == 404:
            kind, hint = Unsupported, "Check the URL, or upgrade the daemon."
            message = f"this daemon has no such route: {self.request}"
        elif self.status == 401:
            kind = AuthError
        elif self.status in _GATEWAY_STATUSES:
            kind = ConnectionLost
        return kind(message, hint=hint, status=self.status, body=self.content[:4096].decode(errors="replace"))

    def retry_after(self) -> float | None:
        seconds = self.headers.get("Retry-After", "")
        return float(seconds) if seconds.isdecimal() else None


def _reason(body: Json) -> str:
    """The agent child's errors say only "Internal error" and keep the cause in `data.details`."""
    data = body.get("data")
    details = data.get("details") if isinstance(data, dict) else None
    said = (details, body.get("message"), body.get("error"))
    return next((text for text in said if isinstance(text, str)), "")


def was_turned_away(error: QwenctlError) -> bool:
    """Whether the daemon declined the request for now, without running it."""
    is_busy = error.status == 503 and error.code != DaemonError.code and isinstance(error, DaemonError)
    return is_busy or error.status == 429 or error.code in _RACES


def is_lost_in_transit(error: QwenctlError) -> bool:
    """Whether the request may or may not have run."""
    if isinstance(error, ConnectionLost):
        return True
    return error.status in _GATEWAY_STATUSES and error.code == DaemonError.code
