"""`render` and `transcript`."""

import json
import os
import signal
import subprocess

import pytest

from qwenctl.cli import second_core
from qwenctl.transcript import frames as build
from tests.rig.command import answer_text, finish
from tests.rig.daemon import eventually
from tests.rig.model import counted, script

FORMATS = ["text", "plain", "markdown", "html", "events", "blocks"]
FRAMES = build.numbered(
    build.user("Question"), build.answer("Grüße \u2028\ud83c"), build.answer("\udf89 <script>")
)
LINES = [json.dumps(frame).replace("\\u2028", "\u2028") for frame in FRAMES]


@pytest.fixture
def offline(qwenctl_for):
    return qwenctl_for()


@pytest.mark.parametrize("chosen", FORMATS)
def test_every_way_of_saving_frames_renders_alike(offline, chosen):
    clean = offline("render", "--format", chosen, input="\n".join(LINES) + "\n").ok().out
    assert ("Question" in clean, "🎉" in clean) == (True, True)
    stream = "retry: 3000\n\n: heartbeat\n\n" + "".join(
        f"id: 1\nevent: x\ndata: {line}\n\n" for line in LINES
    )
    for saved in ("\ufeff" + "\r\n\r\n".join(LINES), stream.replace("\n", "\r\n")):
        assert offline("render", "--format", chosen, input=saved).ok().out == clean


@pytest.mark.parametrize(
    ("line", "said"),
    [
        (b'{"id": 1', "not valid JSON"),
        (b"[" * 100_000, "not valid JSON (nested"),
        (b'"\xff"', "not UTF-8"),
        (b"{} {}", "not valid JSON"),
    ],
    ids=["cut", "deep", "bytes", "two"],
)
def test_a_bad_line_is_named_and_the_old_output_kept(offline, tmp_path, line, said):
    (tmp_path / "out.html").write_text("good")
    ran = offline("render", "-o", tmp_path / "out.html", input=LINES[0].encode() + b"\n\n" + line + b"\n")
    assert (ran.code, f"stdin, line 3: {said}" in ran.err, (tmp_path / "out.html").read_text()) == (
        2,
        True,
        "good",
    )


@pytest.fixture
def large(tmp_path):
    """Frames enough for a second process to read them, and for a pipe to fill."""
    words = [build.answer(f"word {number} " * 9) for number in range(9000)]
    (path := tmp_path / "large").write_text(
        "".join(json.dumps(frame) + "\n" for frame in [*FRAMES, *build.numbered(*words, start=9)])
    )
    return path


@pytest.mark.parametrize("chosen", FORMATS)
def test_a_large_file_renders_as_it_does_from_a_pipe(offline, large, chosen):
    piped = offline("render", "--format", chosen, input=large.read_bytes()).ok().out
    with large.open() as file:
        assert offline("render", "--format", chosen, stdin=file).ok().out == piped
    assert ("🎉" in piped, "word 8999" in piped) == (True, True)


def test_a_bad_line_of_a_large_file_is_named_after_all_before_it(offline, large):
    large.write_text(large.read_text() + "{cut")
    ran = offline("render", large)
    assert (ran.code, ran.out.count("word 8999")) == (2, 9)
    assert "line 9004: not valid JSON" in ran.err and "one wire frame a line" in ran.err


def test_a_large_file_renders_for_a_parent_that_ignores_its_children(offline, large):
    ran = offline("render", large, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert "word 8999" in ran.ok().out


def living(group):
    """The ids of the processes in a group that have not ended."""
    listing = subprocess.run(["ps", "-Ao", "pid=,pgid=,stat="], capture_output=True, text=True, check=True)
    rows = map(str.split, listing.stdout.splitlines())
    return {int(pid) for pid, pgid, state in rows if int(pgid) == group and state[0] != "Z"}


@pytest.mark.skipif(not second_core.is_available(), reason="one process reads the file here")
@pytest.mark.parametrize(
    ("stop", "code"),
    [
        (lambda process, reader: os.killpg(process.pid, signal.SIGINT), 130),
        (lambda process, reader: process.terminate(), 143),
        (lambda process, reader: process.kill(), -signal.SIGKILL),
        (lambda process, reader: process.stdout.close(), 141),
        (lambda process, reader: os.kill(reader, signal.SIGKILL), 1),
    ],
    ids=["ctrl-c", "terminated", "killed", "closed pipe", "reader killed"],
)
def test_a_stopped_render_is_no_success_and_leaves_no_process(offline, large, stop, code):
    process = offline.start("render", large)
    assert process.stdout.read(1)
    [reader] = living(process.pid) - {process.pid}
    stop(process, reader)
    assert finish(process).code == code
    assert eventually(lambda: not living(process.pid))


@pytest.mark.parametrize("chosen", ["events", "blocks"])
def test_our_own_output_is_not_taken_for_frames(offline, tmp_path, chosen):
    (path := tmp_path / "frames").write_text("\n".join(LINES))
    ran = offline("render", input=offline("render", path, "--format", chosen).ok().out)
    assert (ran.code, "no wire frame" in ran.err) == (2, True)
    assert (offline("render", path, "-o", path).code, path.read_text()) == (2, "\n".join(LINES))


def test_dev_stdout_is_the_open_stream_and_not_its_file(offline, tmp_path):
    with (tmp_path / "log").open("wb", buffering=0) as log:
        log.write(b"before\n")
        offline("render", "-o", "/dev/stdout", input=LINES[0], stdout=log).ok()
        log.write(b"after\n")
    assert (tmp_path / "log").read_text() == "before\nuser> Question\nafter\n"


@pytest.mark.parametrize(
    "table",
    [
        "| a | b |\n|---|---|\n| 1 | `x|y` | end |",
        "a | b\n--|:-:\n1 | 2 | 3 | end",
        "> | a |\n> |--|\n> | \\| | end",
    ],
)
def test_html_keeps_the_cells_beyond_a_tables_heading(offline, table):
    assert "<td>end</td>" in offline("render", "--format", "html", input=json.dumps(build.answer(table))).out


def test_a_live_pipe_is_rendered_as_it_comes(offline):
    process = offline.start("render", "--format", "events", stdin=subprocess.PIPE, bufsize=0)
    process.stdin.write(LINES[0].encode() + b"\n")
    assert json.loads(process.stdout.readline())["text"] == "Question"
    assert finish(process).ok().out == ""


def test_a_transcript_is_whole_and_leaves_the_session_closed(qwenctl_for, any_daemon, tmp_path):
    qwenctl = qwenctl_for(any_daemon)
    qwenctl("prompt", script({"text": counted(9000)})).ok()
    qwenctl("prompt", "-c", script("Second.")).ok()
    assert (
        answer_text(qwenctl("transcript", "last", "--format", "events").ok().lines)
        == counted(9000) + "Second."
    )
    kinds = [block["kind"] for block in qwenctl("transcript", "last", "--json").ok().json]
    assert kinds == ["user", "assistant"] * 2
    qwenctl("transcript", "last", "-o", tmp_path / "page.HTML").ok()
    page = (tmp_path / "page.HTML").read_text()
    assert (page.lower().startswith("<!doctype html"), f"<p>{counted(9000)}</p>" in page) == (True, True)
    assert any_daemon.is_left_clean()
