"""An answer as JSON that fits a schema, and checks on its values. The daemon has no structured output."""

import json
import math
import re
from collections.abc import Iterable
from typing import Any

from qwenctl.errors import CheckFailed, InputError

REPAIRS = 2
# A fence that ends the answer, after a few words at most. Amid more prose it may be just an example.
_FENCED = r"(?s)(?:[^\n.!?`~{}]{0,60}[.!]?\s*\n)?[ \t]*(`{3,}|~{3,})[^\n]*\n(.*)\1"
_PROBLEMS_SHOWN = 5
_MISSING = object()


class InvalidAnswer(ValueError):
    pass


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        raise ValueError("an object has the same key twice")
    return value


def _finite(written: str) -> float:
    if not math.isfinite(number := float(written)):
        raise ValueError(f"{written} is not a finite number")
    return number


def strict_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_unique_keys, parse_constant=_finite, parse_float=_finite)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _same(left: Any, right: Any) -> bool:
    """Equality as JSON has it, where true is not 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(_same(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(_same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


class Check:
    """`PATH=VALUE`, where the path is keys and list indexes joined by dots."""

    def __init__(self, text: str) -> None:
        path, equals, wanted = (piece.strip() for piece in text.partition("="))
        self.path = path.removeprefix(".")
        self._steps = self.path.split(".")
        is_other_notation = re.search(r"^\$\.|\[.*\]|[!<>]$", path)
        if not equals or not all(self._steps) or is_other_notation or wanted.startswith("="):
            hint = "Write PATH=VALUE, such as verdict=pass or findings.0.line=12."
            raise InputError(f"{text!r} is not a check", hint=hint)
        try:
            self._wanted = strict_json(wanted)
        except ValueError:
            self._wanted = wanted

    def failure(self, value: Any) -> str | None:
        for step in self._steps:
            if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
                value = value[int(step)]
            else:
                value = value.get(step, _MISSING) if isinstance(value, dict) else _MISSING
        if _same(value, self._wanted):
            return None
        found = "missing" if value is _MISSING else json.dumps(value, ensure_ascii=False)[:200]
        return f"{self.path} is {found}, not {json.dumps(self._wanted, ensure_ascii=False)}"


class Gate:
    """Without a schema, any JSON is valid."""

    def __init__(self, schema: Any = None, checks: Iterable[str] = ()) -> None:
        self._checks = [Check(text) for text in checks]
        self._schema = schema
        self._validator = None if schema is None else _validator_for(schema)

    @property
    def _instruction(self) -> str:
        asked = "End with a message that is one JSON value and nothing else: no prose and no code fence."
        if self._schema is None:
            return f"{asked} It must have: {', '.join(check.path for check in self._checks)}."
        schema = json.dumps(self._schema, ensure_ascii=False)
        return f"{asked} It must be valid against this JSON Schema:\n{schema}"

    @property
    def instruction_block(self) -> dict[str, str]:
        return {"type": "text", "text": f"\n\n{self._instruction}"}

    def repair_request(self, problem: InvalidAnswer) -> str:
        return f"Your last message cannot be used: {problem}\n{self._instruction}"

    def extract(self, answer: str) -> tuple[str, Any]:
        """The answer's JSON, as written and parsed."""
        fenced = re.fullmatch(_FENCED, answer.strip())
        text = (fenced[2] if fenced else answer).strip()
        try:
            value = strict_json(text)
            errors = list(self._validator.iter_errors(value)) if self._validator else []
        except (ValueError, RecursionError) as error:
            raise InvalidAnswer(f"it is not valid JSON: {error}") from None
        if errors:
            shown = (f"{error.json_path}: {error.message[:300]}" for error in errors[:_PROBLEMS_SHOWN])
            raise InvalidAnswer(f"it does not fit the schema: {'; '.join(shown)}")
        return text, value

    def check(self, value: Any) -> None:
        if failures := [failure for check in self._checks if (failure := check.failure(value))]:
            raise CheckFailed(f"check failed: {'; '.join(failures)}")


def _validator_for(schema: Any) -> Any:
    import jsonschema
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    if not isinstance(schema, dict | bool) or (
        isinstance(schema, dict) and not isinstance(schema.get("$schema", ""), str)
    ):
        raise InputError("the schema is not valid: it must be a JSON Schema object")
    kind = jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)
    if isinstance(schema, dict) and schema and schema.keys().isdisjoint(kind.VALIDATORS.keys() - {"format"}):
        hint = "If the schema is wrapped, as for a model's API, give only the object under `schema`."
        raise InputError("the schema has no keyword such as `type`, so any answer would fit", hint=hint)
    registry: Any = Registry()  # an empty one has no way to fetch
    try:
        kind.check_schema(schema)  # type: ignore[arg-type]
        root = Resource.from_contents(schema, default_specification=DRAFT202012)
        _resolve_references(root, registry.resolver_with_root(root))
        validator = kind(schema, registry=registry)
        validator.is_valid(None)
    except jsonschema.SchemaError as error:
        raise InputError(f"the schema is not valid at {error.json_path}: {error.message}") from None
    except Unresolvable as error:
        hint = "Nothing is fetched: put what it refers to under $defs."
        raise InputError(f"the schema's $ref {error.ref!r} leads nowhere in the file", hint=hint) from None
    except RecursionError:
        raise InputError("the schema refers to itself without end") from None
    return validator


def _resolve_references(resource: Any, resolver: Any) -> None:
    """Find a broken reference now, rather than after the model has been paid for an answer."""
    for keyword in ("$ref", "$dynamicRef"):
        if isinstance(resource.contents, dict) and isinstance(resource.contents.get(keyword), str):
            resolver.lookup(resource.contents[keyword])
    for child in resource.subresources():
        _resolve_references(child, resolver.in_subresource(child))
