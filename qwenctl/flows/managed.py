"""Starting and stopping a project's managed daemon."""

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from qwenctl.config.daemons import STOP, Record, Slot
from qwenctl.config.locks import locked
from qwenctl.errors import Unreachable
from qwenctl.flows import install
from qwenctl.flows.polling import poll
from qwenctl.flows.project_files import require_readable_here
from qwenctl.flows.stop import signals_held

IDLE_SECONDS = 30 * 60.0
START_TIMEOUT = 60.0
STOP_TIMEOUT = 30.0


def start(
    project: Path,
    *,
    idle_seconds: float = IDLE_SECONDS,
    timeout: float = START_TIMEOUT,
    notify: Callable[[str], None] = lambda text: None,
) -> tuple[Record, bool]:
    """The project's daemon, claimed for this process, and whether this call started it. 0 lifts a limit."""
    if os.name != "posix":
        hint = "Run `qwen serve` in the project yourself."
        raise Unreachable("qwenctl cannot manage a daemon on this system", hint=hint)
    slot = Slot.of(project)
    if record := slot.claim():
        return record, False
    require_readable_here(project)
    *preferred, last = install.require_programs()
    with locked(slot.start_lock, timeout=timeout):
        found = poll(
            lambda: (slot.running() and slot.claim()) or not slot.is_supervised() or None,
            what="this project's daemon to finish starting or stopping",
            timeout=timeout,
        )
        if isinstance(found, Record):
            return found, False
        for program in preferred:
            with suppress(Unreachable):
                return _launch(slot, project, program, idle_seconds, timeout), True
            notify(f"{program} did not start a daemon; using the release that qwenctl installed.")
        return _launch(slot, project, last, idle_seconds, timeout), True


def stop(slot: Slot, *, timeout: float = STOP_TIMEOUT) -> bool:
    """Whether there was a daemon to stop. Returns once its processes are gone."""
    before = slot.running()

    def is_gone() -> bool | None:
        is_replaced = before is not None and slot.running() not in (None, before)  # by a parallel command
        return is_replaced or not slot.is_supervised() or None

    return slot.send(STOP) and poll(is_gone, what="the daemon to stop", timeout=timeout, longest_pause=0.05)


def _launch(slot: Slot, project: Path, program: str, idle_seconds: float, timeout: float) -> Record:
    for leftover in (slot.record, slot.pipe, slot.log, slot.older_log):
        leftover.unlink(missing_ok=True)
    with ExitStack() as unless_ready:
        with signals_held():
            supervisor = _spawn(slot, [str(project), program, str(idle_seconds), str(timeout)])
            unless_ready.callback(supervisor.wait)
            unless_ready.callback(supervisor.terminate)

        def ready() -> Record | None:
            if supervisor.poll() is None:
                return slot.running() and slot.claim()
            raise Unreachable(
                f"`{program} serve` did not start:{install.last_lines(slot.read_log())}",
                hint="See `qwenctl daemon logs`. `qwenctl daemon install` gets a tested release.",
                code="start_failed",
            )

        record = poll(ready, what="the daemon to start", timeout=timeout, longest_pause=0.05)
        unless_ready.pop_all()
    return record


def _spawn(slot: Slot, arguments: list[str]) -> "subprocess.Popen[bytes]":
    # The pipe is opened here, so that the slot is taken even if this process dies before the supervisor runs.
    os.mkfifo(slot.pipe, 0o600)
    pipe = os.open(slot.pipe, os.O_RDONLY | os.O_NONBLOCK)
    try:
        return subprocess.Popen(
            # -P: no file of the current directory may stand in for a module.
            [sys.executable, "-P", "-m", "qwenctl.flows.supervisor", str(pipe), *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[pipe],
            start_new_session=True,
        )
    finally:
        os.close(pipe)
