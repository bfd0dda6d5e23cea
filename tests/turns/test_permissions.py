"""What a policy lets through, and that a refusal is never exit 0."""

import subprocess

import pytest

from qwenctl.client import permissions, sessions
from tests.rig.command import finish
from tests.rig.daemon import eventually
from tests.rig.model import question, script, shell, subagent, write_file

EXIT_PLAN = {"tool": "exit_plan_mode", "args": {"plan": "1. Rewrite it all"}}


@pytest.mark.parametrize(
    "command",
    [
        "touch a; mkdir sneaked",
        "touch a && mkdir sneaked",
        "touch $(mkdir sneaked)",
        "touch a\nmkdir sneaked",
        "touch a > sneaked",
    ],
)
def test_a_shell_glob_lets_nothing_else_through(qwenctl, daemon, command):
    ran = qwenctl("prompt", script(shell(command), "ok"), "--allow", "shell:touch *", "--json")
    assert (ran.code, ran.json["refused"][0]["input"]["command"]) == (6, command)
    assert not (daemon.workspace / "sneaked").exists()


def test_a_subagent_follows_the_policy_and_stays_out_of_the_answer(qwenctl_for, any_daemon):
    def run(command):
        steps = script(subagent(shell(command, text="Sub says."), "Sub ends."), "Main ends.")
        return qwenctl_for(any_daemon)(
            "prompt", steps, "--allow", "agent", "--allow", "shell:touch *", "--stream"
        )

    assert run("touch by-subagent").ok().out == "Main ends.\n"
    assert run("mkdir not-by-subagent").code == 6
    assert [path.name for path in any_daemon.workspace.glob("*by-subagent")] == ["by-subagent"]


def test_edits_stay_inside_what_was_named(qwenctl_for, any_daemon, tmp_path):
    def code(path, *policy):
        return qwenctl_for(any_daemon)("prompt", script(write_file(path, "x"), "ok"), *policy).code

    root = any_daemon.workspace
    assert code(root / "src" / "new.py", "--allow", "edit:src/*") == 0
    assert code(f"{root}/src/../other.py", "--allow", "edit:src/*") == 6
    assert code(tmp_path / "outside.py", "--approve", "edits") == 6
    assert not (root / "other.py").exists()
    assert code(root / "other.py", "--approve", "edits") == 0


def test_no_policy_answers_a_question_or_leaves_plan_mode(qwenctl_for, any_daemon):
    qwenctl = qwenctl_for(any_daemon)
    asked = qwenctl("prompt", script(question("Which?", "A", "B"), "ok"), "--approve", "all", "--json")
    assert (asked.code, asked.json["refused"][0]["reason"]) == (6, "unanswered question")
    planned = qwenctl("prompt", script(EXIT_PLAN, "ok"), "--approve", "all", "--mode", "plan")
    assert (planned.code, "1. Rewrite it all" in planned.err) == (6, True)


@pytest.mark.parametrize("options", [["--approve", "none"], ["--mode", "yolo"], ["--mode", "plan"]])
def test_a_secret_in_a_command_stays_out_of_the_result_and_the_log(qwenctl, options):
    ran = qwenctl("prompt", script(shell("API_TOKEN=s3cret12345 touch masked"), "ok"), "--json", *options)
    assert (len(ran.json["tools"]), "s3cret" in ran.out + ran.err) == (1, False)


def test_a_denial_by_mode_is_a_refusal_but_a_failing_command_is_not(qwenctl_for, any_daemon):
    qwenctl, path = qwenctl_for(any_daemon), any_daemon.workspace / "planned.txt"
    denied = qwenctl("prompt", script(write_file(path, "x"), "All done!"), "--mode", "plan")
    assert (denied.code, denied.out, path.exists()) == (6, "All done!\n", False)
    qwenctl(
        "prompt", script(shell("echo 'Plan mode is active'; exit 3"), "It failed."), "--mode", "yolo"
    ).ok()


