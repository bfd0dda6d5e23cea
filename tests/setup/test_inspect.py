"""`daemon status`, `api` and `doctor` on a daemon that someone else runs."""

from qwenctl.client.session_handle import SessionHandle
from tests.rig.server import Server


def test_status_capabilities_usage_wait_and_doctor(qwenctl_for, any_daemon):
    qwenctl = qwenctl_for(any_daemon)
    assert qwenctl("daemon", "wait", "--json").ok().json == {"url": any_daemon.url, "ready": True}
    assert f"process\t{any_daemon.process.pid}\n" in qwenctl("daemon", "status").ok().out
    assert "session_create" in qwenctl("daemon", "capabilities").ok().out.splitlines()
    assert "range\tweek\ntokens\t" in qwenctl("daemon", "usage", "--range", "week").ok().out
    before = any_daemon.live_sessions()
    report = qwenctl("doctor", "--json").ok().json
    names = [check["name"] for check in report["checks"]]
    assert report["ok"] and names == ["url", "token", "version", "workspace", "model", "keyring"]
    assert any_daemon.live_sessions() <= before


def test_failures_have_their_exit_code_and_fix(qwenctl, tmp_path):
    assert qwenctl("daemon", "usage", "--range", "year").code == 2
    assert qwenctl("daemon", "wait", "--token", "wrong").code == 4
    late = qwenctl("daemon", "wait", "--url", qwenctl.dead_url, "--timeout", "0.3")
    assert late.code == 124 and qwenctl.dead_url in late.err

    rejected = qwenctl.on_terminal("doctor", "--token", "wrong", columns=60)
    assert rejected.wait() == 4 and max(map(len, rejected.text.split("\n")[-8:])) <= 60
    said = " ".join(rejected.text.split())  # whole, if lines break only between words
    assert "the token is from --token" in said and "qwenctl auth token set" in said
    no_keyring = {"QWEN_SERVER_TOKEN": None, "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}
    down = qwenctl("doctor", "--url", qwenctl.dead_url, env=no_keyring)
    assert down.code == 3 and "model\tskipped" in down.out and "keyring\twarning" in down.out
    assert qwenctl("doctor", "-w", "nowhere").code == 5
    (tmp_path / ".git").mkdir()
    assert "workspace\twarning" in qwenctl("doctor", cwd=tmp_path).ok().out


def test_api_reaches_routes_in_the_chosen_workspace(qwenctl, daemon, tmp_path):
    second, text = daemon.workspaces[1], tmp_path / "text"
    assert qwenctl("api", "health", env={"QWEN_SERVER_TOKEN": None}).ok().json == {"status": "ok"}
    assert qwenctl("api", "-i", "/health").out.startswith("HTTP 200\n")
    text.write_text("naïve\n")
    fields = ("-f", "path=api.txt", "-F", f"content=@{text}", "-F", "mode=create")
    qwenctl("api", "/workspaces/{workspace}/file/write", *fields, cwd=second).ok()
    read = qwenctl("api", "get", "/workspaces/{workspace}/file", "-f", "path=api.txt", "-w", second, "--json")
    assert read.json["content"] == (second / "api.txt").read_text() == "naïve\n"
    (second / "api.txt").unlink()
    assert qwenctl("api", "/workspace/memory", "-w", second).code == 2

    missing = qwenctl("api", "/session/none/status", "--json")
    assert (missing.code, missing.json["status"]) == (5, 404) and "error" in missing.json["body"]
    with SessionHandle.create(daemon.connect()) as session:
        stream = qwenctl("api", f"/session/{session.id}/events", "--timeout", "1")
    assert stream.code == 124 and "retry:" in stream.out


def test_api_sends_what_it_is_given_and_only_to_the_daemon(qwenctl_for):
    def respond(request):
        heard.append(request)
        echoed = {"error": request.headers["Authorization"]}
        request.reply(echoed, 500) if request.path == "/echo" else request.reply(
            b"\xff\x00", 200, "image/png"
        )

    heard, qwenctl = [], qwenctl_for()
    with Server(respond) as server:
        qwenctl.env |= {"QWEN_DAEMON_URL": server.url, "QWEN_SERVER_TOKEN": "s3cret"}
        for path in (
            f"{qwenctl.dead_url}/health",
            qwenctl.dead_url.removeprefix("http:"),
            "/a/%2e%2e/b",
            "GET",
        ):
            assert qwenctl("api", path).code == 2
        assert qwenctl("api", "/x", "-F", "a={oops").code == 2
        assert not heard

        fields = ("-F", "n=1", "-F", "z=null", "-F", 'l=["a"]', "-F", "s=text", "-f", "r=true")
        assert qwenctl("api", "/x", *fields).stdout == b"\xff\x00"
        assert heard[-1].body == b'{"n": 1, "z": null, "l": ["a"], "s": "text", "r": "true"}'
        qwenctl(
            "api", "PUT", "/x", "--input", "-", "-F", "q=true", "-H", "content-type: a/b", input=b"\xfe"
        ).ok()
        sent = heard[-1]
        assert (sent.command, sent.path, sent.body) == ("PUT", "/x?q=true", b"\xfe")
        assert sent.headers["Content-Type"] == "a/b"
        echoed = qwenctl("api", "/echo")
    assert echoed.code == 1 and "s3cret" not in echoed.out + echoed.err
