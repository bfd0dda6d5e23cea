"""The real daemon on loopback, with a scratch home and workspace."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from qwenctl.client import sessions
from qwenctl.client.connection import Connection

RIG = Path(__file__).parent
NODE_MODULES = RIG / "node" / "node_modules"
CURRENT = NODE_MODULES / "@qwen-code" / "qwen-code" / "cli-entry.js"
OLDEST = NODE_MODULES / "qwen-code-oldest" / "cli-entry.js"
TOKEN = "rig-token-5f1c9a7e"
MODELS = ("scripted", "scripted-too")


def eventually(check, seconds=15):
    """The first true value of `check()`."""
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (value := check()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(pause := min(pause * 1.5, 0.3))
    return value


def write_home(home, model_url, settings=None, models=MODELS):
    """Make `home` the home of a Qwen Code user whose model is at `model_url`."""
    providers = [{"id": name, "name": name, "baseUrl": model_url, "envKey": "RIG_API_KEY"} for name in models]
    merged = {
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False},
        "security": {"auth": {"selectedType": "openai"}},
        "model": {"name": models[0]},
        "modelProviders": {"openai": providers},
        # On a pseudo-terminal, the daemon now and then kills a quick command with SIGHUP.
        "tools": {"approvalMode": "default", "shell": {"enableInteractiveShell": False}},
        "ui": {"enableFollowupSuggestions": False},
        "memory": {"enableManagedAutoDream": False, "enableManagedAutoMemory": False},
    }
    for section, values in (settings or {}).items():
        merged[section] = {**merged.get(section, {}), **values}
    (home / ".qwen").mkdir(parents=True, exist_ok=True)
    (home / ".qwen" / "settings.json").write_text(json.dumps(merged, indent=2))


def offline_env(home):
    """The whole environment of a `qwen` process that must stay on this machine."""
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "RIG_API_KEY": "unused",
        "QWEN_CODE_DISABLE_PRECONNECT": "1",
        "NODE_OPTIONS": f"--require {json.dumps(str(RIG / 'offline.cjs'))}",
    }


class Daemon:
    """`qwen serve` with its files under `root`. `workspaces` names its folders, the primary first."""

    def __init__(
        self,
        root,
        model_url,
        *args,
        entry=CURRENT,
        token=TOKEN,
        settings=None,
        env=None,
        workspaces=("project",),
        keeps_agent=True,
    ):
        assert entry.exists() and shutil.which("node"), "the daemon is not installed: run `make setup`"
        root = root.resolve()
        self.home, self.log = root / "home", root / "daemon.log"
        self.settings = self.home / ".qwen" / "settings.json"
        self.workspaces = [root / name for name in workspaces]
        self.workspace = self.workspaces[0]
        self.entry, self.token, self.port = entry, token, 0
        self.env = {
            **offline_env(self.home),
            **({"QWEN_SERVER_TOKEN": token} if token else {}),
            **(env or {}),
        }
        # On a busy machine the agent takes longer to start than the daemon usually allows.
        self._args = [*args, "--initialize-timeout-ms", "60000"]
        if keeps_agent:  # the daemon's own habit is to stop it with the last session, which costs a second
            self._args += ["--channel-idle-timeout-ms", "600000"]
        for workspace in self.workspaces:
            workspace.mkdir(parents=True, exist_ok=True)
            self._args += ["--workspace", str(workspace)]
        write_home(self.home, model_url, settings)

    def start(self, *, wait_for_boot=True):
        """Start it; after a stop, on the same port."""
        command = ["node", str(self.entry), "serve", "--no-web", "--port", str(self.port), *self._args]
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                command,
                cwd=self.workspace,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            self.url, self.port = eventually(self._address, 60).groups()
            if wait_for_boot and self.url.startswith("http:"):
                eventually(
                    lambda: self.connect().request("GET", "/health?deep=1", check=False).status == 200, 60
                )
        except BaseException:
            self.stop()
            raise
        return self

    def _address(self):
        assert self.process.poll() is None, self.log.read_text()
        return re.search(r"listening on (https?://[\d.]+:(\d+))", self.log.read_text())

    def stop(self, how=signal.SIGTERM):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, how)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(5)
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.stop()

    def connect(self, **options):
        return Connection(self.url, token=self.token, **options)

    def running_session(self):
        """The id of a session of the primary workspace in which a turn runs, once there is one."""

        def find():
            rows = sessions.list_page(self.connect(), size=5)["sessions"]
            return next((row["sessionId"] for row in rows if row["hasActivePrompt"]), None)

        return eventually(find, 30)

    def live_sessions(self):
        """The ids of the sessions that hold a slot, in every workspace."""
        status = self.connect().call("GET", "/daemon/status", query={"detail": "full"})
        return {session["sessionId"] for session in status["full"]["sessions"]}

    def is_left_clean(self):
        conn = self.connect()
        return eventually(
            lambda: conn.call("GET", "/daemon/status")["runtime"]["sessions"]["active"] == 0, 30
        )
