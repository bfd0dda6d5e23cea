"""The events of a turn as two things: lines that are final, and a picture of what is still going on."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qwenctl.cli.live.calls import MARGIN, Call, brief
from qwenctl.cli.live.markdown import MarkdownStream, rendered
from qwenctl.cli.live.spans import DIM, ITALIC, RED, Line, Look, cropped, indented, mixed, width_of, wrapped
from qwenctl.cli.output import one_line
from qwenctl.transcript import blocks
from qwenctl.transcript.render import parts
from qwenctl.transcript.toolcalls import FINISHED

if TYPE_CHECKING:
    from qwenctl.transcript.types import Block, UiEvent

_THOUGHT = mixed(DIM, ITALIC)
_GLIMPSE_ROWS = 2
_GLIMPSE_CHARACTERS = 1000
_MOST_RUNNING = 6
# A turn's error is the command's own, and a background task's end comes again as a message.
_TOLD_ELSEWHERE = ("turn_error", "background_task_completed", "background_notification_turn_started")


def _flowing(text: str) -> Line:
    return [(" ".join(one_line(text).split()), _THOUGHT)]


class Story:
    """With `withholds_answer`, text that ends a turn is left out: only the caller learns if it is valid."""

    def __init__(self, look: Look, *, withholds_answer: bool = False) -> None:
        self.activity = ""
        self._look, self._withholds_answer = look, withholds_answer
        self._final: list[Line] = []
        self.has_output = self._was_compact = False
        self._calls: dict[str, Call] = {}
        self._ended: set[str] = set()
        self._requests: dict[str, tuple[Block, Call]] = {}
        # The run of answer text: its latest event, and what must wait for its end.
        self._text: MarkdownStream | None = None
        self._last_delta: UiEvent | None = None
        self._is_text_shown = False
        self._withheld: list[Line] = []
        self._postponed: list[list[Line]] = []
        self._thought_start = self._thought_end = ""

    def take_final(self) -> list[Line]:
        final, self._final = self._final, []
        return final

    def unfinished_text(self) -> list[Line]:
        lines = self._withheld[-_MOST_RUNNING:] + self._text.preview() if self._text else []
        return [[], *lines] if lines and self.has_output and not self._is_text_shown else lines

    def under_way(self) -> list[Line]:
        """The end of the current thought, and the running calls."""
        width, lines = self._look.width, []
        if self._thought_end.strip():
            rows = wrapped(_flowing(self._thought_end), width - width_of(MARGIN))
            lines += indented(rows[-_GLIMPSE_ROWS:], MARGIN)
        outer = [call for call in self._calls.values() if not self._parent(call)]
        for call in outer[:_MOST_RUNNING]:
            lines += call.running(width)
            inner = [child for child in self._calls.values() if self._parent(child) is call]
            for child in inner[:_GLIMPSE_ROWS]:
                lines += indented(child.running(width - width_of(MARGIN)), MARGIN)
            if call.step.strip() and not inner:
                lines.append(cropped(MARGIN + _flowing(call.step), width))
        if len(outer) > _MOST_RUNNING:
            lines.append([(f"  … and {len(outer) - _MOST_RUNNING} more", DIM)])
        return lines

    def feed(self, event: UiEvent) -> None:
        kind = event["type"]
        if kind in ("assistant.text.delta", "thought.text.delta") and "parentToolCallId" in event:
            if parent := self._calls.get(event["parentToolCallId"]):
                parent.step = (parent.step + event["text"])[:_GLIMPSE_CHARACTERS]
        elif kind == "assistant.text.delta":
            self._add_text(event)
        elif kind == "thought.text.delta":
            self.activity = "Thinking"
            self._thought_start += event["text"][: _GLIMPSE_CHARACTERS - len(self._thought_start)]
            self._thought_end = (self._thought_end + event["text"])[-_GLIMPSE_CHARACTERS:]
        elif kind == "user.text.delta":
            self.activity = "Waiting for the model"
        elif kind == "tool.update":
            self._update_call(event)
        elif kind == "permission.request":
            self._add_request(event)
        elif kind == "permission.resolved":
            self._resolve_request(event)
        elif kind == "prompt.cancelled":
            self._abandon("cancelled")
        elif kind == "assistant.done":
            self._end_text(is_answer=True)
            self.activity = "Finishing"
        elif kind == "session.state_resync_required":
            self.activity = "Catching up"
            self.remark("Some activity was missed here. `qwenctl transcript` has all of it.")
        elif kind in blocks.NOTICE_TYPES and kind != "debug":
            self._add_notice(event)

    def note_question(self) -> None:
        """The latest request is about to be shown in full, by someone else."""
        if self._requests:
            next(reversed(self._requests.values()))[1].was_shown = True
        self._end_text()
        self._final += [[]] * self.has_output
        self.has_output, self._was_compact = True, False

    def finish(self) -> None:
        self._end_text(is_answer=True)
        self._abandon("unfinished")

    def remark(self, text: str, style: str = DIM) -> None:
        self.add(wrapped([(one_line(text), style)], self._look.width))

    def add_markdown(self, text: str) -> None:
        self.add(rendered(text, self._look))

    def add(self, lines: list[Line], *, is_call: bool = False) -> None:
        """Make a block final, after a blank line unless it is a call that follows a one-line call."""
        if self._text:
            self._postponed.append(lines)
        elif lines:
            self._final += [[]] * (self.has_output and not (is_call and self._was_compact)) + lines
            self.has_output, self._was_compact = True, is_call and len(lines) == 1

    # Text

    def _add_text(self, event: UiEvent) -> None:
        if self._last_delta and not blocks.continues_text(self._last_delta, event):
            self._end_text()
        if self._text is None:
            self._end_text()
            self._text = MarkdownStream(self._look)
        # A model may think again in the middle of a code block, when it goes on after its length limit.
        self._thought_start = self._thought_end = ""
        self._last_delta, self.activity = event, "Writing"
        lines = self._text.feed(event["text"])
        if self._withholds_answer:
            self._withheld += lines
        else:
            self._show_text(lines)

    def _show_text(self, lines: list[Line]) -> None:
        if lines:
            self._final += [[]] * (self.has_output and not self._is_text_shown) + lines
            self.has_output, self._is_text_shown, self._was_compact = True, True, False

    def _end_text(self, *, is_answer: bool = False) -> None:
        """End the run of text and the thought after it."""
        if self._text and not (is_answer and self._withholds_answer):
            self._show_text(self._withheld + self._text.finish())
        self._text, self._last_delta, self._is_text_shown, self._withheld = None, None, False, []
        for lines in self._postponed:
            self.add(lines)
        if self._thought_start.strip():
            rows = brief(_flowing(self._thought_start), self._look.width - width_of(MARGIN), _GLIMPSE_ROWS)
            self.add(indented(rows, MARGIN, [("∴ ", DIM)]))
        self._postponed, self._thought_start, self._thought_end = [], "", ""

    def _add_notice(self, event: UiEvent) -> None:
        if not event.get("transient") and event.get("source") not in _TOLD_ELSEWHERE:
            label, text = parts.notice(blocks.notice_block(event))
            if text.strip():
                self.remark(f"Added: {text}" if label == "user" else text, RED if label == "error" else DIM)

    # Calls

    def _parent(self, call: Call) -> Call | None:
        return self._calls.get(call.block.get("parentToolCallId", ""))

    def _update_call(self, event: UiEvent) -> None:
        call_id = event["toolCallId"]
        if call := self._calls.get(call_id):
            if "progress" in event:
                return
            blocks.merge_tool_update(call.block, event)
        elif call_id in self._ended or "progress" in event:
            return
        else:
            call = self._calls[call_id] = Call(blocks.tool_block(event))
            if "parentToolCallId" not in event:
                self._end_text()
        self.activity = "Working"
        if call.block["status"] in FINISHED:
            self._conclude(call)

    def _conclude(self, call: Call) -> None:
        call_id = call.block["toolCallId"]
        del self._calls[call_id]
        # A to-do list without an event id comes under the same id each time.
        if call.block.get("toolKind") != "updated_plan":
            self._ended.add(call_id)
        if "parentToolCallId" not in call.block:
            self.add(call.finished(self._look), is_call=True)
        else:
            lines = call.finished(Look(self._look.width - width_of(MARGIN), self._look.color))
            if parent := self._parent(call):
                parent.nested += lines
                parent.steps, parent.step = parent.steps + 1, ""
            else:  # its agent works in the background
                self.add(indented(lines, MARGIN), is_call=True)
        if not self._calls:
            self.activity = "Waiting for the model"

    def _abandon(self, remark: str) -> None:
        for call in sorted(self._calls.values(), key=lambda call: "parentToolCallId" not in call.block):
            call.block["status"], call.remark = "cancelled", remark
            self._conclude(call)

    def _add_request(self, event: UiEvent) -> None:
        request = blocks.permission_block(event)
        call_id = request.get("toolCallId", request["requestId"])
        if call_id not in self._calls:
            self._update_call({"type": "tool.update", "toolCallId": call_id, "title": request["title"]})
        if call := self._calls.get(call_id):
            blocks.adopt_request(call.block, request)
            call.is_awaiting_permission = True
            self._requests[request["requestId"]] = request, call

    def _resolve_request(self, event: UiEvent) -> None:
        if event["requestId"] in self._requests:
            request, call = self._requests.pop(event["requestId"])
            request["resolved"], call.is_awaiting_permission = event["outcome"], False
            if parts.verdict(request)[0] != "good" and call.block["toolCallId"] in self._calls:
                call.block["status"], call.remark = "failed", "refused"
                self._conclude(call)
