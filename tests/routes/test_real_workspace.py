"""The routes of a workspace's settings, files and services, on the real daemon."""

import base64
import json

import pytest

from qwenctl.client import (
    agents,
    auth,
    channels,
    daemon,
    files,
    git,
    mcp,
    mcp_config,
    mcp_runtime,
    memory,
    models,
    permissions,
    runtime,
    settings,
    skill_config,
    skills,
    tools,
    voice,
    workspaces,
)
from qwenctl.client.bodies import CLEAR
from qwenctl.errors import DaemonError, NotFound
from tests.rig.daemon import eventually
from tests.rig.mcp_server import McpServer
from tests.rig.server import Server
from tests.routes.real import TWO, column, live_session, make_repository, row, run_git, write_skill

DEVICE_CODE = {
    "device_code": "d",
    "user_code": "ABCD",
    "verification_uri": "https://login.invalid",
    "verification_uri_complete": "https://login.invalid/ABCD",
    "expires_in": 600,
}


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    return McpServer(tmp_path_factory.mktemp("notes")).config


@pytest.fixture(scope="module")
def own(start_module_daemon, notes):
    with Server(lambda request: request.reply(DEVICE_CODE)) as identity:
        changed = {"memory": {"enableManagedAutoMemory": True}, "mcpServers": {"notes": notes}}
        yield start_module_daemon(
            workspaces=TWO, settings=changed, keeps_agent=False, env={"RIG_IDENTITY_URL": identity.url}
        )


@pytest.fixture(scope="module")
def warm(second):
    """The second workspace, with its agent running."""
    assert runtime.ensure(second)["runtimeLive"]
    return second


@pytest.fixture
def root(own):
    return own.workspaces[1]


def saved_settings(root):
    return json.loads((root / ".qwen" / "settings.json").read_text())


def test_the_daemon(own, primary):
    assert column(daemon.capabilities(primary)["workspaces"], "cwd") == list(map(str, own.workspaces))
    assert daemon.health(primary) == {"status": "ok"}
    assert "sessions" in daemon.health(primary, deep=True)
    assert daemon.status(primary, detail="full")["detail"] == "full"
    assert daemon.usage(primary, range="week", heatmap_days=7)["heatmapDays"] == 7
    assert daemon.brand(primary) == {}


def test_registering_workspaces(primary, tmp_path):
    folder = tmp_path.resolve() / "third one"
    folder.mkdir()
    assert column(workspaces.suggest_paths(primary, prefix=f"{folder.parent}/thi")["suggestions"]) == [
        folder.name
    ]
    third = primary.with_workspace(workspaces.add(primary, str(folder), display_name="Third")["cwd"])
    assert workspaces.rename(third, display_name="Tri")["displayName"] == "Tri"
    assert "displayName" not in workspaces.rename(third, display_name=CLEAR)
    scratch = primary.with_workspace(workspaces.add_scratch(primary)["cwd"])
    assert workspaces.remove(third)["removed"]
    assert workspaces.remove(scratch, force=True)["removed"]


def test_state_of_a_workspace(warm):
    assert "runtime" in column(workspaces.env(warm)["cells"], "kind")
    assert row(workspaces.preflight(warm)["cells"], "workspace_dir", "kind")["status"] == "ok"
    assert workspaces.hooks(warm)["initialized"]
    assert workspaces.trust(warm)["effective"]["state"] == "trusted"
    with pytest.raises(DaemonError) as refused:
        workspaces.request_trust(warm, desired_state="untrusted")
    assert refused.value.code == "folder_trust_disabled"
    assert workspaces.reload(warm)["childReloaded"]
    assert runtime.status(warm)["runtimeLive"]


def test_mcp_servers(warm):
    assert "accepted" in mcp.initialize(warm)
    eventually(lambda: mcp.servers(warm).get("discoveryState") == "completed")
    for listed in (mcp.servers(warm), mcp_runtime.servers(warm)):
        assert row(listed["servers"], "notes")["status"] == "ok"
    for listed in (mcp.tools(warm, "notes"), mcp_runtime.tools(warm, "notes")):
        assert column(listed["tools"], "serverToolName") == ["greet"]
    for listed in (mcp.resources(warm, "notes"), mcp_runtime.resources(warm, "notes")):
        assert column(listed["resources"], "uri") == ["note://greeting"]
    for outcome in (mcp.restart(warm, "notes"), mcp_runtime.restart(warm, "notes")):
        assert column(outcome.get("entries", [outcome]), "restarted") == [True]
    assert mcp.manage(warm, "notes", action="disable")["changed"]
    assert mcp.reload(warm)["accepted"]


def test_mcp_settings(warm, root, notes):
    mcp_config.save(warm, "local", scope="workspace", config=notes)
    assert list(saved_settings(root)["mcpServers"]) == ["local"]
    assert mcp_runtime.reload(warm)["accepted"]
    eventually(lambda: "local" in column(mcp_runtime.servers(warm)["servers"]))
    assert mcp_runtime.manage(warm, "local", action="approve")["ok"]
    mcp_config.set_enabled(warm, "local", scope="workspace", enabled=False)
    assert saved_settings(root)["mcp"]["excluded"] == ["local"]
    mcp_config.remove(warm, "local", scope="workspace")
    mcp_config.remove(warm, "notes", scope="user")
    assert mcp_config.list_all(warm)["effective"] == {}


