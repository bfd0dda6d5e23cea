"""A transcript that tells its subscribers when it changes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from qwenctl.transcript.reduce import Reducer

if TYPE_CHECKING:
    from qwenctl.transcript.state import Transcript
    from qwenctl.transcript.types import Block, UiEvent


class Store:
    """Listeners run once after each change, in the caller's thread; a batch of events is one change."""

    def __init__(self, seed: Iterable[Block] = ()) -> None:
        self._reducer = Reducer(seed)
        self._snapshot: Transcript | None = None
        self._listeners: dict[object, Callable[[], object]] = {}

    def snapshot(self) -> Transcript:
        """The same object until the next change."""
        if self._snapshot is None:
            self._snapshot = self._reducer.snapshot()
        return self._snapshot

    def subscribe(self, listener: Callable[[], object]) -> Callable[[], object]:
        """Add a listener, and return the function that removes it."""
        subscription = object()
        self._listeners[subscription] = listener
        return lambda: self._listeners.pop(subscription, None)

    def dispatch(self, *events: UiEvent) -> None:
        for event in events:
            self._reducer.apply(event)
        if events:
            self._changed()

    def append_local_user_message(self, text: str, **attachments: Any) -> None:
        """Takes the arguments of `Reducer.append_local_user_message`."""
        self._reducer.append_local_user_message(text, **attachments)
        self._changed()

    def reset(self, seed: Iterable[Block] = ()) -> None:
        self._reducer = Reducer(seed)
        self._changed()

    def clear_awaiting_resync(self) -> None:
        self._reducer.clear_awaiting_resync()
        self._changed()

    def clear_followup_suggestion(self) -> None:
        self._reducer.clear_followup_suggestion()
        self._changed()

    def _changed(self) -> None:
        """Run every listener, even if one raises; then raise what they raised."""
        self._snapshot = None
        failures = []
        for listener in list(self._listeners.values()):
            try:
                listener()
            except Exception as failure:
                failures.append(failure)
        if failures:
            raise ExceptionGroup("transcript listeners failed", failures)
