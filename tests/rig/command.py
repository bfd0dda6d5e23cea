"""The installed `qwenctl`, run as a user would: in a pipe or on a terminal."""

import fcntl
import json
import os
import pty
import re
import select
import socket
import struct
import subprocess
import sys
import termios
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tests.rig.daemon import eventually

QWENCTL = str(Path(sys.executable).with_name("qwenctl"))

# A small parent, since a process inherits the peak memory of the one that started it.
MEASURE = [
    sys.executable,
    "-c",
    "import resource, subprocess, sys; code = subprocess.call(sys.argv[1:]);"
    "peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss;"
    "print(peak / (1 << (20 if sys.platform == 'darwin' else 10)), file=sys.stderr); sys.exit(code)",
]


@dataclass
class Ran:
    code: int
    stdout: bytes
    err: str

    @property
    def megabytes(self):
        """The peak memory of a `measured` run."""
        return float(self.err.splitlines()[-1])

    @property
    def out(self):
        return self.stdout.decode()

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def lines(self):
        return [json.loads(line) for line in self.stdout.splitlines()]

    def ok(self):
        assert self.code == 0, self.err
        return self


class Qwenctl:
    """Runs commands for a user whose home is `home`, against `daemon` if there is one.

    In `env`, None removes a variable.
    """

    def __init__(self, home, daemon=None):
        home.mkdir(parents=True, exist_ok=True)
        self.home = home
        # A port of our own that refuses connections. It keeps tests away from a daemon at the usual address.
        self._reserved = socket.socket()
        self._reserved.bind(("127.0.0.1", 0))
        self.dead_url = f"http://127.0.0.1:{self._reserved.getsockname()[1]}"
        self.cwd = daemon.workspace if daemon else home
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "XDG_CONFIG_HOME": str(home / "config"),
            "XDG_STATE_HOME": str(home / "state"),
            "XDG_DATA_HOME": str(home / "data"),
            "QWENCTL_DEFAULT_URL": self.dead_url,
            "QWEN_DAEMON_URL": daemon and daemon.url,
            "QWEN_SERVER_TOKEN": daemon and daemon.token,
        }
        self._started = []

    def __call__(self, *args, input=None, **options):
        if input is not None:
            options["stdin"] = subprocess.PIPE
        return finish(self.start(*args, **options), input.encode() if isinstance(input, str) else input)

    def start(self, *args, env=None, cwd=None, measured=False, **options):
        merged = {name: value for name, value in {**self.env, **(env or {})}.items() if value is not None}
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [
                *(MEASURE if measured else []),
                QWENCTL,
                *(arg if isinstance(arg, bytes) else str(arg) for arg in args),
            ],
            env=merged,
            cwd=cwd or self.cwd,
            start_new_session=True,  # so that it never finds the terminal that runs the tests
            **{**pipes, **options},
        )
        self._started.append(process)
        return process

    def on_terminal(self, *args, **options):
        return Terminal(self, args, **options)

    def kill_leftovers(self):
        self._reserved.close()
        for process in self._started:
            process.kill()
            process.wait()


def finish(process, input=None):
    stdout, stderr = process.communicate(input, timeout=90)
    ran = Ran(process.returncode, stdout or b"", (stderr or b"").decode())
    assert "Traceback" not in ran.err, ran.err
    return ran


class Terminal:
    """A command on a pseudo-terminal. `raw` is all that it wrote, and `text` that without escapes."""

    def __init__(self, qwenctl, args, *, rows=24, columns=100, env=None, **options):
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        self.raw = b""
        self.process = qwenctl.start(
            *args,
            env={"TERM": "xterm-256color", **(env or {})},
            preexec_fn=lambda: fcntl.ioctl(slave, termios.TIOCSCTTY, 0),
            **{"stdin": slave, "stdout": slave, "stderr": slave, **options},
        )
        os.close(slave)

    @property
    def text(self):
        with suppress(OSError):  # the command has closed its end
            while select.select([self._master], [], [], 0)[0] and (piece := os.read(self._master, 65536)):
                self.raw += piece
        return re.sub(r"\x1b\[[0-?]*[ -/]*[@-~]|\r", "", self.raw.decode(errors="replace"))

    def expect(self, text):
        try:
            eventually(lambda: text in self.text, 30)
        except AssertionError:
            raise AssertionError(f"{text!r} never appeared in:\n{self.text}") from None

    def type(self, keys):
        os.write(self._master, keys.encode())

    def wait(self):
        """The exit code."""
        eventually(lambda: (self.text, self.process.poll())[1] is not None, 60)
        assert "Traceback" not in self.text, self.text
        return self.process.returncode


def read_events_until(process, text):
    """The JSON lines of an unbuffered process, up to the answer text that holds `text`."""
    events = []
    while not (events and events[-1]["type"] == "assistant.text.delta" and text in events[-1]["text"]):
        line = process.stdout.readline()
        assert line, process.stderr.read()
        events.append(json.loads(line))
    return events


def answer_text(events):
    return "".join(event["text"] for event in events if event["type"] == "assistant.text.delta")
