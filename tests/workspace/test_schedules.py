import uuid

import pytest

from qwenctl.client import schedules
from qwenctl.client.session_handle import SessionHandle
from tests.rig.daemon import eventually
from tests.rig.model import script


@pytest.mark.parametrize("served", ["new", "old"], indirect=True)
def test_a_schedule_from_adding_to_removing(run, served, model):
    prompt = f"Report {uuid.uuid4()}"
    task_id = run("schedule", "add", "0 9 1 1 *", "draft", "--name", "yearly").ok().out.strip()
    assert schedules.list_all(served.connect())["tasks"] == []
    run("schedule", "edit", task_id, "--prompt", "-", input=prompt).ok()
    run("schedule", "disable", "yearly").ok()
    assert run("schedule", "list").ok().out == f"{task_id}\tyearly\t0 9 1 1 *\tdisabled\t{prompt}\n"
    run("schedule", "enable", "yearly").ok()

    session_id = run("schedule", "run", "yearly").ok().out.strip()
    eventually(lambda: model.heard(prompt))
    assert f"last run in\t{session_id}\n" in run("schedule", "show", "yearly").ok().out
    run("wait", session_id).ok()
    for verb in (["archive"], ["delete", "--yes"]):
        assert "the schedule yearly too" in run("session", *verb, session_id).err
    run("schedule", "remove", "yearly", "--yes").ok()
    eventually(lambda: session_id not in served.live_sessions())


def test_a_schedule_in_an_ordinary_session_is_not_deleted_with_it(run, new):
    conn = new.connect(workspace=str(run.cwd))
    with SessionHandle.create(conn) as session:
        session.rename("Has a schedule")
        task = schedules.create(conn, cron="0 9 1 1 *", prompt="hi", session_id=session.id)
    assert (
        run("session", "delete", session.id, "--yes", "--json").json["error"]["code"] == "session_scheduled"
    )
    run("session", "delete", session.id, "--yes", "--force").ok()
    assert task["id"] not in run("schedule", "list").ok().out


def test_a_dash_after_the_text_adds_stdin(run):
    task = run("schedule", "add", "0 9 1 1 *", "Review this", "-", "--json", input="a diff").ok().json
    run("schedule", "remove", task["id"], "--yes").ok()
    assert task["prompt"] == "Review this\n\na diff"


def test_a_fresh_session_for_each_run(new, old, in_second, model):
    run, prompt = in_second(new), script(answer := f"Report {uuid.uuid4()}")
    assert run("schedule", "add", "at nine", prompt).code == 2
    task = (
        run("schedule", "add", "0 9 1 1 *", prompt, "--once", "--model", "scripted-too", "--json").ok().json
    )
    session_id = run("schedule", "run", task["id"]).ok().out.strip()
    assert session_id != task["sessionId"] and run("wait", session_id).ok().out == f"{answer}\n"
    assert model.heard(prompt)[0]["model"] == "scripted-too"
    assert "cannot give each run" in in_second(old)("schedule", "add", "0 9 1 1 *", prompt, "--fresh").err
