"""config.toml: the named daemons, and which of them is current."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, NamedTuple

from qwenctl.config.files import config_folder, replacing
from qwenctl.config.locks import locked
from qwenctl.errors import InputError, NotFound

VERSION = 1
_LOCK_TIMEOUT = 30.0


class Profile(NamedTuple):
    name: str
    url: str
    workspace: str | None = None
    ca_cert: str | None = None
    host_header: str | None = None


_KEYS = Profile._fields[1:]


class Config:
    """The file's content. Keys that this release does not know survive a change."""

    def __init__(self, document: dict[str, Any]) -> None:
        self.document = document

    @property
    def current(self) -> str | None:
        return self.document.get("current")

    @property
    def names(self) -> list[str]:
        return sorted(self.document.get("profiles", {}))

    def profile(self, name: str) -> Profile:
        if name not in self.names:
            known = f"Choose from: {', '.join(self.names)}. " if self.names else ""
            hint = f"{known}`qwenctl profile add NAME --url URL` makes one."
            raise NotFound(f"{config_path()} has no profile {name!r}", hint=hint, code="profile_not_found")
        return Profile(name, *map(self.document["profiles"][name].get, _KEYS))

    def put(self, profile: Profile) -> None:
        given = {key: value for key in _KEYS if (value := getattr(profile, key))}
        self.document.setdefault("profiles", {})[profile.name] = given

    def use(self, name: str | None) -> None:
        if name is None:
            self.document.pop("current", None)
        else:
            self.document["current"] = self.profile(name).name

    def remove(self, name: str) -> Profile:
        profile = self.profile(name)
        del self.document["profiles"][name]
        if self.current == name:
            self.use(None)
        return profile


def config_path() -> Path:
    return config_folder() / "config.toml"


def load() -> Config:
    return _parse(_read())


@contextmanager
def editing(*, notify: Callable[[str], None]) -> Iterator[Config]:
    """The config, saved if the block ends well. Other writers wait until then."""
    import tomli_w

    path = config_path()
    with locked(path.with_name(".config.lock"), timeout=_LOCK_TIMEOUT):
        text = _read()
        config = _parse(text)
        has_comments = text.count("#") > tomli_w.dumps(config.document).count("#")
        yield config
        if has_comments:
            backup = path.with_name("config.toml.bak")
            with replacing(backup, private=True) as file:
                file.write(text.encode())
            notify(f"Saving drops the comments in {path}. The file as it was is now {backup.name}.")
        with replacing(path) as file:
            tomli_w.dump({"version": VERSION, **config.document}, file)


def _read() -> str:
    try:
        return config_path().read_bytes().decode("utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise _damaged(f"it is not UTF-8 (at line {line})") from None


def _parse(text: str) -> Config:
    if not text:
        return Config({})
    import tomllib

    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise _damaged(str(error).replace("end of document", f"line {len(text.splitlines())}")) from None
    if document.get("version", VERSION) != VERSION:
        raise InputError(
            f"{config_path()} has version {document['version']!r}, and this qwenctl reads version {VERSION}",
            hint="Upgrade qwenctl.",
            code="bad_config",
        )

    def wrong(keys: list[str], expected: str) -> InputError:
        return _damaged(f"`{'.'.join(keys)}` must be {expected} (at line {_line_of(text, keys)})")

    if not isinstance(document.get("current", ""), str):
        raise wrong(["current"], "a profile's name in quotes")
    if not isinstance(profiles := document.get("profiles", {}), dict):
        raise wrong(["profiles"], "a table")
    for name, table in profiles.items():
        if not isinstance(table, dict) or not table.get("url"):
            raise wrong(["profiles", name], "a table with a `url`")
        for key in _KEYS:
            if not isinstance(table.get(key, ""), str):
                raise wrong(["profiles", name, key], "text in quotes")
    return Config(document)


def _line_of(text: str, keys: list[str]) -> int:
    """The parser keeps no positions, so this is the length of the shortest beginning that has the value."""
    import tomllib

    lines = text.split("\n")
    for count in range(1, len(lines)):
        with suppress(tomllib.TOMLDecodeError, KeyError):
            reduce(getitem, keys, tomllib.loads("\n".join(lines[:count]) + "\n"))
            return count
    return len(lines)


def _damaged(fault: str) -> InputError:
    hint = "Correct or delete the file; it was left as it is. Commands with --url do not read it."
    return InputError(f"{config_path()} is damaged: {fault}", hint=hint, code="bad_config")
