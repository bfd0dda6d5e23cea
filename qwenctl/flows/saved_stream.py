"""Wire frames from a file: JSON lines, or an event stream as `curl -N` saves it."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any, BinaryIO

from qwenctl.client.replies import MAX_FRAME_BYTES
from qwenctl.errors import InputError
from qwenctl.flows.content import too_large

_STREAM_LINES = ("data:", "id:", "event:", "retry:", ":")
_HINT = "The input is one wire frame a line, as from `events --raw`, or a saved event stream."
_BLANK = " \t\r\n"
_decode = json.JSONDecoder().raw_decode


def read_saved_frames(file: BinaryIO, name: str) -> Iterator[Any]:
    """Each JSON value, whatever it is, unless none of them is a frame."""
    values, has_others = _values(file, name), False
    for value in values:
        yield value
        if isinstance(value, dict) and ("v" in value or value.get("type") == "session_update"):
            yield from values
            return
        has_others = True
    if has_others:
        raise InputError(f"{name} holds JSON, but no wire frame", hint=_HINT)


def _values(file: BinaryIO, name: str) -> Iterator[Any]:
    """sseclient is no help here: it cannot say on which line it is."""
    data: list[str] = []
    lines = iter(partial(file.readline, MAX_FRAME_BYTES + 1), b"")
    for number, line in enumerate(chain(lines, [b"\n"]), 1):  # the blank line ends a last event
        if len(line) > MAX_FRAME_BYTES:
            raise too_large(f"{name}, line {number},", MAX_FRAME_BYTES)
        try:
            text = line.decode()
            if text[0] != "{":
                text = text.lstrip("\ufeff").strip(_BLANK)
                if text.startswith("data:"):
                    data.append(text[5:].lstrip())
                if text.startswith(_STREAM_LINES) or not (text or data):
                    continue
                if not text:
                    text, data, number = "\n".join(data), [], number - 1
            value, end = _decode(text)
            if text[end:] != "\n" and text[end:].strip(_BLANK):
                raise json.JSONDecodeError("Extra data", text, end)
        except UnicodeDecodeError:
            raise InputError(f"{name}, line {number}: not UTF-8 text") from None
        except (ValueError, RecursionError) as error:
            problem = (
                "nested too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", error)
            )
            raise InputError(f"{name}, line {number}: not valid JSON ({problem})", hint=_HINT) from None
        yield value