def test_temporary_mcp_server(warm, notes):
    with live_session(warm) as (conn, _):
        assert mcp.add_temporary(conn, "brief", config=notes)["toolCount"] == 1
        assert mcp.remove_temporary(conn, "brief")["removed"]


def test_context_files(own, second, root):
    assert workspaces.init(second)["path"] == str(root / "QWEN.md")
    memory.write(second, scope="workspace", content="Use tabs")
    memory.write(second, scope="global", content="Be brief")
    assert "Use tabs" in (root / "QWEN.md").read_text()
    assert "Be brief" in (own.home / ".qwen" / "QWEN.md").read_text()
    assert sorted(column(memory.files(second)["files"], "scope")) == ["global", "workspace"]


def test_memory_tasks(primary, warm):
    def outcome(kind, started):
        with pytest.raises(NotFound):
            memory.task(primary, started["taskId"], kind=kind)
        eventually(
            lambda: memory.task(warm, started["taskId"], kind=kind)["status"] in ("completed", "failed")
        )
        return memory.task(warm, started["taskId"], kind=kind)

    unwritten = outcome("remember", memory.remember(warm, content="Tabs", scope="project"))
    assert unwritten["error"]["code"] == "remember_no_update"  # the unscripted model writes no file
    assert (
        outcome("forget", memory.forget(warm, query="Tabs", scope="project"))["result"]["removedEntries"]
        == []
    )
    assert outcome("dream", memory.dream(warm))["status"] == "completed"


def test_device_flow(second):
    flow_id = auth.start_device_flow(second)["deviceFlowId"]
    assert auth.device_flow(second, flow_id)["userCode"] == "ABCD"
    assert column(auth.status(second)["pendingDeviceFlows"], "deviceFlowId") == [flow_id]
    auth.cancel_device_flow(second, flow_id)
    assert auth.device_flow(second, flow_id)["status"] == "cancelled"


def test_agents(second, root):
    agents.create(second, "critic", description="Finds faults", system_prompt="Be very strict.", max_turns=3)
    assert (root / ".qwen" / "agents" / "critic.md").exists()
    assert row(agents.list_all(second)["agents"], "critic")["maxTurns"] == 3
    assert agents.update(second, "critic", max_turns=CLEAR)["changed"]
    assert "maxTurns" not in agents.get(second, "critic")
    agents.delete(second, "critic")
    with pytest.raises(NotFound):
        agents.get(second, "critic")


def test_skills(warm, root, tmp_path):
    skills.install(warm, "knit", scope="workspace", source=write_skill(tmp_path / "knit"))
    assert "knit" in column(skills.list_all(warm)["skills"])
    eventually(lambda: "knit" in column(skills.list_loaded(warm)["skills"]))
    skills.set_enabled(warm, "knit", enabled=False)
    assert saved_settings(root)["skills"]["disabled"] == ["knit"]
    assert column(skills.set_many_enabled(warm, ["knit"], enabled=True)["results"], "changed") == [True]
    skills.delete(warm, "knit", scope="workspace")
    assert not (root / ".qwen" / "skills" / "knit").exists()


@pytest.mark.parametrize("scope", ["workspace", "global"])
def test_skill_settings(second, root, tmp_path, scope):
    name = f"{scope}-sewing"
    skill_config.install(second, name, scope=scope, source=write_skill(tmp_path / name))
    skill_config.set_enabled(second, name, enabled=False)
    assert row(skill_config.list_all(second)["skills"], name)["status"] == "disabled"
    assert skill_config.delete(second, name, scope=scope)["deleted"]


def test_tools_and_rules(warm, root):
    assert "write_file" in column(tools.list_all(warm)["tools"])
    tools.set_enabled(warm, "web_fetch", enabled=False)
    assert saved_settings(root)["tools"]["disabled"] == ["web_fetch"]
    permissions.set_rules(warm, scope="workspace", rule_type="deny", rules=["Edit"])
    permissions.add_rule(warm, scope="workspace", rule_type="deny", rule="WebFetch")
    permissions.remove_rule(warm, scope="workspace", rule_type="deny", rule="Edit")
    assert permissions.rules(warm)["workspace"]["rules"]["deny"] == ["WebFetch"]


def test_settings(own, second):
    key = "context.fileFiltering.enableFuzzySearch"
    settings.set_value(second, key, scope="workspace", value=False)
    settings.set_value(second, key, scope="user", value=True)
    values = row(settings.list_all(second)["settings"], key, "key")["values"]
    assert values == {"effective": False, "user": True, "workspace": False}
    settings.set_language(second, language="en")
    assert saved_settings(own.home)["general"]["language"] == "en"


def test_voice_settings(second):
    voice.configure(second, mode="tap")
    assert voice.status(second)["mode"] == "tap"


