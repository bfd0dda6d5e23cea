"""The `todo_list` preview. Its `truncated` flag says that some field was unusable and is left out."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING, Any

from qwenctl.transcript.values import Json, as_object, is_count, is_text, nonblank, objects, present

if TYPE_CHECKING:
    from qwenctl.transcript.types import Preview

_STATUSES = ("pending", "in_progress", "completed")
_PRIORITIES = ("high", "medium", "low")


def _is_id(value: object) -> bool:
    return is_text(value) and not value.isspace()


def _extension(holder: Json, name: str) -> Json:
    return as_object(as_object(holder.get("_meta")).get(name))


class _TodoReader:
    def __init__(self, entries: list[Any]) -> None:
        self.lossy = False
        stated = (
            nonblank(_extension(entry, "qwenTodo"), "id") or nonblank(entry, "id")
            for entry in objects(entries)
        )
        self._stated_ids = set(stated)
        self._used_ids: set[str] = set()

    def field(self, accepts: Callable[[Any], bool], *places: tuple[Json, str]) -> Any:
        """The first acceptable value in these places."""
        values = [holder[key] for holder, key in places if key in holder]
        accepted = list(filter(accepts, values))
        self.lossy |= len(accepted) < len(values)
        return accepted[0] if accepted else None

    def _unique_id(self, stated: str | None, index: int) -> str:
        chosen = wanted = stated or f"plan-{index}"
        suffixes = count(1)
        while chosen in self._used_ids or (chosen != stated and chosen in self._stated_ids):
            suffix = next(suffixes)
            chosen = f"{wanted}-s{suffix if suffix > 1 else ''}"
        self._used_ids.add(chosen)
        return chosen

    def entry(self, entry: Json, index: int) -> Any:
        content = nonblank(entry, "content", "text", "title")
        if not content:
            self.lossy = True
            return None
        todo = _extension(entry, "qwenTodo")
        holder = entry if todo.get("blockedBy") is None else todo
        blockers = self.field(lambda value: isinstance(value, list), (holder, "blockedBy")) or []
        self.lossy |= not all(map(is_text, blockers))
        return present(
            id=self._unique_id(self.field(_is_id, (todo, "id"), (entry, "id")), index),
            content=content,
            status=self.field(_STATUSES.__contains__, (entry, "status")) or "pending",
            priority=self.field(_PRIORITIES.__contains__, (entry, "priority")),
            blockedBy=list(filter(is_text, blockers)) or None,
        )


def todo_preview(payload: Json, tool_name: str | None) -> Preview | None:
    """The plan in the input or output of the todo tool."""
    if (tool_name or "").lower() not in ("todo_write", "todowrite"):
        return None
    entries = next((payload[key] for key in ("entries", "todos") if isinstance(payload.get(key), list)), None)
    if entries is None:
        return None
    reader = _TodoReader(entries)
    items = [item for index, entry in enumerate(entries) if (item := reader.entry(as_object(entry), index))]
    extension, plan = _extension(payload, "qwenTodoPlan"), as_object(payload.get("plan"))
    plan_id = reader.field(_is_id, (extension, "id"), (plan, "id"), (payload, "planId"))
    revision = reader.field(is_count, (extension, "revision"), (plan, "revision"), (payload, "revision"))
    preview: Preview = present(
        kind="todo_list", entries=items, planId=plan_id, revision=revision, truncated=reader.lossy or None
    )
    return preview
