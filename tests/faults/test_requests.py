"""Lost replies, busy daemons and other clients."""

import resource
import signal
import socket
import subprocess
import time
import uuid

import pytest

from qwenctl.client import prompts
from tests.rig.command import finish
from tests.rig.daemon import Daemon, eventually
from tests.rig.model import script, shell


def test_a_lost_reply_to_the_prompt_runs_it_once(qwenctl_for, any_daemon, proxy_for, model):
    proxy, marker = proxy_for(any_daemon), uuid.uuid4().hex
    proxy.on("POST .*/prompt$", proxy.lose_reply)
    assert qwenctl_for(proxy)("prompt", marker, script("Once.")).ok().out == "Once.\n"
    assert (proxy.count("/prompt$"), len(model.heard(marker))) == (1, 1)
    assert any_daemon.is_left_clean()


def test_a_prompt_that_cannot_be_found_is_an_unknown_outcome(qwenctl_for, daemon, proxy_for):
    proxy = proxy_for(daemon)
    proxy.on("POST .*/prompt$", lambda request: None)
    ran = qwenctl_for(proxy)("prompt", "hi", "--json")
    assert (ran.code, ran.json["error"]["code"], proxy.count("/prompt$")) == (3, "outcome_unknown", 1)
    assert daemon.is_left_clean()


def test_a_lost_reply_to_opening_a_session_leaks_nothing(qwenctl_for, daemon, proxy_for):
    proxy = proxy_for(daemon)
    proxy.on("POST /session$", proxy.lose_reply)
    assert qwenctl_for(proxy)("prompt", "hi").code == 3
    assert daemon.is_left_clean()


def test_each_client_gets_its_own_answer_and_withdraws_only_its_own(qwenctl_for, any_daemon, gate):
    def queued():
        return len(prompts.pending(any_daemon.connect(), session_id)["pendingPrompts"])

    qwenctl = qwenctl_for(any_daemon)
    first = qwenctl.start(
        "prompt", script(shell("touch one", gate=gate), "One."), "--approve", "all", "--stream"
    )
    session_id = any_daemon.running_session()
    second = qwenctl.start("prompt", script("Two."), "-s", session_id, "--approve", "none", "--stream")
    eventually(lambda: queued() == 2)
    assert qwenctl("prompt", script("Three."), "-s", session_id, "--timeout", "1").code == 124
    assert (qwenctl("prompt", "Four", "-s", session_id, "--mode", "yolo").code, queued()) == (2, 2)
    gate.touch()
    assert (finish(first).ok().out, finish(second).ok().out) == ("One.\n", "Two.\n")
    assert any_daemon.is_left_clean()


@pytest.mark.parametrize(
    ("route", "status", "code"),
    [
        ("POST /session$", 503, "session_limit_exceeded"),
        ("/prompt$", 503, "prompt_queue_full"),
        ("/events", 429, "subscriber_limit_exceeded"),
        ("/permission/", 429, "rate_limit_exceeded"),
        ("/detach", 429, "rate_limit_exceeded"),
    ],
)
def test_a_busy_daemon_is_asked_again_when_it_says(qwenctl_for, daemon, proxy_for, route, status, code):
    proxy = proxy_for(daemon)
    proxy.answer(route, status, {"error": "Not now", "code": code}, headers={"Retry-After": 1})
    ran = qwenctl_for(proxy)("prompt", script(shell("touch busy"), "Done."), "--approve", "all").ok()
    assert (ran.out, "Not now; trying again in 1 s" in ran.err, proxy.count(route)) == ("Done.\n", True, 2)
    assert daemon.is_left_clean()


def test_races_on_resume_are_retried_and_retries_end(qwenctl_for, daemon, proxy_for):
    proxy = proxy_for(daemon)
    qwenctl = qwenctl_for(proxy)
    qwenctl("prompt", "hi").ok()
    proxy.answer("/resume", 404, {"error": "Closing", "code": "session_closing"})
    proxy.answer("/resume", 404, {"error": "The session is closing"})
    proxy.answer("/resume", 409, {"error": "Restoring", "code": "restore_in_progress"})
    qwenctl("prompt", "hi", "-c").ok()
    assert proxy.count("/resume") == 4
    proxy.answer(
        "/resume", 429, {"error": "Slow down", "code": "rate_limit_exceeded"}, headers={"Retry-After": 3600}
    )
    ran = qwenctl("prompt", "hi", "-c")
    assert (ran.code, ran.err) == (1, "qwenctl: Slow down\n")


