"""The routes of sessions, on the real daemon."""

import shutil
import uuid
from pathlib import Path

import pytest

from qwenctl.client import (
    artifacts,
    attachments,
    goals,
    history,
    permissions,
    prompts,
    schedules,
    session_groups,
    sessions,
    sources,
    standalone,
    tasks,
)
from qwenctl.client.bodies import CLEAR
from qwenctl.errors import NotFound
from tests.rig.daemon import eventually
from tests.rig.model import script, subagent, write_file
from tests.routes.real import TWO, column, converse, live_session, make_repository, row, send, wait_for


@pytest.fixture(scope="module")
def own(start_module_daemon):
    return start_module_daemon(
        "--enable-session-shell",
        workspaces=TWO,
        env={"QWEN_CODE_ENABLE_WORKFLOWS": "1", "QWEN_ARTIFACT_NO_AUTO_OPEN": "1"},
    )


@pytest.fixture(scope="module")
def talked(second):
    """A live session of the second workspace that has had a turn. It also keeps that agent running."""
    with live_session(second) as (conn, sid):
        converse(conn, sid, "Walruses sing.")
        yield conn, sid


@pytest.fixture(scope="module")
def talked_in_primary(primary):
    with live_session(primary) as (conn, sid):
        converse(conn, sid, "Otters hold hands.")
        yield conn, sid


@pytest.fixture
def fresh(second, talked):
    with live_session(second, approval_mode="yolo") as opened:
        yield opened


def test_state_of_a_live_session(talked):
    conn, sid = talked
    assert sessions.status(conn, sid)["workspaceCwd"] == conn.workspace
    assert sessions.heartbeat(conn, sid)["clientId"] == conn.client_id
    assert sessions.stats(conn, sid)["promptCount"] == 1
    assert sessions.context_usage(conn, sid, detail=True)["usage"]["showDetails"]
    assert "compress" in column(sessions.commands(conn, sid)["availableCommands"])
    assert sessions.hooks(conn, sid)["hooks"] == []
    assert sessions.language_servers(conn, sid)["enabled"] is False
    assert sessions.resources(conn, sid)["mcp"]["servers"] == []
    assert sid in column(sessions.live_state(conn)["sessions"], "sessionId")
    assert sessions.counts(conn)["active"] >= 1
    assert prompts.turn(conn, sid)["resultText"] == "Walruses sing."


def test_choices_for_one_session_leave_the_default_alone(own, fresh):
    conn, sid = fresh
    sessions.set_approval_mode(conn, sid, mode="plan")
    sessions.set_model(conn, sid, model="scripted-too", save_default=False)
    state = sessions.context(conn, sid)["state"]
    assert state["modes"]["currentModeId"] == "plan"
    assert state["models"]["currentModelId"].startswith("scripted-too")
    assert '"name": "scripted"\n' in own.settings.read_text()
    assert sessions.set_language(conn, sid, language="en")["language"] == "en"
    options = sessions.set_option(conn, sid, "reasoning_effort", value="default")["configOptions"]
    assert "reasoning_effort" in column(options, "id")


def test_a_titled_session_outlives_its_client(second, fresh):
    conn, sid = fresh
    sessions.update_metadata(conn, sid, display_name="Kept")
    sessions.detach(conn, sid)
    eventually(lambda: sid not in column(sessions.live_state(second)["sessions"], "sessionId"))
    sessions.update_saved_metadata(second, sid, display_name="Renamed")
    assert row(list(sessions.list_all(second, size=1)), sid, "sessionId")["displayName"] == "Renamed"
    assert "nextCursor" in sessions.list_page(second, size=1)
    assert sessions.resume(second, sid)["attached"] is False
    assert sessions.load(second, sid)["attached"] is True
    sessions.close(second, sid)
    with pytest.raises(NotFound):
        sessions.status(second, sid)


def test_groups(talked):
    conn, sid = talked
    group_id = session_groups.create(conn, name="Sea", color="blue")["group"]["id"]
    session_groups.update(conn, group_id, name="Ocean")
    assert column(session_groups.list_all(conn)["groups"]) == ["Ocean"]
    sessions.organize(conn, sid, group_id=group_id)
    assert column(sessions.list_all(conn, view="organized", group=group_id), "sessionId") == [sid]
    assert sessions.organize(conn, sid, group_id=CLEAR)["groupId"] is None
    assert session_groups.delete(conn, group_id)["deleted"]


