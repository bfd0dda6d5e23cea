"""`make bench`: qwenctl beside its peers, on the real daemon with an instant model.

Name sections to run only those: python -m benchmarks.run prompt frames.
`long_batch`, `large`, `jobs` and `commands` run only when named.
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks import inputs
from benchmarks.timing import Figure, compare, report, run_once
from tests.rig.command import MEASURE, QWENCTL, Qwenctl, finish
from tests.rig.daemon import CURRENT, NODE_MODULES, Daemon, offline_env
from tests.rig.model import Model, script

PEERS = Path(__file__).parent / "peers"
BARE = [sys.executable, PEERS / "bare.py"]
SDK = ["node", PEERS / "sdk.mjs"]
ON_A_TERMINAL = [
    "env",
    "TERM=xterm",
    sys.executable,
    "-c",
    "import pty, sys; exit(pty.spawn(sys.argv[1:]) > 0)",
]
QWEN = ["node", CURRENT]


class Bench:
    def __init__(self, root, model, daemon):
        self.root, self.model, self.daemon = root, model, daemon
        self.qwenctl = Qwenctl(root / "user", daemon)
        self.env = {**self.qwenctl.env, **offline_env(daemon.home)}
        del self.env["NODE_OPTIONS"]  # it would slow the peers; their settings keep them off the network

    def compare(self, work, commands, *, rounds, expected):
        report(
            work, compare(commands, rounds=rounds, expected=expected, env=self.env, cwd=self.daemon.workspace)
        )

    def prompt(self):
        commands = {
            "qwenctl": [QWENCTL, "prompt", "Hello"],
            "bare script": [*BARE, "prompt", "Hello"],
            "SDK script": [*SDK, "prompt", "Hello"],
            "`qwen -p`": [*QWEN, "-p", "Hello"],
        }
        self.compare("One prompt", commands, rounds=15, expected="ok")

    def batch(self, count=12, rounds=5):
        (jobs := self.root / "jobs").write_text("Hello\n" * count)
        four_at_a_time = ["xargs", "-a", jobs, "-P", "4", "-n", "1"]
        with self.managed_daemon() as on_managed:
            commands = {
                "qwenctl": [*on_managed, QWENCTL, "batch", jobs, "-j", "4"],
                "bare script": [*on_managed, *BARE, "batch", jobs],
                "qwenctl on a plain `qwen serve`": [QWENCTL, "batch", jobs, "-j", "4"],
                "`qwen -p`": [*four_at_a_time, *QWEN, "-p"],
                "`qwen -p` with one V8 thread": [*four_at_a_time, "node", "--v8-pool-size=1", CURRENT, "-p"],
            }
            self.compare(f"{count} prompts, 4 at a time", commands, rounds=rounds, expected="ok")

    @contextmanager
    def managed_daemon(self):
        """The daemon that qwenctl starts by default. Gives the words that point a command at it."""
        env = {**self.env, "QWEN_DAEMON_URL": None, "PATH": f"{NODE_MODULES / '.bin'}:{self.env['PATH']}"}
        self.qwenctl("daemon", "start", env=env).ok()
        try:
            [path] = self.qwenctl.home.rglob("daemon.json")
            record = json.loads(path.read_text())
            yield ["env", f"QWEN_DAEMON_URL={record['url']}", f"QWEN_SERVER_TOKEN={record['token']}"]
        finally:
            self.qwenctl("daemon", "stop", env=env).ok()

    def long_batch(self):
        self.batch(60, rounds=1)

    def sessions(self):
        workspace = self.daemon.workspaces[1]
        session_id = self.qwenctl("prompt", "Hello", "--json", "-w", workspace).ok().json["sessionId"]
        commands = {
            "qwenctl": [QWENCTL, "session", "list", "--json", "-w", workspace],
            "bare script": [*BARE, "list", workspace],
            "SDK script": [*SDK, "list", workspace],
        }
        for total, more in ((20, 19), (1000, 980)):
            inputs.copy_session(self.daemon, session_id, more)
            self.compare(f"List {total:,} sessions", commands, rounds=15, expected=session_id)

    def frames(self):
        """Larger chunks leave more of the frames to tool calls, in which the SDK is quadratic."""
        for chunk_size in (14, 50):
            self._render(100_000, chunk_size, ("events", "text", "markdown"), with_peers=True)

    def _render(self, count, chunk_size, formats, *, with_peers=False):
        turn = inputs.record_turn(self.daemon, chunk_size)
        path = inputs.write_frames(self.root / "frames.jsonl", turn, count)
        calls = count * sum('"tool_call"' in json.dumps(frame) for frame in turn) // len(turn)
        for chosen in formats:
            commands = {"qwenctl": [QWENCTL, "render", path, "--format", chosen]}
            if with_peers and chosen == "events" and shutil.which("jq"):
                commands["`jq -c .`"] = ["jq", "-c", ".", path]
            if with_peers:
                commands["SDK script"] = [*SDK, chosen, path]
            work = (
                f"{count:,} frames ({path.stat().st_size >> 20} MB, {round(calls, -2):,} calls) to {chosen}"
            )
            self.compare(work, commands, rounds=3 if with_peers else 1, expected=inputs.LAST_WORDS)

    def latency(self):
        """From the daemon's stamp on a frame, which is rounded down, to our line in a pipe."""
        process = self.qwenctl.start("prompt", script({"words": 2000, "pace": 0.005}), "--events")
        arrivals = [(time.time() * 1000, line) for line in process.stdout]
        finish(process).ok()
        events = [(now, json.loads(line)) for now, line in arrivals]
        delays = [
            now - event["serverTimestamp"] for now, event in events if event["type"] == "assistant.text.delta"
        ]
        points = statistics.quantiles(delays, n=100)
        figures = f"median {points[49]:.1f} ms, 99th percentile {points[98]:.1f} ms"
        print(f"| A frame to its line | qwenctl | {figures} | | |")

    def large(self):
        self._render(100_000, 14, ("plain", "html", "blocks"))
        self._render(1_000_000, 14, ("events", "text", "markdown"))
        answer = inputs.split((inputs.PROSE + inputs.CODE) * 1700, 1000)
        self.model.unscripted = lambda body: {"chunks": [*answer, inputs.LAST_WORDS]}
        commands = {
            "qwenctl": [QWENCTL, "prompt", "Hello"],
            "bare script": [*BARE, "prompt", "Hello"],
            "qwenctl on a terminal": [*ON_A_TERMINAL, QWENCTL, "prompt", "Hello"],
        }
        self.compare("A 1 MB answer", commands, rounds=3, expected=inputs.LAST_WORDS)
        self.model.unscripted = lambda body: "ok"

    def jobs(self):
        for count in (100, 1000):
            (jobs := self.root / "jobs").write_text("Hello\n" * count)
            started = time.perf_counter()
            command = [*MEASURE, QWENCTL, "batch", jobs]
            megabytes = float(run_once(command, f'"id":{count},', env=self.env)[1].split()[-1])
            report(f"A batch of {count:,}", {"qwenctl": Figure(time.perf_counter() - started, megabytes)})
            assert self.daemon.is_left_clean()

    def commands(self):
        """Each group's usual command, in a workspace with 1,000 saved sessions. The oldest is looked for."""
        subprocess.run(["git", "init", "-q"], cwd=self.daemon.workspace, check=True)
        session_id = self.qwenctl("prompt", "Hello", "--name", "Named", "--json").ok().json["sessionId"]
        inputs.copy_session(self.daemon, session_id, 999)
        oldest = self.qwenctl("session", "list", "--json").ok().json[-1]["sessionId"]
        lists = "workspace model agent tool skill setting file extension schedule mcp permission profile"
        lines = [
            *("--version", "--help", "doctor", "daemon status", "auth status", "git status", "api /health"),
            *(f"{group} list" for group in lists.split()),
            *(
                "prompt -c Hello",
                "wait last",
                "transcript last",
                "events last --no-follow",
                "session stats last",
            ),
            *("session search Hello --limit 10", "transcript OLDEST", "transcript PREFIX"),
        ]
        for line in lines:
            command = [QWENCTL, *line.replace("OLDEST", oldest).replace("PREFIX", oldest[:8]).split()]
            self.compare(f"`{line}`", {"qwenctl": command}, rounds=3, expected="")


def main(sections):
    with tempfile.TemporaryDirectory() as folder, Model() as model:
        root = Path(folder)
        # Warm for every client: without this the peers would restart the daemon's agent with each prompt.
        with Daemon(root, f"{model.url}/v1", workspaces=("project", "second")) as daemon:
            bench = Bench(root, model, daemon)
            print(
                "| Work | Run by | Time | Peak memory | Times qwenctl's |\n|---|---|---|---|---|", flush=True
            )
            for section in sections or ("prompt", "batch", "sessions", "frames", "latency"):
                getattr(bench, section)()


if __name__ == "__main__":
    main(sys.argv[1:])
