"""A loopback proxy in front of a daemon, for the faults of a network."""

import http.client
import re
import socket
import threading
from contextlib import closing, suppress

from tests.rig.server import Server

_HOP_HEADERS = ("connection", "keep-alive", "transfer-encoding", "content-type", "date")


class Proxy(Server):
    """Set these at any time:

    is_down    hang up on everything, open streams included
    cut_after  a function giving the number of bytes after which to cut each new stream
    stalled    an event; streams that are open when it is set fall silent but stay open
    `seen` lists each request as "METHOD path".
    """

    def __init__(self, daemon, *, rewrites_host=True):
        super().__init__(self._respond)
        self.token, self.workspace = daemon.token, daemon.workspace
        self.is_down, self.cut_after, self.stalled = False, lambda: None, threading.Event()
        self.seen, self.streamed = [], 0
        self._port, self._rewrites_host = daemon.port, rewrites_host
        self._rules, self._upstreams = [], set()

    def on(self, pattern, action, times=1):
        """Let `action(request)` handle the next requests that match "METHOD path"."""
        self._rules.append([pattern, action, times])

    def answer(self, pattern, status, body, *, times=1, **reply):
        self.on(pattern, lambda request: request.reply(body, status, **reply), times)

    def lose_reply(self, request):
        with closing(self._send(request)) as upstream:
            return upstream.getresponse().read()

    def count(self, pattern):
        return sum(bool(re.search(pattern, line)) for line in self.seen)

    @property
    def session_id(self):
        """Of the latest prompt."""
        return [line.split("/")[2] for line in self.seen if line.endswith("/prompt")][-1]

    def go_down(self):
        self.is_down = True
        self.cut_streams()

    def cut_streams(self):
        for upstream in self._upstreams.copy():
            with suppress(OSError):
                upstream.shutdown(socket.SHUT_RDWR)

    def _respond(self, request):
        line = f"{request.command} {request.path.split('?')[0]}"
        self.seen.append(line)
        if self.is_down:
            return
        for rule in self._rules:
            if rule[2] and re.search(rule[0], line):
                rule[2] -= 1
                rule[1](request)
                return
        with suppress(OSError, http.client.HTTPException):
            self.forward(request)

    def _send(self, request):
        upstream = http.client.HTTPConnection("127.0.0.1", self._port, timeout=120)
        headers = dict(request.headers)
        if self._rewrites_host:
            headers["Host"] = f"127.0.0.1:{self._port}"
        upstream.request(request.command, request.path, request.body, headers)
        return upstream

    def forward(self, request):
        with closing(self._send(request)) as upstream:
            connection = upstream.sock
            with upstream.getresponse() as reply:
                kind = reply.headers.get("Content-Type", "application/json")
                headers = {
                    name: value for name, value in reply.getheaders() if name.lower() not in _HOP_HEADERS
                }
                request.begin(reply.status, kind, headers)
                if "event-stream" in kind:
                    self._relay_stream(request, reply, connection)
                else:
                    request.wfile.write(reply.read())

    def _relay_stream(self, request, reply, connection):
        def hang_up_with_the_client():
            with suppress(OSError):
                request.connection.recv(1)
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

        threading.Thread(target=hang_up_with_the_client, daemon=True).start()
        left, can_stall = self.cut_after(), not self.stalled.is_set()
        self._upstreams.add(connection)
        try:
            while left != 0 and not self.is_down and (piece := reply.read1(min(left or 65536, 65536))):
                if not (can_stall and self.stalled.is_set()):
                    request.wfile.write(piece)
                    self.streamed += len(piece)
                left = left and left - len(piece)
        finally:
            self._upstreams.discard(connection)
            with suppress(OSError):
                request.connection.shutdown(socket.SHUT_RDWR)
