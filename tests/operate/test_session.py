"""`qwenctl session` and `qwenctl task` on the real daemon."""

import json
import os
import uuid

import pytest

from qwenctl.client import artifacts, sessions
from qwenctl.client.session_handle import SessionHandle
from tests.rig.daemon import eventually
from tests.rig.model import script, shell, write_file


@pytest.fixture(scope="module")
def current(start_own):
    return start_own("--enable-session-shell")


@pytest.fixture(params=["current", "old_daemon"])
def served(request):
    return request.getfixturevalue(request.param)


def say(handle, text):
    return handle.prompt([{"type": "text", "text": text}])["promptId"]


def test_a_new_session_of_a_second_workspace_from_start_to_end(current, qwenctl_for):
    qwenctl, second = qwenctl_for(current), current.workspaces[1]
    session_id = qwenctl("session", "new", cwd=second).ok().out.removesuffix("\n")
    qwenctl("session", "rename", session_id, "Plan", "B").ok()
    assert qwenctl("session", "list", cwd=second).out.split("\t")[:2] == [session_id, "saved"]
    lost = qwenctl("session", "mode", session_id, "plan", "--json")
    assert (lost.code, lost.json["error"]["code"]) == (1, "session_not_live")
    assert session_id not in current.live_sessions()

    qwenctl("session", "resume", "Plan B", cwd=second).ok()
    assert "compactedReplay" in qwenctl("session", "load", session_id, "--json").ok().json
    qwenctl("session", "mode", session_id, "plan").ok()
    assert qwenctl("session", "heartbeat", session_id, "--json").json["lastSeenAt"]
    shown = qwenctl("session", "show", session_id, "--json").json
    assert (shown["displayName"], shown["mode"], shown["clientCount"]) == ("Plan B", "plan", 1)
    assert qwenctl("session", "close", session_id, "--json").json["closed"]
    assert session_id not in current.live_sessions()
    branched = qwenctl("session", "branch", session_id)
    assert branched.code == 1 and "primary workspace" in branched.err

    assert qwenctl("session", "archive", session_id, "--json").json["archived"] == [session_id]
    assert qwenctl("session", "list", "--archived", cwd=second).out.startswith(f"{session_id}\tarchived")
    assert session_id in qwenctl("session", "export", session_id).ok().out
    assert "is archived" in qwenctl("session", "stats", session_id, cwd=second).err
    assert qwenctl("session", "unarchive", session_id, "--json").json["unarchived"] == [session_id]
    assert qwenctl("session", "delete", session_id).code == 2
    assert qwenctl("session", "delete", session_id, uuid.uuid4(), "--yes").code == 5
    assert qwenctl("session", "delete", session_id, "--yes", "--json").json["removed"] == [session_id]


def test_a_saved_conversation_is_read_copied_and_rewound(served, qwenctl_for, converse, tmp_path):
    qwenctl, kept, reverted = qwenctl_for(served), served.workspace / "kept", served.workspace / "reverted"
    turns = [
        script("first"),
        script(write_file(reverted, "x"), "second"),
        script(write_file(kept, "x"), "third"),
    ]
    session_id = converse(served, *turns, title="Three turns")
    stats = qwenctl("session", "stats", session_id).ok().out
    assert "total tokens\t550\n" in stats
    assert "window\t200000\n" in qwenctl("session", "context", session_id, "--detail").ok().out
    copy = qwenctl("session", "branch", session_id, "--name", "Copy", "--json").ok().json
    assert copy["displayName"] == "Copy"
    qwenctl("session", "export", "Copy", "-o", tmp_path / "copy.html").ok()
    assert (tmp_path / "copy.html").read_text().lower().startswith("<!doctype html")

    assert [row["turn"] for row in qwenctl("session", "rewind", session_id, "--list", "--json").json] == [
        1,
        2,
        3,
    ]
    assert qwenctl("session", "rewind", session_id).code == 2
    qwenctl("session", "rewind", session_id, "--yes").ok()
    assert kept.exists()
    qwenctl("session", "rewind", session_id, "--turn", 2, "--files", "--yes").ok()
    assert not reverted.exists()
    exported = qwenctl("session", "export", session_id).out
    assert "first" in exported and "second" not in exported
    assert not {session_id, copy["sessionId"]} & served.live_sessions()


def test_a_blocked_turn_is_marked_protected_and_cancelled(current, qwenctl_for):
    qwenctl = qwenctl_for(current)
    with SessionHandle.create(current.connect()) as handle:
        running, queued = say(handle, script(shell("touch never"))), say(handle, script("queued"))
        eventually(lambda: sessions.status(handle.conn, handle.id)["pendingInteractions"])
        assert qwenctl("session", "list", "--state", "blocked").out.startswith(f"{handle.id}\tblocked\t")
        for verb in (["delete", "--yes"], ["archive"], ["rewind", "--yes"]):
            assert qwenctl("session", *verb, handle.id, "--json").json["error"]["code"] == "session_busy"
        unwanted = say(handle, script("unwanted"))
        one = qwenctl("session", "cancel", handle.id, "--prompt", unwanted[:8], "--json").ok().json
        assert (one["promptIds"], one["stillPending"]) == ([unwanted], 2)
        assert [row["promptId"] for row in qwenctl("session", "queue", handle.id, "--json").json] == [
            running,
            queued,
        ]
        assert qwenctl("session", "cancel", handle.id, "--all", "--json").json["promptIds"] == [
            running,
            queued,
        ]
        assert qwenctl("session", "cancel", handle.id).ok().out == "Nothing was running.\n"
        assert qwenctl("session", "steer", handle.id, "too late").code == 1


