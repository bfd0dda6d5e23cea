"""`render` and `transcript`."""

import json
import subprocess

import pytest

from qwenctl.transcript import frames as build
from tests.rig.command import answer_text, finish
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
