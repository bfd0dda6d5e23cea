"""The file in which `events --cursor-file` keeps its place. It never runs ahead of the output."""

import json
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from qwenctl.client.session_handle import valid_event_id
from qwenctl.config.files import replacing
from qwenctl.errors import InputError, QwenctlError
from qwenctl.flows.content import decode_text, read_file
from qwenctl.flows.position import Position
from qwenctl.flows.stop import Stop, signals_held

_VERSION = 1
_LARGEST_FILE = 64 << 20
_SAVE_SECONDS = 0.05


class Cursor(NamedTuple):
    subject: str  # a session's id or a workspace's root
    positions: Mapping[str, Position]
    since: float | None = None  # for a workspace


def load_cursor(path: Path, subject: str) -> Cursor:
    """A missing or empty file gives a cursor with no positions."""
    text = decode_text(read_file(path, limit=_LARGEST_FILE), str(path)) if path.exists() else ""
    if not text.strip():
        return Cursor(subject, {})
    hint = "Name another file, or remove this one to start afresh."
    try:
        saved = json.loads(text)
        if saved["version"] != _VERSION:
            raise InputError(f"its version is {saved['version']!r}")
        positions = {name: _position(fields) for name, fields in saved["sessions"].items()}
        cursor = Cursor(
            saved["subject"], positions, None if saved["since"] is None else float(saved["since"])
        )
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, InputError) as error:
        raise InputError(
            f"{path} is not a cursor file that this qwenctl can read: {error}", hint=hint
        ) from None
    if cursor.subject != subject:
        raise InputError(f"{path} is the cursor of {cursor.subject}, not of {subject}", hint=hint)
    return cursor


def _position(saved: dict[str, Any]) -> Position:
    return Position(
        valid_event_id(saved["eventId"]),
        saved["epoch"],
        float(saved["time"]),
        bool(saved["inTurn"]),
        valid_event_id(saved["countedFrom"]),
        {channel: (int(count), bytes.fromhex(tail)) for channel, (count, tail) in saved["read"].items()},
    )


def _save(path: Path, cursor: Cursor) -> None:
    positions = {
        name: {
            "eventId": position.event_id,
            "epoch": position.epoch,
            "time": position.time,
            "inTurn": position.in_turn,
            "countedFrom": position.counted_from,
            "read": {channel: [count, tail.hex()] for channel, (count, tail) in position.read.items()},
        }
        for name, position in cursor.positions.items()
    }
    saved = {"version": _VERSION, "subject": cursor.subject, "since": cursor.since, "sessions": positions}
    with replacing(path, private=True) as file:  # it quotes the last words read
        file.write(json.dumps(saved).encode() + b"\n")


@contextmanager
def keeping_cursor(path: Path, current: Callable[[], Cursor], stop: Stop) -> Iterator[None]:
    """Save `current()` at the start, whenever it has changed, and at the end."""
    saved, done = current(), threading.Event()
    _save(path, saved)

    def keep_saving() -> None:
        nonlocal saved
        try:
            while not done.wait(_SAVE_SECONDS):
                if (cursor := current()) != saved:
                    _save(path, saved := cursor)
        except QwenctlError as error:
            stop.fire(error)

    saver = threading.Thread(target=keep_saving, daemon=True)
    saver.start()
    try:
        yield
    finally:
        with signals_held():
            done.set()
            saver.join()
            _save(path, current())
