import os
import random

import pytest

from tests.rig.command import finish

MIXED_TEXT = "\ufeffone\r\ntwo\nthree é".encode()
EVERY_BYTE = bytes(range(256))


@pytest.mark.parametrize("served", ["new", "old"], indirect=True)
def test_any_bytes_go_up_and_come_back(run, served, tmp_path):
    for name, content in {"empty": b"", "a b&c=%41#?+é.txt": MIXED_TEXT, "-bin": EVERY_BYTE}.items():
        run("file", "put", "--", "-", name, input=content).ok()
        assert (run.cwd / name).read_bytes() == content
        assert not (served.workspace / name).exists()
        run("file", "get", "-o", tmp_path, "--", name).ok()
        assert (tmp_path / name).read_bytes() == content
    assert run("file", "cat", "./-bin").ok().stdout == EVERY_BYTE


@pytest.mark.parametrize("served", ["new", "old"], indirect=True)
def test_nothing_is_overwritten_or_renamed_unasked(run, tmp_path):
    folder = run.cwd / "kept"
    folder.mkdir()
    (folder / "text").write_bytes(MIXED_TEXT)
    (folder / "binary").write_bytes(EVERY_BYTE)
    local = tmp_path / "text"
    local.write_bytes(b"new\n")

    refused = run("file", "put", local, "kept")
    assert refused.code == 2 and "--force" in refused.err
    assert run("file", "get", "kept/binary", "-o", local).code == 2
    impossible = run("file", "put", local, "kept/binary", "--force")
    assert impossible.code == 1 and "cannot replace" in impossible.err
    run("file", "put", local, "kept", "--force").ok()  # takes neither the old BOM nor the old line ends
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {
        "text": b"new\n",
        "binary": EVERY_BYTE,
    }


def test_a_big_file_shows_progress_and_arrives_whole(new, in_second, tmp_path):
    run, content = in_second(new), random.Random(1).randbytes(6 << 20)
    (tmp_path / "big").write_bytes(content)
    assert (
        run("file", "put", tmp_path / "big", "made/for/it/", "--json").ok().json["path"] == "made/for/it/big"
    )
    (tmp_path / "big").write_bytes(b"replace me")
    terminal = run.on_terminal("file", "get", "made/for/it/big", "-o", tmp_path / "big", "--force")
    assert terminal.wait() == 0 and "/6.0 MiB" in terminal.text
    assert (tmp_path / "big").read_bytes() == content

    # The pipe fills, which holds the download while the file is changed in place.
    reading = run.start("file", "cat", "made/for/it/big")
    os.read(reading.stdout.fileno(), 1)
    with (run.cwd / "made/for/it/big").open("r+b") as file:
        file.write(b"changed")
    ran = finish(reading)
    assert ran.code == 1 and "changed while" in ran.err


def test_the_old_daemon_says_what_it_cannot_store(old, in_second):
    run = in_second(old)
    assert "cannot create the folder" in run("file", "put", "-", "absent/x", input=b"x").err
    assert "limit of 5 MiB" in run("file", "put", "-", "huge", input=bytes(6 << 20)).err
    assert not (run.cwd / "huge").exists()


def test_listing_globbing_and_stat(run):
    for name in ("tree/b.py", "tree/a/c.py"):
        (run.cwd / name).parent.mkdir(parents=True, exist_ok=True)
        (run.cwd / name).write_text("abc")
    assert run("file", "list", "tree").ok().out == "a\tdirectory\nb.py\tfile\n"
    assert run("file", "glob", "tree/**/*.py").ok().out == "tree/a/c.py\ntree/b.py\n"
    assert run("file", "stat", "tree/b.py", "--json").ok().json["sizeBytes"] == 3


def test_failures_have_their_exit_codes(new, qwenctl_for):
    run = qwenctl_for(new)
    (run.cwd / "crowd").mkdir()
    for number in range(2001):
        (run.cwd / "crowd" / str(number)).touch()
    cut = run("file", "list", "crowd", "--json")
    assert (cut.code, cut.json["error"]["code"], len(cut.json["entries"])) == (1, "truncated", 2000)
    assert run("file", "get", "absent").code == 5
    assert run("file", "cat", "../second").code == 2
    (run.cwd / "dangling").symlink_to("nowhere")
    assert run("file", "put", "-", "dangling", input=bytes(1 << 20)).code == 2
    assert [path.name for path in run.cwd.glob("dangling*")] == ["dangling"]


def test_cat_sends_no_escapes_to_a_terminal(new, qwenctl_for):
    run = qwenctl_for(new)
    (run.cwd / "escapes").write_text("a\x1b]0;title\x07b\x1b[2Jc\n")
    terminal = run.on_terminal("file", "cat", "escapes")
    assert terminal.wait() == 0 and terminal.raw == b"abc\r\n"
