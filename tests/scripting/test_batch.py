import json
import signal

import pytest

from qwenctl.flows.batch_files import parse_jobs
from tests.rig.command import finish
from tests.rig.daemon import eventually
from tests.rig.model import script, shell
from tests.rig.server import Server


def results(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_each_job_has_its_own_session_and_outcome(qwenctl, daemon, model, tmp_path):
    (tmp_path / "notes.txt").write_text("only for one job")
    jobs = [
        {
            "id": "files",
            "prompt": script("Read."),
            "files": [str(tmp_path / "notes.txt")],
            "model": "scripted-too",
        },
        {"prompt": script({"error": 400})},
        {"prompt": script(shell("mkdir refused"))},
        {"prompt": script({"sleep": 60})},
        {"prompt": script(shell("touch allowed"), "Ran.")},
    ]
    ran = qwenctl(
        "batch", "--allow", "shell:touch *", "--timeout", "10", input="\n".join(map(json.dumps, jobs))
    )
    outcomes = {result["id"]: (result["status"], result["result"]) for result in ran.lines}
    assert outcomes == {
        "files": ("completed", "Read."),
        2: ("failed", ""),
        3: ("refused", ""),
        4: ("timeout", ""),
        5: ("completed", "Ran."),
    }
    assert (ran.code, "3 of 5 jobs did not complete" in ran.err, "tokens" in ran.err) == (1, True, True)
    assert [body["model"] for body in model.heard("only for one job")] == ["scripted-too"]
    assert (len({result["sessionId"] for result in ran.lines}), daemon.is_left_clean()) == (5, True)


def test_more_workers_than_the_daemon_has_slots(qwenctl_for, start_daemon):
    daemon = start_daemon("--max-sessions", "2")
    jobs = "\n".join(script(f'{{"n": {number % 7}}}') for number in range(8))
    ran = qwenctl_for(daemon)("batch", "-j", "50", "--check", "n=0", input=jobs)
    assert (ran.code, "6 failed a check, 2 completed" in ran.err, "trying again" in ran.err) == (
        7,
        True,
        False,
    )
    assert daemon.is_left_clean()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_resume_runs_only_what_did_not_complete(qwenctl, daemon, tmp_path, gate, how):
    jobs, output = tmp_path / "jobs.txt", tmp_path / "results.jsonl"
    jobs.write_text("\n".join([script("One."), script({"text": "Two.", "gate": gate}), script("Three.")]))
    process = qwenctl.start("batch", jobs, "-j", "1", "-o", output)
    first = eventually(lambda: output.exists() and results(output), 60)[0]
    running = daemon.running_session()
    rival = qwenctl("batch", jobs, "-o", output, "--resume")
    assert (rival.code, "another batch is writing" in rival.err) == (2, True)
    process.send_signal(how)
    assert finish(process).code in (130, -signal.SIGKILL)
    if how == signal.SIGKILL:
        daemon.connect().request("DELETE", f"/session/{running}")
        with output.open("a") as torn:
            torn.write('{"id":2,"sess')
    assert daemon.is_left_clean()
    gate.touch()
    before = output.read_bytes()
    assert (qwenctl("batch", jobs, "-o", output).code, output.read_bytes()) == (2, before)
    qwenctl("batch", jobs, "-o", output, "--resume").ok()
    assert results(output)[0] == first
    assert sorted(result["result"] for result in results(output)) == ["One.", "Three.", "Two."]

    before = output.read_bytes()
    assert qwenctl("batch", jobs, "-o", output, "--resume", "--check", "a=1").code == 2
    jobs.write_text(f"A new first line\n{jobs.read_text()}")
    ran = qwenctl("batch", jobs, "-o", output, "--resume")
    assert (ran.code, "is not the job whose result" in ran.err, output.read_bytes()) == (2, True, before)


def test_resume_notices_changed_attachments_but_not_a_jobs_own_edit(qwenctl, tmp_path):
    (folder := tmp_path / "batch").mkdir()
    own, shared, jobs = folder / "own", folder / "shared", folder / "jobs"
    own.write_text("own")
    shared.write_text("shared")
    jobs.write_text(json.dumps({"prompt": script(shell(f"echo >> {own}"), "Done."), "files": [str(own)]}))
    command = ["batch", jobs, "-f", shared, "--mode", "yolo", "-o", folder / "results", "--resume"]
    qwenctl(*command).ok()
    assert ("1 done earlier" in qwenctl(*command).ok().err, own.read_text()) == (True, "own\n")
    for path in (own, shared):
        before = path.read_text()
        path.write_text("never seen")
        assert qwenctl(*command).code == 2
        path.write_text(before)
    own.rename(folder / "moved")
    qwenctl(*command, "--ignore-changes").ok()
    assert sorted(path.name for path in folder.iterdir()) == ["jobs", "moved", "results", "shared"]


def test_a_batch_changes_neither_the_settings_nor_its_jobs(qwenctl, daemon, tmp_path):
    before = daemon.settings.read_text()
    assert qwenctl("batch", input="/model scripted-too").ok().json["result"] == "ok"
    (jobs := tmp_path / "jobs").write_text(job := '{"prompt": "hi", "model": "scripted-too"}')
    assert qwenctl("batch", jobs, "--save-default").code == 2
    qwenctl("batch", jobs, "--model", "scripted", "--save-default").ok()
    with jobs.open() as stdin:
        assert qwenctl("batch", "-o", jobs, "--force", stdin=stdin).code == 2
    assert (daemon.settings.read_text(), jobs.read_text()) == (before, job)


def test_a_terminal_gets_a_progress_bar(qwenctl, tmp_path, gate):
    (tmp_path / "jobs").write_text("\n".join([script("One."), script({"text": "Two.", "gate": gate})]))
    terminal = qwenctl.on_terminal("batch", tmp_path / "jobs", "-o", tmp_path / "results")
    terminal.expect("1/2")
    gate.touch()
    assert (terminal.wait(), "2 completed in" in terminal.text) == (0, True)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('{"prompt": "a"', "not valid JSON"),
        ('{"promt": "a"}', "'promt' is not one of"),
        ('{"prompt": " "}', '"prompt" must be text'),
        ('{"id": "1", "prompt": "a"}', "the id '1' is also that of line 1"),
        ('{"prompt": "a", "files": ["missing"]}', "cannot read missing"),
        ('[{"prompt": "a"}]', "a JSON array"),
        ("// a comment", "not a JSON object"),
    ],
)
def test_the_whole_input_is_checked_first(qwenctl_for, line, said):
    heard = []
    with Server(heard.append) as server:
        ran = qwenctl_for()("batch", "--url", server.url, input=f'{{"prompt": "Fine"}}\n\n{line}\n')
    assert (ran.code, f"stdin, line 3: {said}" in ran.err, heard) == (2, True, []), ran.err


def test_job_files_as_people_save_them():
    def read(text):
        return [(job.id, job.prompt) for job in parse_jobs(text, "jobs")]

    assert read("\ufeffA \u2028 a\r\n\r\n  B  \r[WIP] C") == [(1, "A \u2028 a"), (3, "B"), (4, "[WIP] C")]
    assert read('\ufeff{"ID": "a", "Prompt": "A"}\r\n\r\n {"prompt": "B"} ') == [("a", "A"), (3, "B")]
