"""What is kept on disk about each project's managed daemon.

A daemon's supervisor holds the reading end of a named pipe for as long as it lives. Opening the pipe for
writing fails otherwise, which tells a live record from a stale one without trusting a process id. A command
keeps the pipe open while it uses the daemon, and asks for a stop through it, so no command signals anything.
"""

import hashlib
import json
import os
from pathlib import Path
from typing import NamedTuple, Self

from qwenctl.config.files import replacing, state_folder

VERSION = 1
USE, STOP = b"u", b"s"


class Record(NamedTuple):
    project: str
    url: str
    token: str
    pid: int
    program: str
    idle_seconds: float

    def __repr__(self) -> str:
        return f"Record({self.project!r}, {self.url!r})"


def git_root(directory: str) -> Path | None:
    start = Path(os.path.realpath(directory))
    return next((folder for folder in (start, *start.parents) if os.path.exists(folder / ".git")), None)


def project_of(directory: str) -> Path:
    return git_root(directory) or Path(os.path.realpath(directory))


class Slot:
    """The folder for one project's daemon, whether or not that runs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.record = folder / "daemon.json"
        self.pipe = folder / "control"
        self.start_lock = folder / "start.lock"
        self.log = folder / "daemon.log"
        self.older_log = folder / "daemon.log.1"

    @classmethod
    def of(cls, project: Path) -> Self:
        return cls(state_folder() / "daemons" / hashlib.sha256(bytes(project)).hexdigest()[:16])

    @classmethod
    def all(cls) -> list[Self]:
        return [cls(pipe.parent) for pipe in sorted(state_folder().glob("daemons/*/control"))]

    def is_supervised(self) -> bool:
        """Whether a daemon is starting, running or stopping."""
        return self.send(b"")

    def running(self) -> Record | None:
        """The daemon, if it is ready for requests."""
        return self._read() if self.is_supervised() else None

    def claim(self) -> Record | None:
        """As `running`, and the daemon does not count as idle until this process ends."""
        return self._read() if self.send(USE, keep_open=True) else None

    def send(self, message: bytes, *, keep_open: bool = False) -> bool:
        """Whether a supervisor was there to receive `message`."""
        if not self.pipe.is_fifo():
            return False
        try:
            pipe = os.open(self.pipe, os.O_WRONLY | os.O_NONBLOCK)
            try:
                os.write(pipe, message)
            finally:
                if not keep_open:
                    os.close(pipe)
        except OSError:
            return False
        return True

    def publish(self, record: Record) -> None:
        with replacing(self.record, private=True, durable=False) as file:
            file.write(json.dumps({"version": VERSION, **record._asdict()}).encode())

    def withdraw(self) -> None:
        self.record.unlink(missing_ok=True)

    def read_log(self) -> str:
        kept = [path.read_bytes() for path in (self.older_log, self.log) if path.exists()]
        return b"".join(kept).decode(errors="replace")

    def _read(self) -> Record | None:
        try:
            fields = json.loads(self.record.read_bytes())
            return Record(*(fields[name] for name in Record._fields))
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            return None


def slot_at(url: str) -> Slot | None:
    """The slot of the managed daemon, of any project, that listens at `url`."""
    return next((slot for slot in Slot.all() if (record := slot.running()) and record.url == url), None)
