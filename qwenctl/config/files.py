"""Where qwenctl's files are, and how any file is replaced safely."""

import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from qwenctl.errors import write_errors


def _folder(variable: str, below_home: str, on_windows: str) -> Path:
    if os.path.isabs(chosen := os.environ.get(variable, "")):
        return Path(chosen, "qwenctl")
    if sys.platform == "win32":
        return Path(os.environ[on_windows], "qwenctl")
    return (
        Path.home() / ("Library/Application Support" if sys.platform == "darwin" else below_home) / "qwenctl"
    )


def config_folder() -> Path:
    return _folder("XDG_CONFIG_HOME", ".config", "APPDATA")


def state_folder() -> Path:
    return _folder("XDG_STATE_HOME", ".local/state", "LOCALAPPDATA")


def data_folder() -> Path:
    return _folder("XDG_DATA_HOME", ".local/share", "LOCALAPPDATA")


def named_descriptor(path: str) -> int | None:
    """The open file that a name such as /dev/stdout means. Opening it by name would empty a log."""
    found = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d{1,9})", path)
    return int(found[1]) if found else {"/dev/stdout": 1, "/dev/stderr": 2}.get(path)


def is_same_file(source: str, output: str) -> bool:
    """Whether writing `output` would replace the file that is read, which is stdin for `-`."""
    return os.path.isfile(output) and os.path.samefile(0 if source == "-" else source, output)


@contextmanager
def replacing(path: Path, *, private: bool = False, durable: bool = True) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends well.

    It keeps the old file's mode, or is for its owner alone if `private`. A link is followed, and a device
    or pipe is written directly. `durable` waits for the disk.
    """
    with write_errors(path):
        descriptor = named_descriptor(str(path))
        if descriptor is not None or (path.exists() and not path.is_file()):
            with open(path if descriptor is None else os.dup(descriptor), "wb") as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.tmp")
        try:
            with open(
                draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if private else 0o666)
            ) as file:
                if target.exists() and not private:
                    draft.chmod(stat.S_IMODE(target.stat().st_mode))
                yield file
                file.flush()
                if durable:
                    os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
