"""A suite that any transcript UI can run to check that it shows what it must and hides what it must not."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, NamedTuple

from qwenctl.transcript.conformance_fixtures import FIXTURES, Fixture
from qwenctl.transcript.normalize import normalize

if TYPE_CHECKING:
    from qwenctl.transcript.types import UiEvent


class Adapter(NamedTuple):
    """A UI under test: events into its own state, and that state as the text that a user would see."""

    reduce: Callable[[list[UiEvent]], Any]
    render_to_text: Callable[[Any], str]


class Failure(NamedTuple):
    fixture: str
    missing_phrases: list[str]
    leaked_phrases: list[str]
    rendered: str


class Result(NamedTuple):
    total: int
    failed: list[Failure]

    @property
    def passed(self) -> int:
        return self.total - len(self.failed)


def _check(adapter: Adapter, fixture: Fixture) -> Failure | None:
    events = [event for frame in fixture.frames for event in normalize(frame, **fixture.normalize_options)]
    try:
        text = adapter.render_to_text(adapter.reduce(events))
    except Exception as error:
        return Failure(fixture.name, list(fixture.shows), [], f"The adapter raised {error!r}")
    missing = [phrase for phrase in fixture.shows if phrase not in text]
    leaked = [phrase for phrase in fixture.hides if phrase in text]
    return Failure(fixture.name, missing, leaked, text) if missing or leaked else None


def run_conformance(
    adapter: Adapter, *, only: Collection[str] | None = None, skip: Collection[str] = ()
) -> Result:
    """Run the fixtures, or those named. A name that matches none is an error, so that a typo cannot pass."""
    if unknown := {*(only or ()), *skip} - {fixture.name for fixture in FIXTURES}:
        raise ValueError(f"no such fixture: {', '.join(sorted(unknown))}")
    chosen = [
        fixture for fixture in FIXTURES if (only is None or fixture.name in only) and fixture.name not in skip
    ]
    return Result(len(chosen), [failure for fixture in chosen if (failure := _check(adapter, fixture))])
