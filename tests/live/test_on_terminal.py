"""`prompt` on the real daemon, seen through a terminal emulator with its scrollback."""

import fcntl
import json
import re
import signal
import struct
import termios

import pyte
import pytest

from tests.rig.daemon import eventually
from tests.rig.model import script, shell, subagent, write_file


@pytest.fixture(scope="module")
def daemon(start_module_daemon):
    return start_module_daemon(settings={"tools": {"todoWrite": {"enabled": True}}})


def emulated(terminal, rows=24, columns=100):
    assert terminal.text
    screen = pyte.HistoryScreen(columns, rows, history=10_000)
    pyte.ByteStream(screen).feed(terminal.raw)
    return screen


def seen(terminal, **size):
    """The scrollback and the screen."""
    screen = emulated(terminal, **size)
    above = ["".join(row[column].data for column in range(screen.columns)) for row in screen.history.top]
    return "\n".join(line.rstrip() for line in above + screen.display).strip()


def echoes(terminal):
    return bool(termios.tcgetattr(terminal._master)[3] & termios.ECHO)


def test_a_turn_with_tools(qwenctl, daemon):
    notes = daemon.workspace / "notes.txt"
    states = ["completed", "in_progress", "pending"]
    to_dos = [{"id": state, "content": f"Step {state}", "status": state} for state in states]
    steps = script(
        {"thought": "Let me see. " * 50, "tool": "todo_write", "args": {"todos": to_dos}},
        write_file(notes, "note\n" * 40, text="Writing **notes**."),
        shell("seq 100; exit 3"),
        subagent(shell("touch inner"), "Found it."),
        {"chunks": ["Use `Vec<T>` \x1b]0;ti", "tle\x07\x1b[", "2J[red]\n\n```python\nimport os\n```"]},
    )
    terminal = qwenctl.on_terminal("prompt", steps, "--approve", "all")
    assert terminal.wait() == 0
    screen = seen(terminal)
    assert screen.startswith("∴ Let me see.") and screen.count("Let me see") < 20
    assert "  ✓ Step completed\n  ▸ Step in_progress\n  ☐ Step pending\n\nWriting notes.\n" in screen
    assert re.search(r"✓ WriteFile .*notes.txt \+40\n.*\n(  │ \+note\n){13}  │ … 27 more lines\n", screen)
    assert "✗ Shell seq 100; exit 3\n  │ … 96 earlier lines\n" in screen
    assert "  │ 100\n  │ exit code 3\n" in screen
    assert "✓ Agent Look into it\n  ✓ Shell touch inner\n  │ Found it.\n" in screen
    assert "Use Vec<T> [red]\n" in screen and "\nimport os\n" in screen
    assert re.search(r"\n\n✓ Done · session \w{8} · [\d.ms ]+ · \d00 tokens in, \d0 out$", screen)
    assert "SCRIPT" not in terminal.text and "●" not in screen
    assert b"\x1b[35mimport" in terminal.raw and b"\x1b]" not in terminal.raw
    assert b" \r\n" not in terminal.raw


def test_an_answer_taller_than_the_screen_shows_each_line_once(qwenctl, model, monkeypatch):
    words = (f"w{number}x" for number in range(1000))
    blocks = [("", "{} ", 400), ("\n```sh\n", "echo {}\n", 40), ("```\n", "- 中文 {}\n", 40)]
    blocks.append(("\n| a |\n|-|\n", "| {} |\n", 40))
    chunks = [start * (at == 0) + form.format(next(words)) for start, form, n in blocks for at in range(n)]
    monkeypatch.setattr(model, "unscripted", lambda body: {"chunks": chunks, "pace": 0.002})
    size = {"rows": 8, "columns": 40}
    terminal = qwenctl.on_terminal("prompt", "Go on", "-v", **size)
    terminal.expect("w3x")
    terminal.type("\n\n")
    assert terminal.wait() == 0
    screen = seen(terminal, **size)
    assert re.findall(r"w(\d+)x", screen) == list(map(str, range(520)))
    assert "* POST /session 200" in screen and "Writing" not in screen


