"""The daemon empties a settings file that does not parse. No command may lead it there."""

import pytest

import qwenctl
from qwenctl.client import settings
from qwenctl.client.session_handle import SessionHandle
from qwenctl.errors import InputError
from tests.rig.daemon import eventually
from tests.rig.model import script, shell

MISTYPED = b'// Ours\n{"permissions": {"deny": ["Bash(touch *)",]}}'


@pytest.fixture
def path(run):
    run("mcp", "list").ok()  # an agent that is still starting reads the file by itself
    path = run.cwd / ".qwen" / "settings.json"
    before = path.read_bytes()
    yield path
    path.write_bytes(before)


@pytest.mark.parametrize("served", ["new", "old"], indirect=True)
def test_commands_that_would_read_it_refuse(run, served, path):
    saved = run("prompt", "Hello", "--json").ok().json["sessionId"]
    path.write_bytes(MISTYPED)
    for line in (
        *("prompt Hello", "doctor", "daemon start", "mcp reload", "permission rules", "model list"),
        *("setting list", "extension list", f"transcript {saved}", f"session stats {saved}"),
    ):
        ran = run(*line.split())
        assert (line, ran.code, "line 2" in ran.out + ran.err, path.read_bytes()) == (line, 2, True, MISTYPED)
    with pytest.raises(InputError, match="line 2"):
        settings.list_all(qwenctl.connect(served.url, token=served.token, workspace=str(run.cwd)))


def test_utf16_counts_as_broken(run, path):
    path.write_text('{"tools": {}}', "utf-16")
    assert (run("setting", "list").code, path.read_text("utf-16")) == (2, '{"tools": {}}')


def test_work_can_be_watched_and_stopped_and_the_file_mended(run, served, path, tmp_path):
    with SessionHandle.create(served.connect(workspace=str(run.cwd))) as live:
        run(
            "prompt",
            script(shell("touch made")),
            "-s",
            live.id,
            "--detach",
            "--approve",
            "wait",
            "--mode",
            "default",
        ).ok()
        eventually(lambda: run("permission", "list", "--json").ok().json)
        path.write_bytes(MISTYPED)
        for line in ("session list", "permission list", f"session context {live.id}"):
            run(*line.split()).ok()
        assert run("prompt", "Hello", "-s", live.id).code == 2
        run("session", "cancel", live.id).ok()
        run("session", "close", live.id).ok()
    assert path.read_bytes() == MISTYPED
    (mended := tmp_path / "mended").write_text("{}")
    run("file", "put", mended, ".qwen/settings.json", "--force").ok()
    run("setting", "list").ok()


def test_a_turn_that_breaks_it_keeps_the_file_and_the_answer(run, path):
    steps = script(shell("printf , >> .qwen/settings.json"), "Edited.")
    ran = run("prompt", steps, "--approve", "all", "--json")
    assert (ran.code, ran.json["error"]["code"], ran.json["result"]) == (2, "bad_settings", "Edited.")
    assert path.read_text().endswith("},")
