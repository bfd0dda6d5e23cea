"""The one place where HTTP happens. No error of requests or urllib3 leaves this file."""

import copy
import json
import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Self

import requests
import urllib3

from qwenctl import __version__
from qwenctl.client.address import DEFAULT_URL, header_value, is_loopback, normalize_url
from qwenctl.client.replies import MAX_REPLY_BYTES, Json, Reply, is_lost_in_transit, was_turned_away
from qwenctl.errors import (
    ConnectionLost,
    InputError,
    ProtocolError,
    QwenctlError,
    TimedOut,
    Unreachable,
    Unsupported,
)

DEFAULT_TIMEOUT = 30.0
STALLED = "stream_stalled"
_CONNECT_TIMEOUT = 10.0
_LONGEST_RETRYING = 60.0
_RESENDS_WHEN_LOST = 4
_READ_SIZE = 1 << 16


def _allow(conn: "Connection", path: str) -> None:
    pass


class Connection:
    """A daemon's address and who is calling. Constructing one sends nothing.

    `workspace` is the root directory of a registered workspace; None means the primary one.
    `timeout` is each call's deadline in seconds, for headers and body together; 0 lifts it. When given, it
    also replaces the longer waits that slow routes have by default.
    `notify` hears of retries, and `log` of every request.
    `guard` is given the connection and the path before each `request`, and may raise to prevent it.
    """

    def __init__(
        self,
        url: str = DEFAULT_URL,
        *,
        token: str | None = None,
        client_id: str | None = None,
        workspace: str | None = None,
        timeout: float | None = None,
        ca_cert: str | None = None,
        host_header: str | None = None,
        http: requests.Session | None = None,
        notify: Callable[[str], None] = lambda text: None,
        log: Callable[[str], None] = lambda text: None,
        guard: Callable[["Connection", str], None] = _allow,
    ) -> None:
        self.url = normalize_url(url)
        self.client_id = header_value("client id", client_id)
        self.workspace = workspace
        self.timeout = timeout
        self.notify = notify
        self._token = header_value("token", token)
        self._host_header = header_value("Host header", host_header)
        self._ca_cert = ca_cert
        self._log = log
        self._guard = guard
        self._sleep: Callable[[float], None] = time.sleep
        self._capabilities: Json = {}  # shared with copies
        if http is None:
            http = requests.Session()
            http.trust_env = False
        self._http = http

    def __repr__(self) -> str:
        return f"Connection({self.url!r}, workspace={self.workspace!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def timeout_or(self, usual: float) -> float:
        return usual if self.timeout is None else self.timeout

    def with_client(self, client_id: str | None) -> Self:
        return self._copy(client_id=header_value("client id", client_id))

    def with_workspace(self, workspace: str | None) -> Self:
        return self._copy(workspace=workspace)

    def with_timeout(self, timeout: float | None) -> Self:
        return self._copy(timeout=timeout)

    def without_guard(self) -> Self:
        return self._copy(_guard=_allow)

    def with_sleep(self, sleep: Callable[[float], None]) -> Self:
        """`sleep` waits between attempts, and may raise to end them."""
        return self._copy(_sleep=sleep)

    def _copy(self, **changes: object) -> Self:
        other = copy.copy(self)
        vars(other).update(changes)
        return other

    def capabilities(self, *, refresh: bool = False) -> Json:
        """The daemon's features and workspaces, read once."""
        if refresh or not self._capabilities:
            found = self.call("GET", "/capabilities")
            if "features" not in found:
                raise ProtocolError(f"{self.url} is not a qwen serve daemon", hint="Check the URL.")
            if "workspaces" not in found:
                # A booting daemon lists only part of them. This route answers when the boot is over.
                self.request("GET", "/workspace/providers")
                found = self.call("GET", "/capabilities")
            self._capabilities.update(found)
        return self._capabilities

    def supports(self, feature: str) -> bool:
        return feature in self.capabilities()["features"]

    def require_recent(self, purpose: str, hint: str = "Upgrade it.") -> None:
        """For an ability that no feature announces: one that no daemon without it has stands in."""
        if not self.supports("workspace_runtime_stop"):
            raise Unsupported(f"this daemon cannot {purpose}", hint=hint)

    def require(self, feature: str, purpose: str) -> None:
        """Raise unless the daemon has `feature`. `purpose` completes "this daemon cannot ..."."""
        if not self.supports(feature):
            raise Unsupported(f"this daemon cannot {purpose}", hint=f"Upgrade it: it lacks {feature}.")

    def call(self, method: str, path: str, **options: Any) -> Json:
        """The JSON object that a route answers. Takes the options of `request`."""
        return self.request(method, path, **options).json()

    def request(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, object] | None = None,
        body: Mapping[str, object] | None = None,
        content: bytes | Iterable[bytes] | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = None,
        usual_timeout: float = DEFAULT_TIMEOUT,
        idempotent: bool = False,
        check: bool = True,
    ) -> Reply:
        """Send a request and read the whole reply.

        Keys of `query` and `body` that hold None are left out; `content` is a raw body instead.
        The deadline is `timeout`, else the connection's, else the route's `usual_timeout`.
        A request that the daemon turns away for now is sent again until the deadline. One whose reply is
        lost is sent again only if it is a GET or `idempotent`. Without `check` any status is returned as is.
        """
        self._guard(self, path)
        seconds = self.timeout_or(usual_timeout) if timeout is None else timeout
        started = time.monotonic()
        deadline = started + (seconds or math.inf)
        prepared = self._prepare(method, path, query, body, content, headers)
        resends = _RESENDS_WHEN_LOST if idempotent or method == "GET" else 0
        pause = 0.1
        while True:
            try:
                reply = self._exchange(prepared, deadline, seconds)[0]
                if reply.status < 300 or not check:
                    return reply
                raise self._error(reply)
            except QwenctlError as error:
                if is_lost_in_transit(error) and resends:
                    resends -= 1
                elif not was_turned_away(error):
                    raise
                wait = max(error.retry_after or 0, pause)
                if time.monotonic() + wait >= min(deadline, started + _LONGEST_RETRYING):
                    raise
                self.notify(f"{error.message.rstrip('.')}; trying again in {wait:g} s")
                self._sleep(wait)
                pause = min(pause * 2, 5.0)

    def stream(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, object] | None = None,
        body: Mapping[str, object] | None = None,
        headers: Mapping[str, str] | None = None,
        open_timeout: float = DEFAULT_TIMEOUT,
        silence: float | None = None,
    ) -> "ByteStream":
        """Open an event stream. It has no deadline, but counts as lost after `silence` seconds of nothing."""
        headers = {"Accept": "text/event-stream", **(headers or {})}
        prepared = self._prepare(method, path, query, body, None, headers)
        deadline = time.monotonic() + (open_timeout or math.inf)
        reply, stream = self._exchange(prepared, deadline, open_timeout, keep_stream=True, silence=silence)
        if reply.status >= 300:
            raise self._error(reply)
        if not stream.is_events:
            raise reply.unexpected("an event stream")
        return stream

    def _prepare(
        self,
        method: str,
        path: str,
        query: Mapping[str, object] | None,
        body: Mapping[str, object] | None,
        content: bytes | Iterable[bytes] | None,
        headers: Mapping[str, str] | None,
    ) -> requests.PreparedRequest:
        if not path.startswith("/"):
            raise InputError(f"a route starts with a slash: {path!r}")
        sent = {
            "User-Agent": f"qwenctl/{__version__}",
            "Authorization": self._token and f"Bearer {self._token}",
            "X-Qwen-Client-Id": self.client_id,
            "Host": self._host_header,
        }
        if body is not None:
            content = encode_body(body)
            sent["Content-Type"] = "application/json"
        params = {
            key: str(value).lower() if isinstance(value, bool) else str(value)
            for key, value in (query or {}).items()
            if value is not None
        }
        # With any `auth`, even one that does nothing, an injected session never reads .netrc.
        request = requests.Request(
            method,
            self.url + path,
            {name: value for name, value in {**sent, **(headers or {})}.items() if value},
            data=content,
            params=params,
            auth=_as_it_is,
        )
        try:
            return self._http.prepare_request(request)
        except ValueError as error:
            raise InputError(f"cannot send {method} {path}: {self._redact(str(error))}") from None

    def _exchange(
        self,
        prepared: requests.PreparedRequest,
        deadline: float,
        seconds: float,
        *,
        keep_stream: bool = False,
        silence: float | None = None,
    ) -> tuple[Reply, "ByteStream"]:
        """Send in a thread: socket timeouts restart with each byte, so only a timed join stops a trickle."""
        name = f"{prepared.method} {prepared.path_url.split('?')[0]}"
        opened: list[ByteStream] = []
        outcome: list[Reply | Exception] = []
        abandoned = threading.Event()

        def send() -> None:
            try:
                response = self._send(prepared, silence if keep_stream else (seconds and seconds + 1) or None)
                stream = ByteStream(response, self.url)
                opened.append(stream)
                if abandoned.is_set():
                    stream.close()
                    return
                content = b"" if keep_stream and stream.is_events else stream.read_all(name)
                outcome.append(Reply(name, response.status_code, response.headers, content))
            except Exception as error:
                outcome.append(error)

        started = time.monotonic()
        worker = threading.Thread(target=send, daemon=True)
        try:
            worker.start()
            worker.join(None if deadline == math.inf else min(deadline - started, threading.TIMEOUT_MAX))
            if not outcome:
                hint = "The daemon may still do it. --timeout sets a longer wait."
                raise TimedOut(f"no complete reply to {name} within {seconds:g} s", hint=hint)
        except BaseException:
            abandoned.set()
            for stream in opened:
                stream.abort()
            raise
        reply = outcome[0]
        verdict = type(reply).__name__ if isinstance(reply, Exception) else reply.status
        self._log(f"{name} {verdict} {(time.monotonic() - started) * 1000:.0f} ms")
        if isinstance(reply, Exception):
            raise reply
        return reply, opened[0]

    def _send(self, prepared: requests.PreparedRequest, read_timeout: float | None) -> requests.Response:
        # Loopback stays off proxies, which would otherwise receive the token.
        proxies = {} if is_loopback(self.url) else requests.utils.get_environ_proxies(self.url)
        with _translated(self.url):
            return self._http.send(
                prepared,
                stream=True,
                allow_redirects=False,
                timeout=(_CONNECT_TIMEOUT, read_timeout),
                proxies={**proxies, **self._http.proxies},
                verify=self._ca_cert or os.environ.get("REQUESTS_CA_BUNDLE") or self._http.verify,
            )

    def _error(self, reply: Reply) -> QwenctlError:
        error = reply.error()
        error.message = self._redact(error.message)
        error.args = (error.message,)
        error.hint = error.hint and self._redact(str(error.hint))
        error.retry_after = reply.retry_after()
        if error.code == "token_required":
            error.message = f"this daemon allows {reply.request} only when it is started with a token"
            error.hint = "Restart it with QWEN_SERVER_TOKEN set, or upgrade it."
        elif reply.status == 401 and not self._token:
            error.message = f"the daemon at {self.url} needs a token"
        return error

    def _redact(self, text: str) -> str:
        """Some proxies repeat the request's headers in their errors."""
        return text.replace(self._token, "[token]") if self._token else text


