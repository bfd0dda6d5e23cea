"""`qwenctl mcp` and `qwenctl memory` on the real daemon, which they share for speed."""

import json
import re
from pathlib import Path

import pytest

from qwenctl.client.session_handle import SessionHandle
from tests.rig.daemon import CURRENT, OLDEST
from tests.rig.mcp_server import McpServer
from tests.rig.model import text_of, write_file


def start(start_own, folder, entry):
    servers = {name: McpServer(folder / name, crashing=name == "bad") for name in ("bad", "good", "off")}
    settings = {
        "mcpServers": {name: server.config for name, server in servers.items()},
        "mcp": {"excluded": ["off"]},
        "memory": {"enableManagedAutoMemory": True},
    }
    daemon = start_own(entry=entry, settings=settings, keeps_agent=False)
    daemon.servers = servers
    return daemon


@pytest.fixture(scope="module")
def current(start_own, tmp_path_factory):
    return start(start_own, tmp_path_factory.mktemp("mcp"), CURRENT)


@pytest.fixture(scope="module")
def oldest(start_own, tmp_path_factory):
    return start(start_own, tmp_path_factory.mktemp("mcp"), OLDEST)


@pytest.fixture
def qwenctl(current, qwenctl_for):
    """In the second workspace, so that one agent serves every test."""
    command = qwenctl_for(current)
    command.cwd = current.workspaces[1]
    return command


def statuses(qwenctl):
    return dict(line.split("\t")[:2] for line in qwenctl("mcp", "list").ok().out.splitlines())


def test_an_idle_daemon_lists_the_truth(qwenctl):
    assert statuses(qwenctl) == {"bad": "error", "good": "ok", "off": "disabled"}
    everything = qwenctl("mcp", "tools").ok()
    assert everything.out == "greet\tSay hello\tgood\n" and "Left out bad" in everything.err
    assert qwenctl("mcp", "resources", "good", "--json").json[0]["uri"] == "note://greeting"
    assert qwenctl("mcp", "tools", "bad").code == 1


def test_restart_tries_every_server_and_reports_each(current, qwenctl):
    good = current.servers["good"]
    assert qwenctl("mcp", "restart", "good").ok().out.startswith("good\trestarted\t")
    starts = len(good.starts())
    ran = qwenctl("mcp", "restart", "bad", "off", "good", "--json")
    assert ran.code == 1 and "off was not restarted: it is disabled" in ran.err
    assert [result["restarted"] for result in ran.json["results"]] == [False, False, True]
    assert len(good.starts()) == starts + 1
    good.crash.touch()
    assert qwenctl("mcp", "restart", "good").code == 1
    good.crash.unlink()
    assert "good\trestarted" in qwenctl("mcp", "restart", "--all").out


def test_a_misspelt_name_writes_nothing(current, qwenctl):
    settings = current.settings.read_text()
    for verb in ("tools", "resources", "restart", "enable", "disable", "approve", "remove"):
        ran = qwenctl("mcp", verb, "goood")
        assert ran.code == 5 and ("Did you mean good?" in ran.err or verb == "remove")
    assert current.settings.read_text() == settings


def test_a_server_of_a_second_workspace_from_start_to_end(current, qwenctl, tmp_path):
    server = McpServer(tmp_path / "extra")
    add = ["mcp", "add", "extra", "--scope", "workspace", "-e", "GREETING=s3cret", "--json", "-v"]
    added = qwenctl(*add, "--", *server.command).ok()
    assert added.json["server"]["approvalState"] == "pending" and "s3cret" not in added.out + added.err
    assert qwenctl(*add, "--", "other").json["error"]["code"] == "mcp_server_exists"
    assert qwenctl("mcp", "approve", "extra").ok().out == "Approved extra.\n"
    assert set(server.starts()) == {"s3cret"}
    assert qwenctl("mcp", "disable", "extra", "--json").json["server"]["status"] == "disabled"
    assert qwenctl("mcp", "enable", "extra", "--json").json["server"]["status"] == "ok"
    assert "extra" not in json.loads(current.settings.read_text())["mcpServers"]
    assert not (current.workspace / ".qwen").exists()
    hidden = qwenctl("mcp", "add", "extra", "--replace", "--scope", "user", "--", "false").ok()
    assert "this workspace keeps its own extra" in hidden.out
    assert qwenctl("mcp", "remove", "extra", "--scope", "user").code == 2
    for scope in ("user", "workspace"):
        qwenctl("mcp", "remove", "extra", "--scope", scope, "--yes").ok()
    assert "extra" not in statuses(qwenctl)


def test_reload_takes_up_a_server_that_was_added_by_hand(current, qwenctl, tmp_path):
    before = current.settings.read_text()
    command, *args = McpServer(tmp_path / "hand").command
    settings = json.loads(before)
    settings["mcpServers"]["hand"] = {"command": command, "args": args}
    statuses(qwenctl)
    current.settings.write_text(json.dumps(settings, default=str))
    assert "hand\tok\t" in qwenctl("mcp", "reload").ok().out
    current.settings.write_text(before)
    assert "hand" not in qwenctl("mcp", "reload").ok().out


