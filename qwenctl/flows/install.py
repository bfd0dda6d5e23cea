"""Finding a `qwen` to run, and installing the tested release into qwenctl's own data folder."""

import os
import shutil
import signal
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

from qwenctl.config.files import data_folder
from qwenctl.config.locks import locked
from qwenctl.errors import Failed, TimedOut, Unreachable, Unsupported
from qwenctl.flows.stop import signals_held

PACKAGE = "@qwen-code/qwen-code"
TESTED_VERSION = "0.24.4"
OLDEST_VERSION = "0.20.1"
INSTALL_TIMEOUT = 600.0
_PROGRAM = Path("node_modules", ".bin", "qwen")
_LAST_LINES = 6


def folder() -> Path:
    return data_folder() / "qwen-code" / TESTED_VERSION


def installed_program() -> Path:
    return folder() / _PROGRAM


def require_programs() -> list[str]:
    """Each `qwen` that there is, the one on PATH first."""
    found = [os.path.abspath(path) for name in ("qwen", installed_program()) if (path := shutil.which(name))]
    if not found:
        hint = "Run `qwenctl daemon install`, or name a running daemon with --url."
        raise Unreachable(
            "no daemon runs, and there is no `qwen` to start one", hint=hint, code="not_installed"
        )
    return found


def install(*, timeout: float = INSTALL_TIMEOUT) -> bool:
    """Whether the release had to be installed. It appears whole or not at all."""
    if os.name != "posix":
        hint = f"Run `npm install --global {PACKAGE}` and then `qwen serve`."
        raise Unsupported("qwenctl cannot manage a daemon on this system", hint=hint)
    with locked(folder().with_name("install.lock"), timeout=timeout):
        if installed_program().exists():
            return False
        if not (npm := shutil.which("npm")):
            raise Failed("there is no `npm` on PATH", hint="Install Node.js 22 or later.", code="no_npm")
        draft = folder().with_name("draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            quietly = ["--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"]
            here = ["--global=false", "--prefix", str(draft)]
            _run([npm, "install", *here, *quietly, f"{PACKAGE}@{TESTED_VERSION}"], draft, timeout)
            _run([str(draft / _PROGRAM), "--version"], draft, timeout)
            shutil.rmtree(folder(), ignore_errors=True)
            draft.rename(folder())
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return True


def _run(command: list[str], cwd: Path, timeout: float) -> None:
    name = f"`{Path(command[0]).name} {command[1]}`"
    with ExitStack() as stack:
        with signals_held():
            process = subprocess.Popen(
                command,
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
            stack.enter_context(process)
            stack.callback(_kill_if_running, process)
        try:
            output = process.communicate(timeout=timeout or None)[0].decode(errors="replace")
        except subprocess.TimeoutExpired:
            hint = "--timeout sets a longer wait."
            raise TimedOut(f"{name} did not finish within {timeout:g} s", hint=hint) from None
    if process.returncode:
        raise Failed(f"{name} failed:{last_lines(output)}", code="install_failed")


def _kill_if_running(process: "subprocess.Popen[bytes]") -> None:
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def last_lines(output: str) -> str:
    """The end of a program's output, indented to follow a colon."""
    return "".join([f"\n  {line}" for line in output.splitlines() if line.strip()][-_LAST_LINES:])
