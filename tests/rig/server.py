"""A loopback HTTP server in a thread, for what stands in for a model, a provider or a broken proxy."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Request(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def handle_any(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.respond(self)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = handle_any

    def begin(self, status=200, content_type="application/json", headers=None):
        self.send_response(status)
        for name, value in {"Content-Type": content_type, **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def reply(self, body, status=200, content_type="application/json", headers=None):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.begin(status, content_type, {"Content-Length": len(content), **(headers or {})})
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """Calls `respond(request)` for every request, from construction until the `with` block ends."""

    request_queue_size = 64

    def __init__(self, respond):
        super().__init__(("127.0.0.1", 0), Request)
        self.respond = respond
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # callers hang up on purpose
            super().handle_error(request, client_address)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