def test_the_daemons_own_limits_and_its_boot_are_waited_out(qwenctl_for, model, tmp_path):
    limits = (
        "--max-sessions",
        "1",
        "--rate-limit",
        "--rate-limit-mutation",
        "2",
        "--rate-limit-window-ms",
        "2000",
    )
    daemon = Daemon(tmp_path, f"{model.url}/v1", *limits).start(wait_for_boot=False)
    try:
        steps = script(*[shell("touch limited")] * 4, "Done.")
        both = [qwenctl_for(daemon).start("prompt", steps, "--approve", "all") for _ in range(2)]
        runs = [finish(process).ok() for process in both]
        assert [ran.out for ran in runs] == ["Done.\n"] * 2
        assert all("trying again" in ran.err for ran in runs)
        assert daemon.is_left_clean()
    finally:
        daemon.stop()


def test_a_reader_that_leaves_ends_the_turn_quietly(qwenctl, daemon, gate):
    process = qwenctl.start("prompt", script({"text": "Start", "gate": gate}), "--stream", bufsize=0)
    assert process.stdout.read(5) == b"Start"
    process.stdout.close()
    assert (process.wait(20), process.stderr.read()) == (141, b"")
    assert daemon.is_left_clean()


def test_a_second_interrupt_still_leaves_nothing_running(qwenctl, daemon, gate):
    process = qwenctl.start("prompt", script({"text": "Start", "gate": gate}), "--stream", bufsize=0)
    process.stdout.read(5)
    for _ in range(50):
        process.send_signal(signal.SIGINT)
    ran = finish(process)
    assert (ran.code, ran.err, daemon.is_left_clean()) == (130, "", True)


def test_an_interrupt_during_start_up_is_quiet(qwenctl):
    process = qwenctl.start(
        "prompt", "hi", "--json", env={"PYTHONPROFILEIMPORTTIME": "1"}, stdin=subprocess.PIPE, bufsize=0
    )
    while b"typer" not in process.stderr.readline():
        pass
    process.send_signal(signal.SIGINT)
    ran = finish(process)
    assert (ran.code, ran.json["error"]["code"]) == (130, "interrupted")
    assert all(line.startswith("import time") for line in ran.err.splitlines())


def test_a_daemon_that_never_answers(qwenctl):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert qwenctl("prompt", "hi", "--url", url, "--timeout", "1").code == 124


def test_a_full_disk_is_an_error_and_keeps_the_old_file(qwenctl, tmp_path):
    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    full_disk = {"preexec_fn": fill_up, "env": {"PYTHONDONTWRITEBYTECODE": "1"}}  # or Python cuts its caches
    qwenctl("prompt", script({"words": 100})).ok()
    (folder := tmp_path / "out").mkdir()
    (folder / "saved.md").write_text("good")
    ran = qwenctl("transcript", "last", "-o", folder / "saved.md", **full_disk)
    assert (ran.code, "cannot write" in ran.err) == (1, True)
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"saved.md": "good"}
    with (tmp_path / "answer").open("wb") as full:
        ran = qwenctl("prompt", script({"words": 100}), stdout=full, **full_disk)
    assert (ran.code, "cannot write to stdout" in ran.err) == (1, True)


@pytest.mark.parametrize("how", ["timeout", "signal"])
def test_stopping_while_a_session_opens_slowly_leaks_nothing(qwenctl_for, daemon, proxy_for, how):
    proxy = proxy_for(daemon)
    proxy.on("POST /session$", lambda request: (time.sleep(5), proxy.forward(request)))
    process = qwenctl_for(proxy).start("prompt", "hi", "--timeout", "2" if how == "timeout" else "0")
    eventually(lambda: proxy.count("POST /session$"))
    if how == "signal":
        process.terminate()
    assert finish(process).code == (124 if how == "timeout" else 143)
    assert (proxy.count("/detach"), proxy.count("/prompt"), daemon.is_left_clean()) == (1, 0, True)


def test_waiting_for_a_slot_can_be_interrupted(qwenctl_for, daemon, proxy_for):
    proxy, full = proxy_for(daemon), {"error": "Full", "code": "session_limit_exceeded"}
    proxy.answer("POST /session$", 503, full, headers={"Retry-After": 15})
    process = qwenctl_for(proxy).start("prompt", "hi", bufsize=0)
    assert process.stderr.readline() == b"Full; trying again in 15 s\n"
    process.terminate()
    assert (finish(process).code, proxy.count("POST /session$")) == (143, 1)
