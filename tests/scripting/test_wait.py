import signal

import pytest

from qwenctl.client import prompts
from qwenctl.client.session_handle import SessionHandle
from tests.rig.command import finish
from tests.rig.model import counted, question, script, shell, subagent


def detach(qwenctl, *steps, options=()):
    return qwenctl("prompt", "--detach", script(*steps), *options).ok().out.removesuffix("\n")


def test_wait_joins_a_running_turn_and_applies_its_policy(qwenctl_for, any_daemon, gate):
    qwenctl = qwenctl_for(any_daemon)
    qwenctl("prompt", script("Earlier.")).ok()
    session_id = detach(qwenctl, shell("touch waited", text="Start", gate=gate), "Done.", options=["-c"])
    stopped = qwenctl.start("wait", session_id, "--stream", bufsize=0)
    assert stopped.stdout.read(5) == b"Start"
    stopped.send_signal(signal.SIGINT)
    assert (finish(stopped).code, qwenctl("wait", session_id, "--timeout", "1").code) == (130, 124)
    waiting = qwenctl.start(
        "wait", session_id, "--stream", "--allow", "shell:touch *", bufsize=0, cwd=qwenctl.home
    )
    assert waiting.stdout.read(5) == b"Start"
    gate.touch()
    assert finish(waiting).ok().out == "\nDone.\n"
    assert any_daemon.is_left_clean()


@pytest.mark.parametrize(
    ("steps", "options"),
    [
        ([shell("touch later", text="First."), {"text": counted(8000) + "\n"}], ["--mode", "yolo"]),
        ([shell("touch later"), "Never."], []),
        ([subagent(shell("touch later")), "Never."], ["--allow", "agent"]),
        ([shell("touch later"), "Carried on."], ["--mode", "plan"]),
        ([{"error": 400}], []),
        ([question("Which?", "A", "B"), "Never."], []),
    ],
    ids=["long", "refused", "subagent refused", "denied by mode", "model error", "question"],
)
def test_long_after_the_turn_wait_ends_as_prompt_did(qwenctl, daemon, steps, options):
    ran = qwenctl("prompt", script(*steps), "--json", *options)
    assert daemon.is_left_clean()
    waited = qwenctl("wait", ran.json["sessionId"], "--json")
    assert waited.code == ran.code
    for key in ("promptId", "status", "result", "stopReason"):
        assert waited.json[key] == ran.json[key]
    assert waited.json.get("error", {}).get("hint") == ran.json.get("error", {}).get("hint")
    assert daemon.is_left_clean()


def test_wait_means_the_latest_prompt_even_a_withdrawn_one(qwenctl, daemon, gate):
    first = qwenctl("prompt", "--detach", "--json", script({"text": "First.", "gate": gate})).ok().json
    second = qwenctl("prompt", "--detach", "--json", "-c", "Second").ok().json
    prompts.withdraw(daemon.connect(), first["sessionId"], second["promptId"])
    gate.touch()
    assert qwenctl("wait", "last", "--prompt", first["promptId"]).ok().out == "First.\n"
    assert daemon.is_left_clean()
    ran = qwenctl("wait", "last", "--json")
    assert (ran.code, ran.json["status"], ran.json["promptId"]) == (1, "cancelled", second["promptId"])
    assert qwenctl("wait", "last", "--prompt", "nonesuch").code == 5


def test_a_policy_is_refused_on_a_turn_that_does_not_ask(qwenctl, daemon, gate):
    session_id = detach(qwenctl, {"text": "Done.", "gate": gate}, options=["--mode", "auto-edit"])
    for policy in (["--approve", "none"], ["--allow", "edit:src/*"]):
        ran = qwenctl("wait", session_id, *policy)
        assert (ran.code, "--detach --approve wait" in ran.err) == (2, True)
    assert qwenctl("wait", session_id, "--approve", "edits", "--timeout", "1").code == 124
    gate.touch()
    assert qwenctl("wait", session_id, "--approve", "all").ok().out == "Done.\n"


def test_a_repair_under_wait_is_of_the_latest_answer_and_changes_nothing(qwenctl, daemon):
    first = qwenctl("prompt", script("It fails."), "--json").ok().json
    session_id = first["sessionId"]
    qwenctl("prompt", "-s", session_id, script("It passes.", shell("touch repaired"), '{"a": 1}')).ok()
    ran = qwenctl("wait", session_id, "--prompt", first["promptId"], "--check", "a=1")
    assert (ran.code, ran.out, "a later prompt" in ran.err) == (1, "", True)
    ran = qwenctl("wait", session_id, "--check", "a=1", "--approve", "all")
    assert (ran.code, (daemon.workspace / "repaired").exists(), daemon.is_left_clean()) == (6, False, True)


def test_wait_passes_over_steering_and_rewound_turns(qwenctl, daemon, gate):
    with SessionHandle.create(daemon.connect(), approval_mode="yolo") as held:
        running = qwenctl.start("prompt", "-s", held.id, script(shell("touch steered", gate=gate), "Kept."))
        prompts.steer(held.conn, daemon.running_session(), message="Be brief")
        gate.touch()
        assert finish(running).ok().out == qwenctl("wait", held.id).ok().out == "Kept.\n"
        qwenctl("prompt", "-s", held.id, script("Dropped.")).ok()
        qwenctl("session", "rewind", held.id, "--yes").ok()
        assert qwenctl("wait", held.id).ok().out == "Kept.\n"
    assert qwenctl("wait", held.id).ok().out == "Kept.\n"


def test_an_outcome_that_was_not_saved_is_not_success(qwenctl_for, old_daemon):
    qwenctl = qwenctl_for(old_daemon)
    qwenctl("prompt", script("Earlier.")).ok()
    qwenctl("prompt", "-c", script("Latest.")).ok()
    ran = qwenctl("wait", "last", "--json")
    assert (ran.code, ran.json["result"], ran.json["error"]["code"]) == (1, "Latest.", "outcome_unknown")


def test_a_session_without_a_prompt_has_nothing_to_wait_for(qwenctl, daemon):
    with SessionHandle.create(daemon.connect()) as session:
        assert qwenctl("wait", session.id).code == 5


@pytest.mark.parametrize(
    "option", [["--allow", "shell"], ["--approve", "all"], ["--check", "a=1"], ["--timeout", "9"]]
)
def test_detach_refuses_what_nobody_would_apply(qwenctl_for, option):
    ran = qwenctl_for()("prompt", "hi", "--detach", *option)
    assert (ran.code, option[0] in ran.err, "qwenctl wait" in ran.err) == (2, True, True)
