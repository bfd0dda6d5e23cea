"""Terminal text: a stream of events as it happens, or one block at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from qwenctl.transcript import blocks
from qwenctl.transcript.render import parts
from qwenctl.transcript.render.layout import Layout, indent_of
from qwenctl.transcript.render.news import NEWS_TYPES, news
from qwenctl.transcript.repeats import RepeatFilter
from qwenctl.transcript.sanitize import ControlStripper, repair_surrogates
from qwenctl.transcript.toolcalls import FINISHED

if TYPE_CHECKING:
    from qwenctl.transcript.types import Block, UiEvent

# Twice the daemon's default replay ring, which bounds how far back a redelivery can reach.
_REPEAT_WINDOW = 16_000
_MAX_REMEMBERED = 1024


def render_block(block: Block, *, color: bool = False, debug: bool = False) -> str:
    return "" if block["kind"] == "debug" and not debug else Layout(color).block(block)


class _Call:
    """A tool call that has not ended."""

    def __init__(self, event: UiEvent) -> None:
        self.block = blocks.tool_block(event)
        self.prompt_id = event.get("promptId")
        self.is_announced = False
        self.is_interrupted = False


class TerminalRenderer:
    """Turns the events of one session into text, in bounded memory. Lines end in LF."""

    def __init__(self, color: bool = False, debug: bool = False) -> None:
        self._layout = Layout(color)
        self._debug = debug
        self._repeats = RepeatFilter(_REPEAT_WINDOW)
        self._calls: dict[str, _Call] = {}
        self._ended_calls: dict[str, tuple[str, str]] = {}
        self._requests: dict[str, Block] = {}
        self._last_cancelled: str | None = None
        self._has_output = False
        # The run of text being written: its latest event, its label, and whether its line is open.
        self._run: UiEvent | None = None
        self._label = ""
        self._stripper = ControlStripper()
        self._is_mid_line = False

    def feed(self, event: UiEvent) -> str:
        """The text to write for this event, often empty."""
        handle = _HANDLERS.get(event["type"])
        if handle is None or self._repeats.is_repeat(event):
            return ""
        text = handle(self, event)
        if text:
            self._has_output = True
        return text

    def finish(self) -> str:
        """End the open line, and show the calls that were still waiting for their arguments."""
        return self._end_run() + "".join([self._announce(call) for call in self._calls.values()])

    def _speak(self, clean: str) -> str:
        if not clean:
            return ""
        self._is_mid_line = clean[-1] != "\n"
        return self._layout.speech(repair_surrogates(clean), self._label)

    def _end_run(self) -> str:
        if self._run is None:
            return ""
        self._run = None
        rest = self._speak(self._stripper.finish())
        return rest + "\n" if self._is_mid_line else rest

    def _lines(self, text: str) -> str:
        return self._end_run() + text if text else ""

    def _start_run(self, event: UiEvent) -> str:
        ending = self._end_run()
        if event["type"] not in blocks.TEXT_KINDS:
            self._label, self._is_mid_line = "output", False
            return ending
        self._label, self._is_mid_line = parts.speaker(blocks.TEXT_KINDS[event["type"]], event), True
        gap = "\n" if self._label == "user" and self._has_output else ""
        return ending + gap + self._layout.label(self._label, indent_of(event))

    def _text(self, event: UiEvent) -> str:
        run, text, opening = self._run, event["text"], ""
        if (
            run is None
            or run["type"] != event["type"]
            or run.get("parentToolCallId") != event.get("parentToolCallId")
            or not blocks.continues_text(run, event)
        ):
            opening = self._start_run(event)
        elif self._label == "user" and run.get("segmentId") != event.get("segmentId"):
            text = blocks.part_separator(run["text"], text) + text
        self._run = event
        return opening + self._speak(self._stripper.feed(text))

    def _attachment(self, event: UiEvent) -> str:
        block = blocks.new_block("user", event)
        blocks.attach(block, event)
        return self._lines(self._layout.attachments(block))

    def _announce(self, call: _Call) -> str:
        if call.is_announced:
            return ""
        call.is_announced = True
        return self._layout.tool_line(call.block) + self._layout.call(call.block)

    def _conclude(self, call: _Call) -> str:
        tool = call.block
        if call.is_interrupted and tool["status"] == "failed":
            tool["status"] = "cancelled"
        del self._calls[tool["toolCallId"]]
        self._ended_calls[tool["toolCallId"]] = tool["title"], tool.get("parentToolCallId", "")
        if len(self._ended_calls) > _MAX_REMEMBERED:
            del self._ended_calls[next(iter(self._ended_calls))]
        # A call announced with no arguments may yet have a diff to show.
        return self._layout.tool(tool, with_call=not (call.is_announced and tool.get("rawInput")))

    def _begin(self, event: UiEvent) -> _Call:
        call = self._calls[event["toolCallId"]] = _Call(event)
        if earlier := self._ended_calls.get(event["toolCallId"]):
            call.block["title"] = event.get("title", earlier[0])
            if earlier[1]:
                call.block["parentToolCallId"] = earlier[1]
            call.is_announced = "status" not in event
        return call

    def _tool(self, event: UiEvent) -> str:
        if "progress" in event:
            return ""
        call = self._calls.get(event["toolCallId"])
        if call is None:
            text, call = self._end_run(), self._begin(event)
        else:
            text = ""
            if event.get("rawInput") and event["rawInput"] != call.block.get("rawInput"):
                call.is_announced = False
            blocks.merge_tool_update(call.block, event)
        if call.block["status"] in FINISHED or (
            call.is_announced and "rawOutput" in event and "status" not in event
        ):
            return text + self._lines(self._conclude(call))
        if call.block.get("rawInput") or call.block["status"] != "pending":
            text += self._lines(self._announce(call))
        if len(self._calls) > _MAX_REMEMBERED:
            text += self._lines(self._conclude(next(iter(self._calls.values()))))
        return text

    def _abandon(self, prompt_id: str | None = None) -> str:
        """Show the calls of a prompt, or all, as cancelled."""
        calls = [
            call for call in self._calls.values() if not blocks.is_other_prompt(call.prompt_id, prompt_id)
        ]
        for call in calls:
            call.block["status"] = "cancelled"
        return self._lines("".join([self._conclude(call) for call in calls]))

    def _permission_request(self, event: UiEvent) -> str:
        request = self._requests[event["requestId"]] = blocks.permission_block(event)
        if len(self._requests) > _MAX_REMEMBERED:
            del self._requests[next(iter(self._requests))]
        if call := self._calls.get(request.get("toolCallId", "")):
            blocks.adopt_request(call.block, request)
            call.is_announced = True
        return self._lines(self._layout.request(request) + self._layout.verdict(request))

    def _permission_resolved(self, event: UiEvent) -> str:
        request = self._requests.pop(event["requestId"], None)
        if request is None:
            return ""
        request["resolved"] = event["outcome"]
        return self._lines(self._layout.verdict(request))

    def _notice(self, event: UiEvent) -> str:
        if event["type"] == "debug" and not self._debug:
            return ""
        abandoned = self._abandon() if event.get("recoverable") is False else ""
        return abandoned + self._lines(self._layout.block(blocks.notice_block(event)))

    def _cancelled(self, event: UiEvent) -> str:
        prompt_id = event.get("promptId")
        if event.get("reason") == "forward_failed" or (prompt_id and prompt_id == self._last_cancelled):
            return ""
        self._last_cancelled = prompt_id
        for call in self._calls.values():
            call.is_interrupted = True
        return self._lines(self._layout.block(blocks.new_block("prompt_cancelled", event, "elapsedMs")))

    def _done(self, event: UiEvent) -> str:
        prompt_id = event.get("promptId")
        is_other_turn = self._run and blocks.is_other_prompt(self._run.get("promptId"), prompt_id)
        text = "" if is_other_turn else self._end_run()
        if event.get("reason") in ("cancelled", "error"):
            text += self._abandon(prompt_id)
        return text + self._news(event)

    def _news(self, event: UiEvent) -> str:
        line = news(event)
        return self._lines(self._layout.line("status", line)) if line else ""


_HANDLERS: dict[str, Callable[[TerminalRenderer, UiEvent], str]] = {
    **dict.fromkeys(NEWS_TYPES, TerminalRenderer._news),
    **dict.fromkeys((*blocks.TEXT_KINDS, "shell.output", "user.shell.output"), TerminalRenderer._text),
    **dict.fromkeys(blocks.ATTACHMENT_TYPES, TerminalRenderer._attachment),
    **dict.fromkeys((*blocks.NOTICE_TYPES, "session.state_resync_required"), TerminalRenderer._notice),
    "tool.update": TerminalRenderer._tool,
    "permission.request": TerminalRenderer._permission_request,
    "permission.resolved": TerminalRenderer._permission_resolved,
    "prompt.cancelled": TerminalRenderer._cancelled,
    "assistant.done": TerminalRenderer._done,
}
