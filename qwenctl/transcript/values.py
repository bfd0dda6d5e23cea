"""Read fields of untrusted JSON, and write JSON text the way JavaScript does."""

from collections.abc import Iterable, Mapping
from json.encoder import encode_basestring
from math import isfinite
from typing import Any, TypeGuard

from qwenctl.transcript.sanitize import repair_surrogates

Json = dict[str, Any]

_LARGEST_NUMBER = 10**308
_SUMMARY_LENGTH = 4096


def is_number(value: object) -> TypeGuard[float]:
    """Whether this is a finite number. A boolean is not."""
    if type(value) is int:
        return -_LARGEST_NUMBER < value < _LARGEST_NUMBER
    return type(value) is float and isfinite(value)


def is_count(value: object) -> TypeGuard[int]:
    return is_number(value) and value >= 0 and value == int(value)


def is_text(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and value != ""


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def objects(value: object) -> list[Json]:
    """The objects in a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(source: Json, *keys: str, default: Any = None) -> Any:
    """The first of these fields that holds a string, even an empty one."""
    for key in keys:
        if isinstance(value := source.get(key), str):
            return value
    return default


def nonblank(source: Json, *keys: str) -> str | None:
    """The first of these fields that holds more than white space."""
    for key in keys:
        if key in source and isinstance(value := source[key], str) and value and not value.isspace():
            return value
    return None


def number(source: Json, *keys: str, default: Any = None) -> Any:
    """The first of these fields that holds a number."""
    for key in keys:
        if is_number(value := source.get(key)):
            return value
    return default


def first(source: Json, *keys: str) -> Any:
    """The first of these fields that is not null."""
    for key in keys:
        if (value := source.get(key)) is not None:
            return value
    return None


def present(**fields: Any) -> Any:
    """An object of the fields that are not None."""
    return {key: value for key, value in fields.items() if value is not None}


def pick(source: Mapping[str, Any], keys: Iterable[str]) -> Any:
    """An object of those of the keys that the source has."""
    return {key: source[key] for key in keys if key in source}


def scalar_text(value: object) -> str:
    """A number, boolean or null as JSON."""
    if value is True or value is False:
        return "true" if value else "false"
    if not is_number(value):
        return "null"
    if isinstance(value, int) or (value.is_integer() and abs(value) < 1e21):
        return str(int(value))
    return repr(value).replace("e-0", "e-")


def _indented(value: object, newline: str) -> str:
    # `json.dumps(indent=2)` takes several times as long, and this runs for every tool frame.
    if type(value) is int:
        return str(value)
    inner = newline + "  "
    if isinstance(value, dict):
        members = [
            f"{encode_basestring(key)}: "
            f"{encode_basestring(item) if type(item) is str else _indented(item, inner)}"
            for key, item in value.items()
        ]
        return f"{{{inner}{(',' + inner).join(members)}{newline}}}" if members else "{}"
    if isinstance(value, list):
        items = [_indented(item, inner) for item in value]
        return f"[{inner}{(',' + inner).join(items)}{newline}]" if items else "[]"
    return encode_basestring(value) if isinstance(value, str) else scalar_text(value)


def pretty(value: object) -> str:
    """A string as it is, anything else as 2-space JSON. Redact first: that bounds the depth."""
    return value if isinstance(value, str) else _indented(value, "\n")


def shorten(text: str, limit: int, marker: str = "") -> str:
    """Keep `limit` UTF-16 code units, as the SDK counts. Only for summaries of a value kept elsewhere."""
    if len(text) * 2 <= limit:
        return text
    units = text[: limit + 1].encode("utf-16-le", "surrogatepass")
    if len(units) <= limit * 2:
        return text
    return repair_surrogates(units[: limit * 2].decode("utf-16-le", "surrogatepass")) + marker


def summarize(value: object) -> str:
    """The text of a `details` field or a debug event."""
    return shorten(pretty(value), _SUMMARY_LENGTH, "... [truncated]")