def test_a_url_that_does_not_connect_is_saved_and_reported(current, qwenctl):
    ran = qwenctl("mcp", "add", "web", qwenctl.dead_url, "-H", "Authorization: Bearer s3cret", "--json")
    assert (ran.code, ran.json["saved"]) == (1, True) and "s3cret" not in ran.out + ran.err
    saved = json.loads(current.settings.read_text())["mcpServers"]["web"]
    assert saved == {"httpUrl": qwenctl.dead_url, "headers": {"Authorization": "Bearer s3cret"}}
    qwenctl("mcp", "remove", "web", "--yes").ok()


def test_the_oldest_daemon_adds_restarts_and_removes(oldest, qwenctl_for, converse, tmp_path):
    qwenctl = qwenctl_for(oldest)
    qwenctl.cwd = oldest.workspaces[1]
    added = qwenctl("mcp", "add", "extra", "--", *McpServer(tmp_path / "extra").command).ok()
    assert "and connected" in added.out and not oldest.live_sessions()
    session_id = converse(oldest, "hello", workspace=qwenctl.cwd)
    with SessionHandle.resume(oldest.connect(workspace=str(qwenctl.cwd)), session_id):  # keeps a new agent
        stats = qwenctl("session", "stats", session_id).ok().out
        assert "model calls" in stats and "prompts\t0" not in stats  # the count went with the last agent
        ran = qwenctl("mcp", "restart", "--all", "--json")
        outcomes = {result["serverName"]: result["restarted"] for result in ran.json["results"]}
        assert outcomes == {"bad": False, "good": True, "extra": True}
        qwenctl("mcp", "remove", "extra", "--yes").ok()
        assert statuses(qwenctl) == {"bad": "error", "good": "ok", "off": "disabled"}


def writing(name, note):
    """A model that saves one note in the project memory that its instructions name."""

    def step(body):
        if body["messages"][-1]["role"] == "tool" or not body.get("stream"):
            return "Saved."
        folder = re.search(r"/[^\s`]+/projects/[^\s`]+/memory", "\n".join(map(text_of, body["messages"])))[0]
        header = f"---\nname: {name}\ndescription: {note}\ntype: project\n---\n"
        return write_file(f"{folder}/project/{name}.md", f"{header}\n{note}\n")

    return step


def test_tasks_change_the_memory_of_a_second_workspace(current, qwenctl, model, monkeypatch):
    monkeypatch.setattr(model, "unscripted", writing("tabs", "We use tabs."))
    remembered = qwenctl("memory", "remember", "--scope", "project", input="We use tabs.").ok()
    note = Path(remembered.out.split()[-1])
    assert "We use tabs." in note.read_text() and "second" in str(note)

    monkeypatch.setattr(model, "unscripted", writing("style", "Keep it short."))
    task_id = qwenctl("memory", "dream", "--no-wait").ok().out.strip()
    assert "Topics changed: project" in qwenctl("memory", "task", task_id, "--wait").ok().out
    assert qwenctl("memory", "task", task_id, cwd=current.workspace).code == 5

    assert qwenctl("memory", "forget", "tabs").code == 2 and note.exists()
    assert str(note) in qwenctl("memory", "forget", "tabs", "--yes").ok().out
    assert not note.exists() and note.with_stem("style").exists()
    assert "Nothing matched" in qwenctl("memory", "forget", "zebra", "--yes").ok().out


def test_a_wait_that_times_out_names_the_task(qwenctl, model, monkeypatch, tmp_path):
    monkeypatch.setattr(model, "unscripted", lambda body: {"text": "No.", "gate": str(tmp_path / "gate")})
    late = qwenctl("memory", "remember", "x", "--timeout", 2, "--json")
    assert late.code == 124 and late.json["taskId"] in late.err
    (tmp_path / "gate").touch()
    failed = qwenctl("memory", "task", late.json["taskId"], "--wait", "--json")
    assert (failed.code, failed.json["error"]["code"]) == (1, "remember_no_update")


def test_the_oldest_daemon_does_not_pretend_to_remember(oldest, qwenctl_for):
    qwenctl = qwenctl_for(oldest)
    assert qwenctl("memory", "remember", "x", "--json").json["error"]["code"] == "remember_no_update"
    assert (
        qwenctl("memory", "remember", "x", "--scope", "user", "--json").json["error"]["code"] == "unsupported"
    )
    assert "primary workspace" in qwenctl("memory", "dream", cwd=oldest.workspaces[1]).err


@pytest.mark.parametrize("release", ["current", "oldest"])
def test_context_files_are_written_and_shown(release, request, qwenctl_for):
    daemon = request.getfixturevalue(release)
    qwenctl = qwenctl_for(daemon)
    qwenctl.cwd = daemon.workspaces[1]
    qwenctl("memory", "write", "Be brief.").ok()
    assert qwenctl("memory", "write", "--replace", input="# Rules\n").code == 2
    assert "Be brief." in qwenctl("memory", "show").ok().out
    qwenctl("memory", "write", "--replace", "--yes", input="\ufeff# Rules\n").ok()
    qwenctl("memory", "write", "--scope", "global", "Everywhere.").ok()
    shown = qwenctl("memory", "show").ok()
    assert shown.out == "# Rules\n" and "(global, " in shown.err
    assert not (daemon.workspace / "QWEN.md").exists()