def test_a_resize_and_ctrl_c_leave_the_terminal_in_order(qwenctl, tmp_path):
    step = {"text": "Half a " + "sentence " * 8, "gate": str(tmp_path / "end")}
    terminal = qwenctl.on_terminal("prompt", script(step))
    eventually(lambda: "Writing" in terminal.text and "Half a sentence" in terminal.text, 30)
    assert emulated(terminal).cursor.hidden and not echoes(terminal)
    fcntl.ioctl(terminal._master, termios.TIOCSWINSZ, struct.pack("4H", 24, 30, 0, 0))
    terminal.expect("Half a sentence sentence\n")
    terminal.type("\x03")
    assert terminal.wait() == 128 + signal.SIGINT
    (tmp_path / "end").touch()
    screen = seen(terminal)
    assert screen.count("sentence") == 8 and "⊘ Stopped" in screen and "Writing" not in screen
    assert not emulated(terminal).cursor.hidden and echoes(terminal)


def test_what_a_question_showed_is_not_shown_again(qwenctl, daemon):
    steps = script(
        write_file(daemon.workspace / "asked.txt", "only once\n", text="First."), shell("touch no")
    )
    terminal = qwenctl.on_terminal("prompt", steps)
    terminal.expect("Allow?")
    assert not emulated(terminal).cursor.hidden
    terminal.type("y\n")
    eventually(lambda: terminal.text.count("Allow?") == 2, 30)
    terminal.type("n\n")
    assert terminal.wait() == 6
    screen = seen(terminal)
    assert screen.startswith("First.\n\nThe agent wants") and screen.count("+only once") == 1
    assert "[y/N] y\n\n✓ WriteFile" in screen and "✗ Shell touch no (refused)\n\n✗ Refused · " in screen


def test_a_refused_plan_on_a_dumb_terminal_with_stderr_elsewhere(qwenctl, tmp_path):
    plan = "".join(f"{number}. Step **{number}**\n" for number in range(1, 31))
    steps = script({"tool": "exit_plan_mode", "args": {"plan": plan}})
    with (tmp_path / "log").open("wb") as log:
        terminal = qwenctl.on_terminal(
            "prompt", steps, "--mode", "plan", "-v", env={"TERM": "dumb"}, stderr=log
        )
        assert terminal.wait() == 6
    assert re.findall(r"Step (\d+)", terminal.text) == list(map(str, range(1, 31)))
    assert b"\x1b" not in terminal.raw and "POST" not in terminal.text
    assert "POST /session" in (tmp_path / "log").read_text()


def test_a_repaired_answer_ends_with_the_json_and_no_color_means_none(qwenctl, model, monkeypatch, tmp_path):
    (tmp_path / "schema.json").write_text('{"required": ["verdict"]}')
    monkeypatch.setattr(model, "unscripted", lambda body: '```json\n{"verdict": "*fine*"}\n```')
    options = "--schema", tmp_path / "schema.json"
    terminal = qwenctl.on_terminal("prompt", script("No idea."), *options, env={"NO_COLOR": "1"})
    assert terminal.wait() == 0
    screen = seen(terminal)
    assert "Asking for a repair" in screen and "✓ Done" in screen
    assert screen.count("verdict") == 1
    assert json.loads(screen.rpartition("\n\n")[2]) == {"verdict": "*fine*"}
    assert not re.search(rb"\x1b\[[\d;]*m", terminal.raw)


def test_a_dropped_attempt_is_named_and_the_answer_follows(qwenctl):
    step = {"first": {"text": "A false start", "finish": None}, "text": "The real thing."}
    terminal = qwenctl.on_terminal("prompt", script(step))
    assert terminal.wait() == 0
    assert re.search(
        r"an attempt that was dropped.*\s+The answer is:\s+The real thing.\s+✓ Done", seen(terminal)
    )
