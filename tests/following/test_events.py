import json
import signal

from qwenctl.client.session_handle import SessionHandle
from tests.rig.command import answer_text, finish, read_events_until
from tests.rig.model import counted, script, shell


def test_history_and_then_the_live_turn(qwenctl_for, any_daemon, gate):
    qwenctl = qwenctl_for(any_daemon)
    qwenctl("prompt", script(shell("touch seen"), "Saved."), "--approve", "all").ok()
    session_id = (
        qwenctl("prompt", "-c", "--detach", script({"text": "Live. ", "gate": gate})).ok().out.strip()
    )
    qwenctl("prompt", "-c", "--detach", script("Queued.")).ok()
    watcher = qwenctl.start("events", session_id, "--json", "--until-idle", bufsize=0)
    events = read_events_until(watcher, "Live.")
    assert answer_text(qwenctl("transcript", session_id, "--format", "events").ok().lines) == "Saved.Live. "
    late = qwenctl.start("events", session_id, "--json", "--until-idle", "--live", bufsize=0)
    late.stdout.readline()
    gate.touch()
    events += finish(watcher).ok().lines
    assert (answer_text(events), answer_text(finish(late).ok().lines)) == ("Saved.Live. Queued.", "Queued.")
    assert {event["sessionId"] for event in events} == {session_id}
    assert any_daemon.is_left_clean()


def test_text_raw_filters_and_since(qwenctl):
    def events(*args):
        return qwenctl("events", "last", "--no-follow", *args).ok()

    qwenctl("prompt", script(shell("touch seen", text="One."), "Two \x1b[31mred."), "--approve", "all").ok()
    assert events().out.endswith(
        "assistant> One.\n● Shell: touch seen\n✓ Shell: touch seen (completed)\nassistant> Two red.\n"
    )
    tools = events("--json", "--type", "TOOL.*").lines
    assert [event["status"] for event in tools] == ["in_progress", "completed"]
    assert answer_text(events("--json", "--since", tools[0]["eventId"]).lines) == "Two \x1b[31mred."
    assert qwenctl("render", input=events("--raw").stdout).ok().out == events().out
    stale = qwenctl("events", "last", "--no-follow", "--json", "--since", "9999")
    assert (stale.code, stale.lines[0]["reason"], answer_text(stale.lines)[:4]) == (1, "epoch_reset", "One.")


def test_a_cursor_file_goes_on_across_runs_and_restores(qwenctl_for, any_daemon, tmp_path):
    def unseen():
        return answer_text(
            qwenctl("events", "last", "--json", "--no-follow", "--cursor-file", cursor).ok().lines
        )

    qwenctl, cursor = qwenctl_for(any_daemon), tmp_path / "cursor.json"
    qwenctl("prompt", script("One.")).ok()
    assert (unseen(), unseen()) == ("One.", "")
    for answer in ("Two.", "Three."):
        qwenctl("prompt", "-c", script(answer)).ok()
    assert (unseen(), unseen()) == ("Two.Three.", "")
    qwenctl("prompt", "Another session").ok()
    for content in (cursor.read_text(), '{"version": 2}', "not a cursor"):
        cursor.write_text(content)
        assert (qwenctl("events", "last", "--cursor-file", cursor).code, cursor.read_text()) == (2, content)


def test_killed_and_rerun_it_skips_nothing(qwenctl_for, start_daemon, tmp_path):
    qwenctl = qwenctl_for(start_daemon("--event-ring-size", "20"))
    qwenctl("prompt", "--detach", script({"words": 500, "pace": 0.01})).ok()
    command, words = ["events", "last", "--json", "--until-idle", "--cursor-file", tmp_path / "cursor"], []
    for word in ("w50 ", "w250 "):
        if word.strip() not in words:
            watcher = qwenctl.start(*command, bufsize=0)
            events = read_events_until(watcher, word)
            watcher.kill()
            words += answer_text(events + finish(watcher).lines).split()
    words += answer_text(qwenctl(*command).ok().lines).split()
    assert list(dict.fromkeys(words)) == counted(500).split()


def test_events_never_votes_and_leaves_with_its_reader(qwenctl, daemon):
    session_id = qwenctl("prompt", "--detach", script(shell("touch no", text="Asking"))).ok().out.strip()
    watcher = qwenctl.start("events", session_id, "--json", "--type", "permission.*", bufsize=0)
    assert json.loads(watcher.stdout.readline())["type"] == "permission.request"
    watcher.stdout.close()
    assert (watcher.wait(30), watcher.stderr.read()) == (141, b"")
    assert len(qwenctl("permission", "list", "--json").json) == 1
    assert (qwenctl("wait", session_id).code, daemon.is_left_clean()) == (6, True)


def test_the_whole_workspace_from_now_on(qwenctl_for, any_daemon):
    qwenctl = qwenctl_for(any_daemon)
    old = qwenctl("prompt", script("Before."), "--json").ok().json["sessionId"]
    watcher = qwenctl.start("events", "--json", bufsize=0)
    assert b"Following" in watcher.stderr.readline()
    qwenctl("prompt", script("Elsewhere."), cwd=any_daemon.workspaces[1]).ok()
    jobs = qwenctl("batch", input="\n".join(script(f"Job {number}.") for number in range(6))).ok().lines
    assert any_daemon.is_left_clean()
    watcher.send_signal(signal.SIGSTOP)  # so that this turn comes and goes unseen
    qwenctl("prompt", "-s", old, script("Unseen.")).ok()
    watcher.send_signal(signal.SIGCONT)
    expected = {job["sessionId"]: job["result"] for job in jobs} | {old: "Unseen."}
    events = []
    while len(answer_text(events)) < len("".join(expected.values())):
        events.append(json.loads(watcher.stdout.readline()))
    watcher.terminate()
    events += finish(watcher).lines[:-1]
    sessions = {event["sessionId"] for event in events}
    said = {name: answer_text(event for event in events if event["sessionId"] == name) for name in sessions}
    assert (said, any_daemon.is_left_clean()) == (expected, True)


def test_a_workspace_cursor_and_a_session_that_was_live_before(qwenctl, daemon, tmp_path):
    def unseen():
        return qwenctl("events", "--until-idle", "--cursor-file", tmp_path / "cursor").ok().out

    with SessionHandle.create(daemon.connect()) as held:
        qwenctl("prompt", "-s", held.id, script("Before.")).ok()
        assert unseen() == ""
        qwenctl("prompt", "-s", held.id, script("Held.")).ok()
        qwenctl("prompt", script("Closed.")).ok()
        text = unseen()
        assert (text.count("assistant> "), f"── session {held.id}\n" in text, unseen()) == (2, True, "")
    assert daemon.is_left_clean()