def test_queue_and_steering(fresh, tmp_path):
    conn, sid = fresh
    running = send(conn, sid, {"text": "Working", "gate": str(tmp_path / "open")})
    queued = send(conn, sid, "never")
    assert column(prompts.pending(conn, sid)["pendingPrompts"], "promptId") == [
        running["promptId"],
        queued["promptId"],
    ]
    assert prompts.withdraw(conn, sid, queued["promptId"])["removed"]
    eventually(lambda: sessions.status(conn, sid)["hasActivePrompt"])
    assert prompts.steer(conn, sid, message="Left", message_id="m1")["accepted"]
    assert column(prompts.pending_steers(conn, sid)["messages"], "text") == ["Left"]
    assert prompts.withdraw_steer(conn, sid, "m1")["removed"]
    prompts.cancel(conn, sid)
    assert wait_for(conn, sid, running)["stopReason"] == "cancelled"
    (tmp_path / "open").touch()


def test_only_the_first_vote_counts(own, talked_in_primary):
    conn, sid = talked_in_primary
    target = own.workspace / "voted.txt"
    ticket = send(conn, sid, write_file(target, "yes"), "Done")
    request_id = wait_for(conn, sid, ticket, "permission_request")["requestId"]
    permissions.vote(conn, None, request_id, option_id="proceed_once")
    with pytest.raises(NotFound):
        permissions.vote(conn, sid, request_id, option_id=None)
    wait_for(conn, sid, ticket)
    assert target.read_text() == "yes"


def test_asides(talked, fresh, model, monkeypatch):
    conn, sid = talked
    monkeypatch.setattr(model, "unscripted", lambda body: "<recap>Song</recap>")
    assert history.recap(conn, sid)["recap"] == "Song"
    assert prompts.btw(conn, sid, question="Why?")["answer"] == "<recap>Song</recap>"
    generated = list(prompts.generate(conn, sid, prompt="Hum"))
    assert "".join(event.get("text", "") for event in generated) == "<recap>Song</recap>"
    assert generated[-1]["type"] == "done"
    assert prompts.continue_turn(conn, sid)["accepted"] is False
    assert prompts.shell(*fresh, command="pwd")["output"].strip() == conn.workspace


def test_reading_history(talked):
    conn, sid = talked
    assert "Walruses sing." in str(history.transcript_page(conn, sid, limit=50)["events"])
    assert history.turn_index(conn, sid)["totalTurns"] == 1
    exported = history.export(conn, sid, format="md")
    assert b"Walruses sing." in exported.content
    assert exported.filename.endswith(".md")
    assert [found["session"]["sessionId"] for found in history.search(conn, text="walruses")["results"]] == [
        sid
    ]


def test_rewind_archive_and_delete(second, fresh):
    conn, sid = fresh
    converse(conn, sid, "First")
    converse(conn, sid, "Second")
    last = history.snapshots(conn, sid)["snapshots"][-1]
    assert history.rewind(conn, sid, last["promptId"], rewind_files=False)["rewound"]
    assert history.archive(second, [sid])["archived"] == [sid]
    archived = history.export_archived(second, sid, format="md").content
    assert (b"First" in archived, b"Second" in archived) == (True, False)
    assert history.unarchive(second, [sid])["unarchived"] == [sid]
    assert history.delete(second, [sid])["removed"] == [sid]


def test_copies_of_a_conversation(primary, talked_in_primary):
    conn, sid = talked_in_primary
    copy = history.branch(conn, sid, name="Copy")["sessionId"]
    assert b"Otters" in history.export(primary, copy, format="md").content
    side = tasks.start_side_session(conn, sid, name="Side")
    assert side["parentSessionId"] == sid
    assert tasks.fork(conn, sid, directive="Count the otters")["launched"]
    for made in (copy, side["sessionId"]):
        sessions.close(primary, made)


def test_background_work(fresh):
    conn, sid = fresh
    waiting = {"tool": "run_shell_command", "args": {"command": "tail -f /dev/null", "is_background": True}}
    converse(conn, sid, subagent("Found it"), waiting, "Started")
    job = row(tasks.list_all(conn, sid)["tasks"], "shell", "kind")
    assert tasks.cancel(conn, sid, job["id"], kind="shell")["cancelled"]
    [agent] = tasks.agents(conn, sid)["tasks"]
    assert column(tasks.agent_trace(conn, sid)["nodes"], "agentId") == [agent["id"]]
    assert tasks.subagent(conn, sid, agent["id"])["taskId"] == agent["id"]
    assert tasks.cancel_subagent(conn, sid, agent["id"])["cancelled"] is False


