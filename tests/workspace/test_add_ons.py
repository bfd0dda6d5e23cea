import json
import shutil

import pytest

from qwenctl.client.session_handle import SessionHandle


def write_extension(folder, **fields):
    folder.mkdir(parents=True)
    manifest = {"name": folder.name, "version": "1.2.0", **fields}
    (folder / "qwen-extension.json").write_text(json.dumps(manifest))
    return folder


@pytest.mark.parametrize("served", ["new", "old"], indirect=True)
def test_skills(run, served, tmp_path):
    folder = tmp_path / "any name"
    (folder / "data").mkdir(parents=True)
    (folder / "SKILL.md").write_bytes(b"---\r\nname: notes\r\ndescription: Takes notes\r\n---\r\nWrite.\r\n")
    (folder / "data/blob").write_bytes(b"\0\xff")
    installed = run.cwd / ".qwen/skills/notes"
    # A session keeps the agent running, and the old daemon's own list stale.
    with SessionHandle.create(served.connect(workspace=str(run.cwd))):
        run("skill", "install", folder).ok()
        assert (installed / "data/blob").read_bytes() == b"\0\xff"
        again = run("skill", "install", shutil.make_archive(tmp_path / "notes", "zip", folder))
        assert again.code == 2 and "already installed" in again.err
        assert len(run("skill", "disable", "notes", "--json").ok().json["results"]) == 1
        assert "notes\tno\tworkspace\tTakes notes\n" in run("skill", "list").ok().out
        run("skill", "enable", "notes").ok()
        assert run("skill", "show", "notes", "--json").ok().json["status"] == "ok"
        assert run("skill", "enable", "loop").code == 1  # the user's settings disable it
        run("skill", "install", folder, "--scope", "user", "--force").ok()
        run("skill", "remove", "notes", "--scope", "user", "--yes").ok()
        assert (installed.exists(), (served.home / ".qwen/skills/notes").exists()) == (True, False)
        assert run("skill", "remove", "notes", "--scope", "user", "--yes").code == 5
        run("skill", "remove", "notes", "--yes").ok()
    assert not installed.exists()


def test_installing_extensions(new, in_second, tmp_path):
    run = in_second(new)
    folder = write_extension(tmp_path / "from-folder")
    assert run("extension", "install", folder).code == 2
    run(
        "extension", "install", "from-folder", "--yes", "--scope", "workspace", "-w", run.cwd, cwd=tmp_path
    ).ok()
    archive = shutil.make_archive(tmp_path / "packed", "gztar", write_extension(tmp_path / "packed"))
    assert run("extension", "install", archive, "--yes").ok().out == "Installed packed 1.2.0.\n"
    listed = run("extension", "list").ok().out
    assert "from-folder\t1.2.0\tyes\tdisabled\n" in listed and "packed\t1.2.0\tyes\tenabled\n" in listed

    twice = run("extension", "install", folder, "--yes", "--json")
    assert twice.code == 2 and "already installed" in twice.json["error"]["message"]
    asking = write_extension(
        tmp_path / "asking", settings=[{"name": "Key", "description": "", "envVar": "K"}]
    )
    stopped = run("extension", "install", shutil.make_archive(asking, "zip", asking), "--yes")
    assert stopped.code == 1 and "asks for Key" in stopped.err
    assert "Did you mean packed?" in run("extension", "remove", "pakced", "--yes").err


def test_the_old_daemon_says_that_it_cannot_install_from_a_folder(old, in_second, tmp_path):
    ran = in_second(old)("extension", "install", write_extension(tmp_path / "demo"), "--yes")
    assert ran.code == 1 and "cannot install" in ran.err


def test_managing_an_extension(run, served):
    folder = write_extension(served.home / ".qwen/extensions/demo")
    row = run("extension", "disable", "demo", "--json").ok().json
    assert (row["effectiveActivation"], row["defaultActivation"]) == ("disabled", "enabled")
    assert "enabled\tyes\n" in run("extension", "show", "demo", cwd=served.workspace).ok().out
    assert "is disabled in this" in run("extension", "enable", "demo", "--scope", "user").ok().out
    assert "is enabled in this" in run("extension", "reset", "demo").ok().out
    assert "demo\tnot updatable\n" in run("extension", "check").ok().out
    assert run("extension", "update", "demo").code == 1
    run("extension", "remove", "demo", "--yes").ok()
    assert not folder.exists()