def test_the_answer_waits_for_background_agents(qwenctl_for, daemon, old_daemon):
    steps = script(
        subagent({"sleep": 1, "text": "Found it."}, background=True), "Started.", "The real answer."
    )
    assert qwenctl_for(daemon)("prompt", steps, "--allow", "agent").ok().out == "The real answer.\n"
    assert qwenctl_for(daemon)("wait", "last").ok().out == "The real answer.\n"
    assert daemon.is_left_clean()
    old = qwenctl_for(old_daemon)("prompt", steps, "--allow", "agent")
    assert (old.code, "background agent" in old.err) == (1, True)


def test_a_failure_after_a_background_agent_is_a_failure(qwenctl):
    steps = script(subagent({"sleep": 1, "text": "Found it."}, background=True), "Started.", {"error": 400})
    ran = qwenctl("prompt", steps, "--allow", "agent")
    assert (ran.code, ran.out, "400" in ran.err, qwenctl("wait", "last").code) == (1, "", True, 1)


def test_wait_waits_for_background_agents_too(qwenctl, daemon, gate):
    steps = script(subagent({"text": "Found it.", "gate": gate}, background=True), "Started.", "The answer.")
    session_id = qwenctl("prompt", steps, "--mode", "yolo", "--detach").ok().out.strip()
    eventually(lambda: not sessions.status(daemon.connect(), session_id)["hasActivePrompt"], 60)
    assert qwenctl("wait", session_id, "--approve", "none").code == 2  # the agent goes on in yolo mode
    waiting = qwenctl.start("wait", session_id, "-v", bufsize=0)
    assert any(b"Waiting for background" in line for line in waiting.stderr)
    gate.touch()
    assert (finish(waiting).ok().out, daemon.is_left_clean()) == ("The answer.\n", True)


def test_a_signal_stops_background_agents_without_waking_the_model(qwenctl, daemon):
    steps = script(subagent({"sleep": 60}, background=True), "Started.", shell("touch woken"), "Woken.")
    process = qwenctl.start("prompt", steps, "--mode", "yolo", bufsize=0)
    assert any(b"Waiting for background" in line for line in process.stderr)
    process.terminate()
    assert (finish(process).code, daemon.is_left_clean()) == (143, True)
    assert (qwenctl("wait", "last").code, (daemon.workspace / "woken").exists()) == (1, False)


def test_a_terminal_is_asked_even_when_stdin_is_a_pipe(qwenctl, daemon):
    steps = script(
        shell("touch asked-1 #\x1b]0;hidden\x07"), write_file(daemon.workspace / "asked-2", "new line"), "ok"
    )
    terminal = qwenctl.on_terminal("prompt", steps, "-", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    terminal.process.stdin.write(b"piped")
    terminal.process.stdin.close()
    terminal.expect("$ touch asked-1 #\\x1b]0;hidden\\x07\nAllow? [y/N]")
    terminal.type("y\n")
    terminal.expect("+new line\nAllow? [y/N]")
    terminal.type("\n")
    assert terminal.wait() == 6
    assert [path.name for path in daemon.workspace.glob("asked-*")] == ["asked-1"]
    assert b"\x1b]" not in terminal.raw


def test_a_question_is_answered_on_the_terminal(qwenctl):
    terminal = qwenctl.on_terminal(
        "prompt", script(question("Which?", "Redis", "Postgres"), {"echo": True}), stdout=subprocess.PIPE
    )
    terminal.expect("2. Postgres: Take Postgres\nA number")
    terminal.type("2\n")
    assert terminal.wait() == 0
    assert b"Postgres" in terminal.process.stdout.read()


def test_a_question_on_the_terminal_ends_with_another_vote_or_the_timeout(qwenctl, daemon):
    terminal = qwenctl.on_terminal("prompt", script(shell("touch voted"), "ok"), stdout=subprocess.PIPE)
    terminal.expect("Allow?")
    session_id = daemon.running_session()
    request = eventually(lambda: sessions.status(daemon.connect(), session_id)["pendingInteractions"])[0]
    permissions.vote(daemon.connect(), session_id, request["requestId"], option_id="proceed_once")
    assert (terminal.wait(), "Another client has answered" in terminal.text) == (0, True)
    assert (
        qwenctl.on_terminal(
            "prompt", script(shell("touch no")), "--timeout", "3", stdout=subprocess.PIPE
        ).wait()
        == 124
    )
    assert daemon.is_left_clean()