def test_workflows(own, fresh):
    conn, sid = fresh
    folder = own.workspaces[1] / ".qwen" / "workflows"
    folder.mkdir(parents=True)
    (folder / "sum.js").write_text("return 1 + 1;")
    assert tasks.saved_workflow(conn, sid, "sum")["workflow"]["script"] == "return 1 + 1;"
    run_id = tasks.control_workflow(conn, sid, "sum", action="run-saved")["taskId"]
    assert run_id in column(tasks.list_all(conn, sid, include_workflows=True)["tasks"], "id")


def test_goals(fresh):
    conn, sid = fresh
    objective = script({"text": "On it", "sleep": 2})
    goals.control(conn, sid, action="create", objective=objective)
    assert goals.get(conn, sid)["snapshot"]["goal"]["objective"] == objective
    assert goals.clear(conn, sid)["cleared"]


def test_artifacts(talked):
    conn, sid = talked
    Path(conn.workspace, "report.txt").write_text("Report")
    artifacts.add(conn, sid, title="Report", workspace_path="report.txt")
    made = row(artifacts.list_all(conn, sid)["artifacts"], "Report", "title")
    assert column(artifacts.remove(conn, sid, made["id"])["changes"], "action") == ["removed"]


def test_a_published_page_has_a_saved_copy(fresh):
    conn, sid = fresh
    page = Path(conn.workspace, "page.html")
    page.write_text("<h1>Tides</h1>")
    converse(conn, sid, {"tool": "artifact", "args": {"file_path": str(page)}}, "Published")
    [saved] = [one for one in artifacts.list_all(conn, sid)["artifacts"] if "/snapshots/" in one["url"]]
    assert b"<h1>Tides</h1>" in artifacts.read(conn, sid, saved["id"]).content


def test_attachments_and_sources(talked):
    conn, sid = talked
    content = bytes(range(256))
    block = attachments.upload(conn, sid, name="all bytes.bin", content=content)
    assert attachments.list_all(conn, sid)["attachments"] == [block]
    assert attachments.read(conn, sid, block["attachmentId"]).content == content
    locator = {"type": "attachment", "attachmentId": block["attachmentId"]}
    source = sources.save(conn, sid, title="Bytes", locator=locator)["source"]
    assert sources.list_all(conn, sid)["sources"] == [source]
    assert sources.remove(conn, sid, source["id"])["removed"]
    assert attachments.remove(conn, sid, block["attachmentId"])["removed"]


def test_schedules(primary, talked):
    conn = talked[0].with_client(None)
    task_id = schedules.create(conn, cron="0 0 29 2 *", prompt="Leap", name="Rare")["id"]
    assert schedules.update(conn, task_id, prompt="Jump", name=CLEAR)["name"] is None
    assert column(schedules.run(conn, task_id)["runs"], "kind") == ["manual"]
    assert column(schedules.list_all(conn)["tasks"], "prompt") == ["Jump"]
    assert schedules.list_all(primary)["tasks"] == []
    assert schedules.delete(conn, task_id)["deleted"]


def test_a_worktree_passes_to_a_new_session(own, primary, talked_in_primary):
    make_repository(own.workspace)
    first = sessions.create(primary, scope="thread", worktree={"slug": "tree"})
    converse(primary, first["sessionId"], "In the tree")
    heir = sessions.reset_worktree(primary, first["sessionId"])
    assert heir["sessionId"] != first["sessionId"]
    assert heir["worktree"]["path"] == first["worktree"]["path"]
    sessions.close(primary, heir["sessionId"])


def test_standalone_sessions(own, primary):
    sid = str(uuid.uuid4())
    assert standalone.options(primary)["current"]["modelId"].startswith("scripted")
    folder = Path(standalone.create(primary, sid)["projectlessOutputDirectory"])
    converse(primary, sid, "Alone")
    standalone.rename(primary, sid, display_name="Solo")
    assert standalone.get(primary, sid)["displayName"] == "Solo"
    assert b"Alone" in standalone.export(primary, sid, format="md").content
    assert "Alone" in str(standalone.load(primary, sid)["compactedReplay"])
    assert standalone.resume(primary, sid)["attached"]
    sessions.close(primary, sid)
    assert standalone.archive(primary, [sid])["archived"] == [sid]
    assert column(standalone.list_page(primary, archive_state="archived")["sessions"], "sessionId") == [sid]
    assert standalone.unarchive(primary, [sid])["unarchived"] == [sid]
    assert folder.is_relative_to(own.home)
    shutil.rmtree(folder)
    standalone.repair_directory(primary, sid)
    assert folder.is_dir()
    assert standalone.delete(primary, [sid])["removed"] == [sid]
