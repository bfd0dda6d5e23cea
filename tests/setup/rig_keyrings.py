"""Keyrings for machines that have none. Each leaves a file in the home when it is loaded."""

import json
import threading
from pathlib import Path

from keyring.backend import KeyringBackend


class InFile(KeyringBackend):
    priority = 1

    def __init__(self):
        self._path = Path.home() / "keyring.json"
        (Path.home() / "keyring-loaded").touch()

    def _entries(self):
        return json.loads(self._path.read_text()) if self._path.exists() else {}

    def get_password(self, service, username):
        return self._entries().get(f"{service} {username}")

    def set_password(self, service, username, password):
        self._path.write_text(json.dumps({**self._entries(), f"{service} {username}": password}))

    def delete_password(self, service, username):
        self.set_password(service, username, None)


class Locked(InFile):
    def _entries(self):
        threading.Event().wait()
