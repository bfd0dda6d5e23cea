"""Bearer tokens in the system's keyring, each under the URL that it was saved for.

Loading the keyring costs more than a whole command, so a marker file that holds no secret says which URLs
have a token.
"""

import hashlib
import json
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from qwenctl.config.files import replacing, state_folder
from qwenctl.errors import Failed

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

T = TypeVar("T")

SERVICE = "qwenctl"
VERSION = 1
USUAL_TIMEOUT = 5.0


class NoKeyring(Failed):
    code = "keyring_unavailable"

    def __init__(self, reason: str) -> None:
        hint = (
            "Give the token in QWEN_SERVER_TOKEN or with --token instead,"
            " or start and unlock a keyring such as gnome-keyring."
        )
        super().__init__(reason, hint=hint)


def is_saved(url: str) -> bool:
    return _marker(url).exists()


def read(url: str, *, timeout: float = USUAL_TIMEOUT) -> str | None:
    if not is_saved(url):
        return None
    return _with_keyring(lambda keyring: keyring.get_password(SERVICE, url), timeout)


def save(url: str, token: str, *, timeout: float = USUAL_TIMEOUT) -> None:
    def store(keyring: "KeyringBackend") -> str | None:
        keyring.set_password(SERVICE, url, token)
        return keyring.get_password(SERVICE, url)

    marker = _marker(url)
    marker.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if _with_keyring(store, timeout) != token:
        raise NoKeyring("the keyring is turned off: it took the token and kept nothing")
    with replacing(marker) as file:
        file.write(json.dumps({"version": VERSION, "url": url}).encode())


def clear(url: str, *, timeout: float = USUAL_TIMEOUT) -> bool:
    """Whether there was a token to remove."""

    def remove(keyring: "KeyringBackend") -> bool:
        if keyring.priority < 0:  # the null backend
            raise RuntimeError("it is turned off")
        if is_there := keyring.get_password(SERVICE, url) is not None:
            keyring.delete_password(SERVICE, url)
        return is_there

    was_there = is_saved(url) and _with_keyring(remove, timeout)
    _marker(url).unlink(missing_ok=True)
    return was_there


def keyring_name(*, timeout: float = USUAL_TIMEOUT) -> str:
    """The name of the keyring in use, once it has answered a look-up."""

    def probe(keyring: "KeyringBackend") -> str:
        keyring.get_password(SERVICE, "probe")
        return str(keyring.name)

    return _with_keyring(probe, timeout)


def _marker(url: str) -> Path:
    return state_folder() / "tokens" / f"{hashlib.sha256(url.encode()).hexdigest()[:32]}.json"


def _with_keyring(action: Callable[["KeyringBackend"], T], timeout: float) -> T:
    """Run `action` in a thread that can be abandoned: a locked keyring waits for ever on its dialog."""
    from keyring import core, errors
    from keyring.backends.chainer import ChainerBackend

    results: list[T] = []
    failures: list[Exception] = []

    def run() -> None:
        try:
            # Backends that keep secrets in a plain file serve only if the user names them.
            core.init_backend(lambda found: core.recommended(found) and not isinstance(found, ChainerBackend))
            results.append(action(core.get_keyring()))
        except Exception as error:  # each backend has errors of its own
            failures.append(error)

    worker = threading.Thread(target=run, daemon=True)
    worker.start()
    worker.join(timeout or None)
    if results:
        return results[0]
    if not failures:
        raise NoKeyring(f"the keyring did not answer within {timeout:g} s; it may be locked")
    if isinstance(failures[0], errors.NoKeyringError):
        raise NoKeyring("no keyring is available")
    raise NoKeyring(f"the keyring failed: {failures[0] or type(failures[0]).__name__}")
