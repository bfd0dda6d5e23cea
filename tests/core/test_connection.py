import time
from contextlib import closing

import pytest
import requests

from qwenctl import errors
from qwenctl.client import sessions
from qwenctl.client.address import normalize_url
from qwenctl.client.connection import Connection
from qwenctl.client.session_handle import SessionHandle
from tests.rig.model import script
from tests.rig.server import Server


def trickle(request, content, pause=0.05):
    for byte in content:
        request.wfile.write(bytes([byte]))
        time.sleep(pause)


def slow_headers(request):
    trickle(request, b"HTTP/1.0 200 OK\r\n\r\n{}")


def slow_body(request):
    request.begin()
    trickle(request, b" " * 20 + b"{}")


@pytest.mark.parametrize("respond", [slow_headers, slow_body])
def test_the_deadline_covers_a_trickle_and_can_be_lifted(respond):
    with Server(respond) as server:
        conn = Connection(server.url, timeout=0.3)
        with pytest.raises(errors.TimedOut):
            conn.call("GET", "/slow")
        assert conn.call("GET", "/slow", timeout=0) == {}


def test_a_stream_has_no_deadline_but_silence_ends_it():
    def respond(request):
        request.begin(content_type="text/event-stream")
        trickle(request, b": heartbeat\n\n")
        time.sleep(5)

    heard = bytearray()
    with Server(respond) as server, pytest.raises(errors.ConnectionLost):
        for piece in Connection(server.url, timeout=0.1).stream("GET", "/events", silence=2):
            heard += piece
    assert heard == b": heartbeat\n\n"


def test_an_injected_session_carries_our_headers_and_no_others(tmp_path, monkeypatch):
    heard, used = [], []
    (tmp_path / "netrc").write_text("default login me password secret\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    http = requests.Session()
    http.hooks["response"].append(lambda response, **_: used.append(response.status_code))
    with Server(lambda request: (heard.append(request), request.reply({}))) as server:
        conn = Connection(server.url, token="\ufeffsecret\r\n", client_id="client_1", http=http)
        assert (heard, "secret" in repr(conn)) == ([], False)
        conn.call("POST", "/x", query={"deep": True, "absent": None}, body={"a": "é", "absent": None})
    (request,) = heard
    assert (request.path, request.body, used) == ("/x?deep=true", '{"a":"é"}'.encode(), [200])
    assert (request.headers["Authorization"], request.headers["X-Qwen-Client-Id"]) == (
        "Bearer secret",
        "client_1",
    )


def test_a_write_whose_reply_is_lost_is_not_sent_again():
    heard = []
    with Server(lambda request: heard.append(request.command)) as server:
        for method in ("POST", "GET"):
            with pytest.raises(errors.ConnectionLost):
                Connection(server.url).call(method, "/x")
    assert heard == ["POST", *["GET"] * 5]


@pytest.mark.parametrize(
    ("written", "url"),
    [
        ("localhost:4170/", "http://localhost:4170"),
        ("HTTPS://Host:443/a/", "https://host/a"),
        ("http://[::1]:1", "http://[::1]:1"),
    ],
)
def test_a_url_has_one_spelling(written, url):
    assert normalize_url(written) == url


def test_errors_keep_what_the_daemon_said(daemon):
    with pytest.raises(errors.NotFound) as missing:
        sessions.status(daemon.connect(), "nonesuch")
    assert (missing.value.status, missing.value.code) == (404, "session_not_found")
    assert missing.value.body["error"] == missing.value.message
    with pytest.raises(errors.Unsupported, match="this daemon has no such route"):
        daemon.connect().call("GET", "/nonesuch")
    with pytest.raises(errors.Unsupported, match="this daemon cannot fly"):
        daemon.connect().require("wings", "fly")
    with pytest.raises(errors.AuthError):
        Connection(daemon.url, token="wrong").capabilities()


def read_turn(session):
    frames = []
    with closing(session.events()) as events:
        while not frames or frames[-1]["type"] != "turn_complete":
            frames.append(next(events))
    return [frame["id"] for frame in frames if "id" in frame]


def test_a_handle_tracks_its_cursor_and_starts_from_a_saved_one(daemon):
    with SessionHandle.create(daemon.connect()) as session:
        session.rename("Handled")
        assert session.heartbeat()["clientId"] == session.conn.client_id
        session.prompt([{"type": "text", "text": script({"words": 5})}])
        ids = read_turn(session)
        assert session.last_event_id == ids[-1]
        with SessionHandle.resume(
            daemon.connect(), session.id, last_event_id=ids[2], epoch=session.epoch
        ) as later:
            assert read_turn(later) == ids[3:]
        for cursor in (-1, 1.5, "3", True):
            with pytest.raises(errors.InputError):
                SessionHandle.resume(daemon.connect(), session.id, last_event_id=cursor)
        assert session.vote("nonesuch", "proceed_once") is False
    assert daemon.is_left_clean()
    SessionHandle.load(daemon.connect(), session.id).close()
    assert daemon.is_left_clean()
