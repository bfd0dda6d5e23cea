"""The background process that runs one managed daemon: it keeps the log, and stops the daemon when idle.

`managed.start` runs this module. `config/daemons.py` describes the pipe through which commands reach it.
"""

import os
import re
import secrets
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from qwenctl.client import daemon
from qwenctl.client.connection import Connection
from qwenctl.config.daemons import STOP, USE, Record, Slot
from qwenctl.errors import Failed, QwenctlError, describe
from qwenctl.flows.cores import usable_cores
from qwenctl.flows.polling import poll
from qwenctl.flows.stop import STOP_SIGNALS, signals_held

LOG_LIMIT = 1 << 20
_TICK = 0.2
_LONGEST_UNWATCHED = 30.0
_REPLY_TIMEOUT = 10.0
_GRACE = 5
_NODE_SCRIPT = b"#!/usr/bin/env node\n"
_USUAL_V8_THREADS = 4
_BUSY_SIGNS = ("activePrompts", "pendingPermissions", "connectedClients", "activeWork")
# Ends the daemon's process group if the supervisor is killed outright, which closes the guard's stdin.
_GUARD = f"trap '' TERM; read _; kill -TERM 0; sleep {_GRACE}; kill -KILL 0"


class Log:
    """The daemon's output, without its token, in two files of bounded size. `url` is the address in it."""

    def __init__(self, slot: Slot, token: str) -> None:
        self.url: str | None = None
        self._slot = slot
        self._token = token.encode()

    def copy(self, output: IO[bytes]) -> None:
        while line := output.readline(1 << 16):
            if not self.url and (found := re.search(rb"listening on (http://127\.0\.0\.1:\d+)", line)):
                self.url = found[1].decode()
            self._append(line.replace(self._token, b"[token]"))

    def note(self, text: str) -> None:
        self._append(f"qwenctl: {text}\n".encode(errors="replace"))

    def _append(self, line: bytes) -> None:
        # On a full disk the output must still be drained, or the daemon would block.
        with suppress(OSError), self._slot.log.open("ab") as file:
            file.write(line)
            if file.tell() > LOG_LIMIT:
                self._slot.log.replace(self._slot.older_log)


class Supervisor:
    def __init__(self, pipe: int, project: str, program: str, idle_seconds: float) -> None:
        self._pipe = pipe
        self._project = project
        self._program = program
        self._idle_seconds = idle_seconds
        self._slot = Slot.of(Path(project))
        self._token = secrets.token_hex(32)
        self._log = Log(self._slot, self._token)

    def run(self, boot_timeout: float) -> None:
        try:
            with self._daemon() as process:
                conn = poll(lambda: self._ready(process), what="the daemon to start", timeout=boot_timeout)
                record = Record(
                    self._project, conn.url, self._token, process.pid, self._program, self._idle_seconds
                )
                self._slot.publish(record)
                self._wait_until_idle(process, conn, record)
            self._log.note(f"stopped after {self._idle_seconds:g} idle seconds")
        except KeyboardInterrupt:
            self._log.note("stopped on request")
        except Exception as error:
            self._log.note(describe(error).message)

    @contextmanager
    def _daemon(self) -> Iterator["subprocess.Popen[bytes]"]:
        address = ["--hostname", "127.0.0.1", "--port", "0"]
        env = {**os.environ, "QWEN_SERVER_TOKEN": self._token}
        env.pop("QWEN_DAEMON_TOKEN", None)  # another daemon's
        with signals_held():
            process = subprocess.Popen(
                [
                    *_launcher(self._program),
                    "serve",
                    "--no-web",
                    "--require-auth",
                    "--allow-private-auth-base-url",  # for a local model; only its own user has the token
                    "--initialize-timeout-ms=60000",  # the usual 10 s is too short on a busy CI machine
                    *address,
                    "--workspace",
                    self._project,
                ],
                cwd=self._project,
                env=env,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                process_group=0,
            )
            # As a member, the guard also keeps the group's id from being given to another process.
            guard = subprocess.Popen(
                ["/bin/sh", "-c", _GUARD], stdin=subprocess.PIPE, process_group=process.pid
            )
        copier = threading.Thread(target=self._log.copy, args=(process.stdout,), daemon=True)
        try:
            copier.start()
            yield process
        finally:
            for number in STOP_SIGNALS:
                signal.signal(number, signal.SIG_IGN)
            self._slot.withdraw()
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_GRACE)
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            guard.wait()
            copier.join(1)

    def _ready(self, process: "subprocess.Popen[bytes]") -> Connection | None:
        _check_alive(process)
        self._is_claimed()
        if self._log.url:
            conn = Connection(self._log.url, token=self._token, timeout=_REPLY_TIMEOUT)
            with suppress(QwenctlError):
                conn.capabilities()
                return conn
        return None

    def _wait_until_idle(self, process: "subprocess.Popen[bytes]", conn: Connection, record: Record) -> None:
        used = asked = time.monotonic()
        while True:
            time.sleep(_TICK)
            _check_alive(process)
            now = time.monotonic()
            if self._is_claimed() or not self._idle_seconds:
                used = now
                continue
            if now - used >= self._idle_seconds or now - asked >= min(
                self._idle_seconds / 4, _LONGEST_UNWATCHED
            ):
                asked, used = now, max(used, now - _seconds_without_work(conn))
            if now - used >= self._idle_seconds:
                # A command claims and then reads the record, so it either is seen here or finds none.
                self._slot.withdraw()
                if not self._is_claimed():
                    return
                self._slot.publish(record)
                used = now

    def _is_claimed(self) -> bool:
        """Whether a command has used the daemon since the last call, or still runs."""
        try:
            messages = os.read(self._pipe, 1 << 16)
        except BlockingIOError:  # nothing was written, but the pipe is open at the other end
            return True
        if STOP in messages:
            raise KeyboardInterrupt
        return USE in messages


def _launcher(program: str) -> list[str]:
    """The command that runs `program`, with a core kept free of Node's background threads.

    The agent compiles much code for each new session, and on a small machine the threads that optimize it
    crowd out the one that works. The agent inherits Node's arguments, but not NODE_OPTIONS.
    """
    with open(program, "rb") as file:
        if file.read(len(_NODE_SCRIPT)) != _NODE_SCRIPT:
            return [program]
    return ["node", f"--v8-pool-size={min(max(usable_cores() - 1, 1), _USUAL_V8_THREADS)}", program]


def _check_alive(process: "subprocess.Popen[bytes]") -> None:
    if (status := process.poll()) is not None:
        raise Failed(f"the daemon ended with status {status}")


def _seconds_without_work(conn: Connection) -> float:
    """For any client. A daemon that no longer answers does no work."""
    try:
        health = daemon.health(conn, deep=True)
    except QwenctlError:
        return float("inf")
    if any(health.get(sign) for sign in _BUSY_SIGNS):
        return 0
    since = health.get("idleSinceMs")
    return float("inf") if since is None else float(since) / 1000


def main(pipe: str, project: str, program: str, idle_seconds: str, boot_timeout: str) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    Supervisor(int(pipe), project, program, float(idle_seconds)).run(float(boot_timeout))
    os._exit(0)  # a process that has left the group may still hold the output that a thread reads


if __name__ == "__main__":
    main(*sys.argv[1:])