def test_a_model_switch_lasts_and_spares_the_default(current, qwenctl_for):
    qwenctl, settings = qwenctl_for(current), current.settings.read_text()
    session_id = qwenctl("session", "new").out.strip()
    assert qwenctl("session", "model", session_id, "misspelt").code == 5
    qwenctl("session", "model", session_id, "scripted-too").ok()
    assert qwenctl("session", "model", session_id).out == "scripted-too(openai)\n"
    assert current.settings.read_text() == settings
    qwenctl("session", "model", session_id, "scripted-too", "--save-default").ok()
    assert json.loads(current.settings.read_text())["model"]["name"] == "scripted-too"


def test_the_oldest_daemon_says_what_it_cannot_do(old_daemon, qwenctl_for, converse):
    qwenctl, session_id = qwenctl_for(old_daemon), converse(old_daemon, title="Old")
    for args in (["search", "x"], ["shell", session_id, "true"], ["model", session_id, "scripted-too"]):
        ran = qwenctl("session", *args, "--json")
        assert (ran.code, ran.json["error"]["code"]) == (1, "unsupported")
    qwenctl("session", "rename", session_id, "Older").ok()  # which it can do only to a live session
    assert session_id not in old_daemon.live_sessions()
    qwenctl("session", "archive", "Older").ok()
    assert qwenctl("session", "delete", session_id, "--yes", "--json").json["removed"] == [session_id]


def test_search_recap_btw_shell_and_export(current, qwenctl_for, converse, model, monkeypatch):
    qwenctl = qwenctl_for(current)
    session_id = converse(current, script("a needle\x1b]0;owned\x07"))
    assert qwenctl("session", "search", "NEEDLE").out.startswith(session_id)
    assert qwenctl("session", "recap", session_id, "--json").json["error"]["code"] == "no_recap"
    monkeypatch.setattr(model, "unscripted", lambda body: "<recap>All is well</recap>")
    assert qwenctl("session", "recap", session_id).out == "All is well\n"
    assert "All is well" in qwenctl("session", "btw", session_id, input="How is it?").out
    assert qwenctl("session", "shell", session_id, "--", "echo", "a; b").ok().out == "a; b\n"
    failed = qwenctl("session", "shell", session_id, "exit 3", "--json")
    assert (failed.code, failed.json["exitCode"]) == (1, 3)
    terminal = qwenctl.on_terminal("session", "export", session_id)
    assert terminal.wait() == 0 and "needle" in terminal.text and b"\x1b]0;" not in terminal.raw


def test_steering_background_tasks_and_artifacts(current, qwenctl_for, model, tmp_path):
    qwenctl, gate = qwenctl_for(current), tmp_path / "gate"
    background = {
        "tool": "run_shell_command",
        "args": {"command": "tail -f /dev/null", "is_background": True},
    }
    with SessionHandle.create(current.connect(), approval_mode="yolo") as handle:
        say(handle, script({**background, "gate": str(gate)}, "started"))
        qwenctl("session", "steer", handle.id, "Mind the gap").ok()
        gate.touch()
        eventually(lambda: model.heard("Mind the gap"))
        [task] = qwenctl("task", "list", "--json").json
        assert "status\trunning" in qwenctl("task", "show", handle.id, task["id"][:5]).out
        assert qwenctl("task", "cancel", handle.id, "misspelt").code == 5
        assert qwenctl("task", "cancel", handle.id, task["id"], "--json").json["cancelled"]
        eventually(lambda: "\tcancelled\t" in qwenctl("task", "list", handle.id).out)
        artifacts.add(handle.conn, handle.id, title="Report", url="https://example.com/report")
        assert "Report\thttps://example.com/report" in qwenctl("session", "artifacts", handle.id).out
        qwenctl("session", "delete", handle.id, "--yes", "--force").ok()


def test_every_page_is_listed_searched_and_deleted(current, qwenctl_for, converse):
    qwenctl = qwenctl_for(current)
    qwenctl.cwd = current.workspaces[1]
    original = converse(current, script("hello"), workspace=qwenctl.cwd)
    [saved] = current.home.rglob(f"chats/{original}.jsonl")
    ids = [str(uuid.uuid4()) for _ in range(330)]

    def listed_with(ages):
        for session_id, age in zip(ids, ages, strict=False):
            copy = saved.with_stem(session_id)
            copy.write_text(saved.read_text().replace(original, session_id))
            os.utime(copy, (0, 1e9 - age))
        return [row["sessionId"] for row in qwenctl("session", "list", "--json").ok().json]

    assert listed_with(range(120)) == [original, *ids[:120]]
    assert len(qwenctl("session", "list", "--limit", 3).out.splitlines()) == 3
    cut = qwenctl("session", "search", "hello", "--json")
    assert (cut.code, cut.json["error"]["code"], len(cut.json["results"])) == (1, "truncated", 50)
    for count in (140, 330):  # the same instant across a page's end, and then for more than a page holds
        found = listed_with(-min(number // 7, 20) for number in range(count))
        assert sorted(found) == sorted([original, *ids[:count]])
    assert len(qwenctl("session", "delete", *ids[:101], "--yes", "--json").ok().json["removed"]) == 101
