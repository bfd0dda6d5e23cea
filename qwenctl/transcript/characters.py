"""Events whose text holds only whole characters, for readers that take them one at a time."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from qwenctl.transcript.normalize import normalize
from qwenctl.transcript.sanitize import split_last_half

if TYPE_CHECKING:
    from qwenctl.transcript.types import UiEvent


class WholeCharacters:
    """Normalizes frames, and moves the first half of an emoji that a chunk ends in to the next chunk.

    Each half alone would reach a reader of UTF-8 as a replacement character.
    """

    def __init__(self) -> None:
        self._halves: dict[tuple[Any, ...], str] = {}

    def events(self, frame: Any, session_id: str | None = None) -> Iterator["UiEvent"]:
        for event in normalize(frame):
            if session_id:
                event["sessionId"] = session_id
            text = event.get("text")
            if text and (self._halves or split_last_half(text)[1]):
                speaker = (session_id, event["type"], event.get("parentToolCallId"))
                event["text"], half = split_last_half(self._halves.pop(speaker, "") + text)
                if half:
                    self._halves[speaker] = half
            yield event
