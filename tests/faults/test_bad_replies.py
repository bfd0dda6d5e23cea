"""What no healthy daemon sends, and what stands between it and us."""

import json

import pytest
import trustme

from tests.rig.model import script

EVENT_STREAM = "text/event-stream"


def endless_frame(request):
    request.begin(content_type=EVENT_STREAM)
    request.wfile.write(b"data: ")
    while True:
        request.wfile.write(b"x" * 65536)


def sending(content, status=200, content_type=EVENT_STREAM, **headers):
    return lambda request: request.reply(content, status, content_type, headers)


@pytest.mark.parametrize(
    ("route", "action", "said"),
    [
        ("/events", endless_frame, "over the limit of 16 MiB"),
        ("/events", sending(b"data: " + b"[" * 200_000 + b"\n\n"), "nested too deeply"),
        ("/events", sending(b"data: {broken\n\n"), "not valid JSON"),
        ("/events", sending(b"<html>Sign in</html>", 200, "text/html"), "sent an HTML page"),
        ("/capabilities", sending(b"<html>Sign in</html>", 200, "text/html"), "sent an HTML page"),
        (
            "POST /session$",
            sending(b"<html>Not here</html>", 404, "text/html"),
            "this daemon has no such route",
        ),
        ("/prompt$", sending(b"", 307, Location="/elsewhere?code=1"), "redirected to /elsewhere\n"),
    ],
    ids=["huge", "deep", "invalid", "page for stream", "page for JSON", "page for 404", "redirect"],
)
def test_a_bad_reply_is_a_clear_error(qwenctl_for, daemon, proxy_for, route, action, said):
    proxy = proxy_for(daemon)
    proxy.on(route, action)
    ran = qwenctl_for(proxy)("prompt", script({"sleep": 30}), measured=True)
    assert (ran.code, said in ran.err, proxy.count("/elsewhere")) == (1, True, 0), ran.err
    assert ran.megabytes < 100
    assert daemon.is_left_clean()


def test_broken_characters_are_repaired_and_unknown_frames_pass(qwenctl_for, daemon, proxy_for):
    def from_a_later_daemon(request):
        request.begin(content_type=EVENT_STREAM, headers={"X-Qwen-Event-Epoch": epoch()})
        request.wfile.write(b'data: {"type":"invented","data":{"said":"\xff \\ud800"},"more":1}\r\n\r\n')

    def epoch():
        return json.loads(tickets[0])["eventEpoch"]

    proxy, tickets = proxy_for(daemon), []
    proxy.on(
        "/prompt$",
        lambda request: (tickets.append(proxy.lose_reply(request)), request.reply(tickets[0], 202)),
    )
    proxy.on("/events", from_a_later_daemon)
    *events, result = (
        qwenctl_for(proxy)("prompt", script({"chunks": ["a\ud83c", "b"]}), "--events").ok().lines
    )
    assert (events[0]["type"], "\ufffd \ufffd" in events[0]["text"]) == ("debug", True)
    assert result["result"] == "a\ufffdb"


def test_a_tunnel_that_changes_the_port(qwenctl_for, daemon, proxy_for):
    qwenctl = qwenctl_for(proxy_for(daemon, rewrites_host=False))
    ran = qwenctl("prompt", "hi")
    assert (ran.code, "--host-header" in ran.err) == (1, True)
    assert qwenctl("prompt", "hi", "--host-header", f"localhost:{daemon.port}").ok().out == "ok\n"


def test_tls_with_a_private_ca(qwenctl_for, start_daemon, tmp_path):
    authority = trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    for name, pem in {
        "ca": authority.cert_pem,
        "cert": issued.cert_chain_pems[0],
        "key": issued.private_key_pem,
    }.items():
        pem.write_to_path(tmp_path / name)
    qwenctl = qwenctl_for(start_daemon("--tls-cert", tmp_path / "cert", "--tls-key", tmp_path / "key"))
    ran = qwenctl("prompt", "hi")
    assert (ran.code, "--ca-cert" in ran.err) == (3, True)
    assert qwenctl("prompt", "hi", "--ca-cert", tmp_path / "ca").ok().out == "ok\n"
