"""A streamed reply is never left open, and never cut short in silence."""

import threading

import pytest

from qwenctl.client import models
from qwenctl.client.connection import Connection
from qwenctl.errors import ConnectionLost
from tests.rig.server import Server


def start_text(request):
    request.begin(content_type="text/event-stream")
    request.wfile.write(b'data: {"type": "delta", "text": "Half"}\n\n')


def test_a_stream_without_its_last_event_is_an_error():
    with Server(start_text) as server:
        generated = models.generate(Connection(server.url), prompt="p")
        assert next(generated)["text"] == "Half"
        with pytest.raises(ConnectionLost):
            next(generated)


def test_leaving_early_hangs_up():
    hung_up = threading.Event()

    def respond(request):
        start_text(request)
        request.rfile.read()
        hung_up.set()

    with Server(respond) as server:
        for event in models.generate(Connection(server.url), prompt="p"):
            assert event["text"] == "Half"
            break
        assert hung_up.wait(10)
