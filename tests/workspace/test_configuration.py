import json
import re

import pytest

from qwenctl.client.session_handle import SessionHandle


def saved(workspace):
    path = workspace / ".qwen" / "settings.json"
    return json.loads(re.sub("(?m)^ *//.*", "", path.read_text())) if path.exists() else {}


def test_a_misspelt_name_is_not_found_and_writes_nothing(new, in_second):
    run = in_second(new)
    before = saved(run.cwd), new.settings.read_text()
    for meant, *command in (
        ("web_fetch", "tool", "disable", "edit", "webfetch"),
        ("review", "skill", "disable", "batch", "reveiw"),
        ("Explore", "agent", "delete", "explore", "--yes"),
        ("read_file", "agent", "create", "never", "-d", "x", "--prompt", "x", "--tool", "readfile"),
        ("scripted-too(openai)", "model", "use", "scripted-two"),
        ("ui.hideTips", "setting", "set", "hideTips", "true"),
    ):
        ran = run(*command)
        assert ran.code == 5 and f"Did you mean {meant}?" in ran.err, ran.err
    assert (saved(run.cwd), new.settings.read_text()) == before
    assert not (run.cwd / ".qwen/agents/never.md").exists()


@pytest.mark.parametrize("served", ["new", "old"], indirect=True)
def test_a_tool_that_the_agent_started_without_is_listed_and_comes_back(run, served):
    conn = served.connect(workspace=str(run.cwd))

    def states():
        return {row["name"]: row["enabled"] for row in run("tool", "list", "--json").ok().json}

    with SessionHandle.create(conn):  # keeps the agent, and so its stale list
        run("tool", "disable", "edit").ok()
        assert {name for name, enabled in states().items() if not enabled} == {"edit", "glob"}
        run("tool", "enable", "glob", "edit").ok()
        assert states()["glob"]
    assert "enabled\tyes" in run("tool", "show", "edit").ok().out
    assert "tools" not in saved(served.workspace)


def test_settings(run, served):
    run("setting", "set", "ui.hideTips", "on").ok()
    assert saved(run.cwd)["ui"]["hideTips"] is True and "ui" not in saved(served.workspace)
    assert "keeps its own" in run("setting", "set", "ui.hideTips", "false", "--scope", "user").ok().err
    assert json.loads(served.settings.read_text())["ui"]["hideTips"] is False
    assert "ui.hideTips\ttrue\tworkspace\n" in run("setting", "list").ok().out
    assert run("setting", "get", "ui.hideTips").ok().out == "true\n"
    assert "user\tfalse\n" in run("setting", "show", "ui.hideTips").ok().out
    refused = run("setting", "set", "general.language", "klingon")
    assert refused.code == 2 and "one of" in refused.err
    assert run("setting", "set", "ui.theme", "--scop").code == 2


def test_agents(run, served):
    run("agent", "create", "mine", "-d", "Reviews", "--prompt", "-", input="\ufeffFind bugs.\r\n").ok()
    run("agent", "create", "ours", "-d", "Shared", "--prompt", "Help the others.", "--scope", "user").ok()
    assert (run.cwd / ".qwen/agents/mine.md").exists()
    scopes = dict(line.split("\t")[:2] for line in run("agent", "list").ok().out.splitlines())
    assert scopes.items() >= {"mine": "workspace", "ours": "user", "Explore": "builtin"}.items()
    run("agent", "edit", "mine", "-d", "Fixes bug #12").ok()
    run("agent", "edit", "mine", "--model", "scripted-too").ok()
    shown = run("agent", "show", "mine", "--json").ok().json
    assert (shown["model"], shown["systemPrompt"]) == ("openai:scripted-too", "Find bugs.")
    assert run("agent", "create", "mine", "-d", "Again", "--prompt", "Find more bugs.").code == 2
    path = run.cwd / ".qwen/agents/mine.md"
    path.write_text(annotated := path.read_text().replace("name:", "# Ask me first\nowner: us\nname:"))
    asked = run("agent", "edit", "mine", "-d", "Other")
    assert (asked.code, "may drop: comments, owner\n" in asked.err, path.read_text()) == (2, True, annotated)
    assert run("agent", "edit", "ours", "-d", "Other").code == 2
    run("agent", "edit", "ours", "-d", "Other", "--yes").ok()
    assert run("agent", "delete", "ours").code == 2
    terminal = run.on_terminal("agent", "delete", "ours")
    terminal.expect("[y/N]")
    terminal.type("y\n")
    assert terminal.wait() == 0 and not (served.home / ".qwen/agents/ours.md").exists()


@pytest.mark.parametrize("served", ["new", "old"], indirect=True)
def test_models(run, served):
    unusable = run("model", "use", "coder-model")
    assert unusable.code and "login" in unusable.err, unusable.err
    sessions, chats = served.live_sessions(), set(served.home.rglob("chats/*.jsonl"))
    run("model", "use", "scripted-too").ok()
    assert json.loads(served.settings.read_text())["model"]["name"] == "scripted-too"
    assert served.live_sessions() <= sessions and set(served.home.rglob("chats/*.jsonl")) <= chats
    assert "scripted-too(openai)\tyes\t" in run("model", "list").ok().out
    assert run("model", "show", "--json").ok().json["baseModelId"] == "scripted-too"
    assert "only in its primary workspace" in run("model", "remove", "scripted", "--yes").err
    run("model", "remove", "scripted", "--yes", cwd=served.workspace).ok()
    left = [row["id"] for row in json.loads(served.settings.read_text())["modelProviders"]["openai"]]
    assert left == ["scripted-too"]


def test_workspaces(run, served, tmp_path):
    folder = tmp_path.resolve() / "third"
    (folder / "inside").mkdir(parents=True)
    run("workspace", "add", "--name", "third", cwd=folder).ok()
    rows = run("workspace", "list", "--json").ok().json
    assert [row["cwd"] for row in rows if row["current"]] == [str(run.cwd)]
    run("workspace", "init", "-w", "third").ok()
    (folder / "QWEN.md").write_text("precious")
    assert run("workspace", "init", "--force", cwd=folder).code == 2
    assert (folder / "QWEN.md").read_text() == "precious"
    assert f"workspace\t{run.cwd}\nstate\ttrusted\n" in run("workspace", "trust").ok().out
    asked = run("workspace", "trust", "--request", "untrusted", "--json")
    assert (asked.code, asked.json["error"]["code"]) == (1, "operator_action_required")
    assert "QWEN_SERVER_TOKEN\tenv_var\tset\n" in run("workspace", "env").ok().out
    assert run("workspace", "remove", folder / "inside").code == 5
    assert run("workspace", "remove", "third", "--json").ok().json["persistedRegistrationRemoved"]


def test_the_old_daemon_has_the_routes_of_the_other_groups(old, in_second):
    run = in_second(old)
    run("setting", "set", "ui.hideTips", "on").ok()
    assert saved(run.cwd)["ui"]["hideTips"] is True
    run("agent", "create", "mine", "-d", "Reviews", "--prompt", "Find the bugs.").ok()
    assert (run.cwd / ".qwen/agents/mine.md").exists()
    assert "state\ttrusted\n" in run("workspace", "trust").ok().out
    assert run("extension", "list", "--json").ok().json == []
