"""Recognise an event that has been seen before."""

from __future__ import annotations

import marshal
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qwenctl.transcript.types import UiEvent

_DELTAS = frozenset({"assistant.text.delta", "thought.text.delta"})


class RepeatFilter:
    """Tells a frame delivered twice from a distinct one.

    An id alone cannot: history reuses ids out of order, and a restored session counts from 1 again. So a
    repeat is an event with the same id and the same content. An event without an id is never a repeat.
    With a `window`, memory is bounded and at least that many recent events are remembered.
    """

    def __init__(self, window: int | None = None) -> None:
        self._window = window
        self._recent: set[int] = set()
        self._older: set[int] = set()

    def is_repeat(self, event: UiEvent) -> bool:
        """Whether the event was seen before. It counts as seen from now on."""
        if "eventId" not in event:
            if event.get("reason") == "epoch_reset":
                self._recent, self._older = set(), set()
            return False
        # A daemon may stamp a frame as it sends it, and a prompt's id is unique without the time.
        moment = event.get("promptId") or event.get("serverTimestamp")
        if event["type"] in _DELTAS:
            speaker = event.get("parentToolCallId"), event.get("segmentId"), event.get("sessionId")
            fingerprint = hash((event["eventId"], moment, event["type"], event["text"], speaker))
        else:
            content: Any = event.copy()
            content["serverTimestamp"] = moment
            try:
                fingerprint = hash(marshal.dumps(content, 2))  # Later versions also encode object identity.
            except ValueError:  # Nested too deeply.
                return False
        if fingerprint in self._recent or fingerprint in self._older:
            return True
        if len(self._recent) == self._window:
            self._recent, self._older = set(), self._recent
        self._recent.add(fingerprint)
        return False