class ByteStream:
    """A reply's body, in pieces as they arrive."""

    def __init__(self, response: requests.Response, url: str) -> None:
        self.headers: Mapping[str, str] = response.headers
        self.is_events = response.status_code == 200 and "event-stream" in self.headers.get(
            "Content-Type", ""
        )
        self._response = response
        self._url = url
        self._reading = threading.Lock()
        self._is_aborted = False

    def __iter__(self) -> Iterator[bytes]:
        with _translated(self._url):
            while piece := self._read():
                yield piece

    def _read(self) -> bytes:
        with self._reading:
            # Unlike iter_content, read1 does not hold back a body that is not chunked.
            return b"" if self._is_aborted else self._response.raw.read1(_READ_SIZE, decode_content=True)

    def read_all(self, name: str) -> bytes:
        content = bytearray()
        try:
            if self._response.is_redirect:
                return b""
            for piece in self:
                content += piece
                if len(content) > MAX_REPLY_BYTES:
                    raise ProtocolError(f"the reply to {name} is over {MAX_REPLY_BYTES >> 20} MiB")
            self._response.raw.release_conn()
        finally:
            self.close()
        return bytes(content)

    def abort(self) -> None:
        """Hang up from another thread, ending any read that is under way."""
        self._is_aborted = True
        with suppress(OSError, ValueError, RuntimeError):  # the body has ended already
            self._response.raw.shutdown()
        if self._reading.acquire(timeout=1):
            self.close()
            self._reading.release()

    def close(self) -> None:
        self._response.close()


