"""Wire frames from a file: JSON lines, or an event stream as `curl -N` saves it."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO

from qwenctl.client.replies import MAX_FRAME_BYTES
from qwenctl.errors import InputError
from qwenctl.flows.content import too_large

_STREAM_LINES = ("data:", "id:", "event:", "retry:", ":")
_decode = json.JSONDecoder().raw_decode


def read_saved_frames(file: BinaryIO, name: str) -> Iterator[Any]:
    """Each JSON value, whatever it is. sseclient is no help here: it cannot say on which line it is."""
    data: list[str] = []
    number = 0
    for number, raw in enumerate(iter(partial(file.readline, MAX_FRAME_BYTES + 1), b""), 1):
        if raw[-2:] == b"}\n":  # nearly every line; any other, or a faulty one, is looked at below
            try:
                value, end = _decode(line := raw.decode())
            except (ValueError, RecursionError):
                pass
            else:
                if end + 1 == len(line):
                    yield value
                    continue
        if len(raw) > MAX_FRAME_BYTES:
            raise too_large(f"{name}, line {number},", MAX_FRAME_BYTES)
        try:
            line = raw.decode().lstrip("\ufeff").strip(" \t\r\n")
        except UnicodeDecodeError:
            raise InputError(f"{name}, line {number}: not UTF-8 text") from None
        if not line:
            if data:
                yield _parse("\n".join(data), name, number - 1)
                data.clear()
        elif line[0] == "{" or not line.startswith(_STREAM_LINES):
            yield _parse(line, name, number)
        elif line.startswith("data:"):
            data.append(line[5:].lstrip())
    if data:
        yield _parse("\n".join(data), name, number)


def _parse(text: str, name: str, number: int) -> Any:
    try:
        value, end = _decode(text)
        if end < len(text):
            raise json.JSONDecodeError("Extra data", text, end)
    except (ValueError, RecursionError) as error:
        problem = "nested too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", error)
        hint = "The input is one wire frame a line, as from `events --raw`, or a saved event stream."
        raise InputError(f"{name}, line {number}: not valid JSON ({problem})", hint=hint) from None
    return value
