"""`prompt` in a pipe: what goes in, what comes out, and the exit code."""

import base64
import json
import subprocess
import time
import uuid

import pytest

from tests.rig.command import answer_text, finish
from tests.rig.daemon import TOKEN
from tests.rig.model import script, shell, text_of
from tests.rig.server import Server

ANSWER = "  Grüße, 世界 🎉\u2028[bold]x[/]\n\n\tdone \x1b[31m"
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
ASCII_LOCALE = {"LANG": "C", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
RESULT_KEYS = {
    "sessionId",
    "promptId",
    "status",
    "result",
    "stopReason",
    "usage",
    "tools",
    "refused",
    "durationMs",
}


def unique():
    return f"marker-{uuid.uuid4().hex}"


def test_stdout_is_exactly_the_final_answer(qwenctl_for, any_daemon, model):
    marker = f"{unique()} 你好"
    steps = script(shell("touch made", text="Let me look."), {"thought": "Hm.", "chunks": list(ANSWER)})
    ran = qwenctl_for(any_daemon)("prompt", marker, steps, "--approve", "all", env=ASCII_LOCALE).ok()
    assert ran.out == ANSWER + "\n"
    assert ran.err == "● touch made\n✓ touch made\n"
    assert model.heard(marker)
    assert any_daemon.is_left_clean()


def test_json_result(qwenctl_for, any_daemon):
    steps = script(shell("touch made", text="First."), "Done.\n")
    result = qwenctl_for(any_daemon)("--json", "prompt", steps, "--allow", "shell").ok().json
    assert set(result) == RESULT_KEYS
    assert (result["status"], result["result"], result["stopReason"]) == ("completed", "Done.\n", "end_turn")
    assert result["usage"] == {"inputTokens": 200, "outputTokens": 20, "cachedTokens": 0, "totalTokens": 220}
    assert [(tool["title"], tool["kind"], tool["status"]) for tool in result["tools"]] == [
        ("touch made", "execute", "completed")
    ]


def test_stream_writes_all_text_as_it_arrives(qwenctl, gate):
    steps = script(shell("touch made", text="First."), {"chunks": ["a \ud83c", "\udf89\n"], "gate": gate})
    process = qwenctl.start("prompt", steps, "--stream", "--approve", "all", "-q", bufsize=0)
    assert [process.stdout.readline().decode() for _ in range(2)] == ["First.\n", "a 🎉\n"]
    gate.touch()
    ran = finish(process).ok()
    assert (ran.out, ran.err) == ("", "")


def test_events_end_with_the_result_on_every_outcome(qwenctl):
    *events, result = qwenctl("prompt", script({"chunks": ["a\ud83c", "\udf89"]}), "--events").ok().lines
    assert answer_text(events) == "a🎉"
    assert events[-1]["type"] == "assistant.done"
    assert {event["sessionId"] for event in events} == {result["sessionId"]}
    assert (result["type"], result["result"]) == ("result", "a🎉")
    failed = qwenctl("prompt", script({"error": 400}), "--events")
    assert (failed.code, failed.lines[-1]["type"], failed.lines[-1]["status"]) == (1, "result", "failed")


@pytest.mark.parametrize(
    ("args", "code", "status", "error"),
    [
        ([script(shell("touch refused"), "Never.")], 6, "refused", "refused"),
        ([script({"error": 400})], 1, "failed", "turn_failed"),
        ([script({"thought": "Hm."})], 1, "failed", "empty_answer"),
        ([script({"error": 401})], 1, "failed", "model_credentials_rejected"),
        (["hi", "--token", "wrong"], 4, "failed", "unauthorized"),
        (["hi", "--url", "DEAD"], 3, "failed", "unreachable"),
        (["hi", "-s", "no-such-session"], 5, "failed", "session_not_found"),
        ([script({"sleep": 30}), "--timeout", "2s"], 124, "timeout", "timeout"),
        (["hi", "--stream", "--events"], 2, "failed", "bad_input"),
    ],
)
def test_each_failure_has_its_code_and_a_result(qwenctl_for, any_daemon, args, code, status, error):
    qwenctl = qwenctl_for(any_daemon)
    ran = qwenctl("prompt", "--json", *(qwenctl.dead_url if arg == "DEAD" else arg for arg in args))
    assert (ran.code, ran.json["status"], ran.json["error"]["code"]) == (code, status, error)
    assert set(ran.json) >= RESULT_KEYS
    assert ran.json["error"]["message"] in ran.err
    assert not (any_daemon.workspace / "refused").exists()
    assert any_daemon.is_left_clean()


def test_stdin_that_starts_late_reaches_the_model(qwenctl, model):
    marker = unique()
    process = qwenctl.start("prompt", "Review this", stdin=subprocess.PIPE, bufsize=0)
    assert b"Waiting for input" in process.stderr.readline()
    process.stdin.write(b"\xef\xbb\xbfstart ")
    time.sleep(0.3)
    finish(process, marker.encode()).ok()
    assert model.heard(f"start {marker}")


def test_silent_stdin_is_given_up_on_or_left_alone(qwenctl, model):
    marker = unique()
    held = qwenctl.start("prompt", marker, stdin=subprocess.PIPE)
    ignored = qwenctl.start("prompt", "hi", "-n", stdin=subprocess.PIPE)
    assert (ignored.wait(60), held.wait(60)) == (0, 2)
    assert "Add - to wait for it" in held.stderr.read().decode()
    assert not model.heard(marker)


@pytest.mark.parametrize(
    ("args", "stdin", "said"),
    [
        (["hi", "-"], b"", "stdin is empty"),
        ([], b"\xef\xbb\xbf \r\n", "stdin is empty"),
        ([""], b"", "the prompt is empty"),
        (["hi"], b"x" * (11 << 20), "over the limit of 10 MiB"),
        (["hi"], b"\n" * (6 << 20) + b"x", "over the limit of 10 MiB"),
        (["hi"], b"ok\n\xff\xfe", "not UTF-8 text (line 2)"),
        (["hi", "-f", "missing.txt"], b"", "cannot read missing.txt"),
        (["hi", "-f", "/dev/zero"], b"", "over the limit"),
        (["hi", "-s", ""], b"", "--session is empty"),
        (["hi", "-c", "--shared"], b"", "cannot be used together"),
        (["hi", "--approve", "ask"], b"", "needs a terminal"),
        (["hi", "--allow", "Bash(ls)"], b"", "is not a rule"),
        (["hi", "--timeout", "soon"], b"", "not a duration"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_sends_nothing(qwenctl, args, stdin, said):
    heard = []
    with Server(heard.append) as server:
        ran = qwenctl("prompt", *args, "--url", server.url, input=stdin)
    assert (ran.code, ran.out, heard) == (2, "", [])
    assert said in ran.err


def test_files_and_images_are_read_on_our_side(qwenctl_for, daemon, proxy_for, model, tmp_path):
    marker, proxy, sent = unique(), proxy_for(daemon), []
    (tmp_path / "notes 1.txt").write_text(marker)
    (tmp_path / "shot").write_bytes(PNG)
    proxy.on(
        "POST .*/prompt$", lambda request: (sent.append(json.loads(request.body)), proxy.forward(request))
    )
    qwenctl_for(proxy)("prompt", "Look", "-f", "notes 1.txt", "-f", "shot", cwd=tmp_path).ok()
    assert model.heard(marker)
    assert sent[0]["prompt"][2] == {
        "type": "image",
        "mimeType": "image/png",
        "data": base64.b64encode(PNG).decode(),
    }


def test_only_typed_text_runs_as_a_slash_command(qwenctl, model):
    assert "Qwen Code v" in qwenctl("prompt", "/status").ok().out
    assert [qwenctl("prompt", text).code for text in ("/clear", "/new", "/model scripted-too")] == [2, 2, 2]
    assert qwenctl("prompt", input="/status").ok().out == "ok\n"
    marker = unique()
    qwenctl("prompt", "/status", "-", input=marker).ok()
    assert "/status" in text_of(model.heard(marker)[-1]["messages"][-1])


def test_the_token_reaches_no_proxy_log_or_error(qwenctl, tmp_path):
    heard = []
    (qwenctl.home / ".netrc").write_text("default login me password netrc-secret\n")
    with Server(lambda request: (heard.append(request.path), request.reply({}, 502))) as proxy:
        proxies = dict.fromkeys(("HTTP_PROXY", "http_proxy", "ALL_PROXY"), proxy.url)
        runs = [qwenctl("prompt", "hi", "-v", "--json", env=proxies).ok()]
    with Server(lambda request: request.reply({"error": str(request.headers)}, 400)) as echoing:
        runs.append(qwenctl("prompt", "hi", "-v", "--json", "--url", echoing.url))
    runs.append(qwenctl("prompt", "hi", "-v", "--json", "--token", f"{TOKEN}\nmore"))
    runs.append(qwenctl("prompt", "hi", "-v", "--json", "--url", f"http://me:{TOKEN}@127.0.0.1:1"))
    assert heard == []
    assert "POST /session 200" in runs[0].err
    assert "Bearer [token]" in runs[1].err
    assert [ran.code for ran in runs] == [0, 1, 2, 2]
    assert not any(TOKEN in ran.out + ran.err for ran in runs)