def encode_body(body: Mapping[str, object]) -> bytes:
    given = {key: value for key, value in body.items() if value is not None}
    # backslashreplace writes a lone surrogate as the escape that JSON has for it.
    return json.dumps(given, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def _as_it_is(request: requests.PreparedRequest) -> requests.PreparedRequest:
    return request


@contextmanager
def _translated(url: str) -> Iterator[None]:
    try:
        yield
    except (OSError, urllib3.exceptions.HTTPError) as error:
        cause: BaseException = error
        while (deeper := cause.__cause__ or cause.__context__) is not None:
            cause = deeper
        reason = getattr(cause, "verify_message", None) or getattr(cause, "strerror", None) or str(cause)
        if isinstance(error, requests.exceptions.SSLError):
            hint = "For a private CA, give its certificate with --ca-cert. Is the scheme (https) right?"
            raise Unreachable(f"TLS to {url} failed: {reason}", hint=hint, code="tls_error") from error
        if error.args and isinstance(error.args[0], urllib3.exceptions.MaxRetryError):
            route = " through the proxy" if isinstance(error, requests.exceptions.ProxyError) else ""
            hint = "Check that it runs there. With no URL configured, `qwenctl daemon start` starts one."
            raise Unreachable(f"no daemon answers at {url}{route}: {reason}", hint=hint) from error
        code = STALLED if isinstance(error, urllib3.exceptions.ReadTimeoutError) else None
        raise ConnectionLost(f"the connection to {url} broke: {reason}", code=code) from error