def test_settings_of_a_channel_that_is_never_started(second):
    def revision():
        return channels.list_all(second)["revision"]

    assert row(channels.kinds(second), "dingtalk", "type")["manageable"]
    config = {"type": "dingtalk", "clientId": "unused", "senderPolicy": "pairing"}
    secrets = {"clientSecret": {"operation": "replace", "value": "unused"}}
    channels.save(second, "desk", config=config, secrets=secrets, expected_revision=revision())
    channels.set_startup(second, "desk", enabled=True, expected_revision=revision())
    assert channels.list_all(second)["instances"]["desk"]["startsWithServe"]
    assert channels.pairing_requests(second, "desk")["requests"] == []
    assert channels.pairings(second, "desk")["senderIds"] == []
    assert channels.worker(second)["enabled"] is False
    assert channels.stop_worker(second)["changed"] is False
    channels.delete(second, "desk", expected_revision=revision())
    assert channels.list_all(second)["instances"] == {}


def test_files(second, root):
    written = files.write(second, "note é.txt", content="one\ntwo\n")
    files.edit(second, "note é.txt", old_text="two", new_text="three", expected_hash=written["hash"])
    assert files.read(second, "note é.txt", line=2, limit=1)["content"] == "three"
    assert files.upload(second, "bin/all", content=bytes(range(256)))["path"] == "bin/all"
    piece = files.read_bytes(second, "bin/all", offset=254, max_bytes=files.LARGEST_READ)
    assert base64.b64decode(piece["contentBase64"]) == b"\xfe\xff"
    assert files.stat(second, "bin/all")["sizeBytes"] == (root / "bin" / "all").stat().st_size
    assert column(files.list_dir(second, "bin", include_ignored=True)["entries"]) == ["all"]
    assert files.glob(second, "note*", include_ignored=True)["matches"] == ["note é.txt"]


def test_git(primary, tmp_path):
    folder, origin = tmp_path.resolve() / "clone", tmp_path / "origin.git"
    folder.mkdir()
    make_repository(folder)
    run_git(tmp_path, "init", "-q", "--bare", origin)
    conn = primary.with_workspace(workspaces.add(primary, str(folder))["cwd"])
    git.create_branch(conn, "topic")
    (folder / "a.txt").write_text("two\n")
    assert git.status(conn, wait=True)["unstaged"] == 1
    assert column(git.diff(conn)["files"], "path") == ["a.txt"]
    assert git.diff_file(conn, "a.txt")["hunks"][0]["lines"] == ["-one", "+two"]
    sha = git.commit(conn, message="second", stage_all=True)["sha"]
    assert git.show(conn, sha)["subject"] == "second"
    git.add_remote(conn, "origin", url=str(origin))
    assert column(git.remotes(conn)["remotes"]) == ["origin"]
    git.push(conn, set_upstream=True)
    assert run_git(origin, "rev-parse", "topic").startswith(sha)
    run_git(folder, "reset", "-q", "--hard", "main")
    git.pull(conn)
    assert (folder / "a.txt").read_text() == "two\n"
    git.checkout(conn, "main")
    assert column(git.log(conn)["entries"], "subject") == ["first"]
    assert len(git.log(conn, all_refs=True)["entries"]) == 2
    assert sorted(column(git.branches(conn)["local"])) == ["main", "topic"]
    assert git.remove_remote(conn, "origin")["remotes"] == []
    workspaces.remove(conn)


def test_the_primary_agent_from_start_to_stop(own, primary, model, monkeypatch):
    assert runtime.preheat(primary, timeout_ms=60_000)["ready"]
    assert runtime.channel_status(primary)["channelLive"]
    runtime.ensure(primary)
    assert "".join(event.get("text", "") for event in models.generate(primary, prompt="Hum")) == "ok"
    drafted = {"name": "poet", "description": "Rhymes", "systemPrompt": "Write in verse."}
    monkeypatch.setattr(model, "unscripted", lambda body: json.dumps(drafted))
    assert agents.draft(primary, description="A poet") == drafted

    def stoppable():
        option = row(runtime.stop_options(primary)["workspaces"], str(own.workspace), "cwd")
        return option["canStop"] and option

    seen = eventually(stoppable)
    expected = {
        "channel_id": seen["channelId"],
        "runtime_epoch": seen["runtimeEpoch"],
        "stop_token": seen["stopToken"],
    }
    assert runtime.stop(primary, session_ids=[], **expected)["stopped"]


def test_models(primary, second):
    assert models.providers(second)["current"]["modelId"] == "scripted(openai)"
    key = row(models.configurations(primary)["models"], "scripted-too", "modelId")["key"]
    models.set_context_window(primary, key, size=4096)
    assert row(models.configurations(primary)["models"], key, "key")["contextWindowSize"] == 4096
    assert models.delete(primary, "scripted-too", auth_type="openai")["removed"]


def test_installing_a_provider(start_daemon):
    """On a daemon of its own, because it makes an outside model the default."""
    alone = start_daemon()
    conn = alone.connect()
    assert "deepseek" in column(auth.providers(conn)["providers"], "id")
    installed = auth.install_provider(conn, "deepseek", api_key="sk-unused")
    assert saved_settings(alone.home)["model"]["name"] == installed["modelId"]
