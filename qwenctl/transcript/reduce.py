"""Fold UI events into transcript blocks.

Each agent, main or sub, has at most one open text block, which its next delta extends. A new block of
any other kind closes all open text, except that a subagent's tool closes only that subagent's. Tools and
permissions are updated in place. Nothing is dropped, except by a rewind.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import chain, filterfalse, islice
from typing import TYPE_CHECKING, Any

from qwenctl.transcript import blocks
from qwenctl.transcript.ledger import Ledger
from qwenctl.transcript.repeats import RepeatFilter
from qwenctl.transcript.state import Transcript
from qwenctl.transcript.toolcalls import IN_FLIGHT
from qwenctl.transcript.values import Json, as_object, is_count, pick, present

if TYPE_CHECKING:
    from qwenctl.transcript.types import Block, BlockKind, UiEvent

_MAX_DIAGNOSTICS = 50
_TEXT_FIELDS = ("sourceRecordIds", "promptId", "meta", "parentToolCallId", "source")


class Reducer:
    """A transcript under construction. An event costs O(1) amortised, and a repeated one applies once."""

    def __init__(self, seed: Iterable[Block] = ()) -> None:
        """Start empty, or go on from the blocks of an earlier snapshot."""
        seed = list(seed)
        self._ledger = Ledger(seed)
        numbers = (block["id"].rpartition("-")[2] for block in seed)
        self._block_count = max((int(number) for number in numbers if number.isdecimal()), default=0)
        self._repeats = RepeatFilter()
        self._last_event_id: int | None = None
        self._running_prompt: str | None = None
        self._turns_before_history = 0
        self._approval_mode: str | None = None
        self._followup: UiEvent | None = None
        self._awaiting_resync = False
        self._resync_count = 0
        self._last_resync: UiEvent | None = None
        self._diagnostics: tuple[UiEvent, ...] = ()

    def apply(self, event: UiEvent) -> None:
        if not self._repeats.is_repeat(event):
            self._apply(event)

    def apply_all(self, events: Iterable[UiEvent]) -> None:
        """Like `apply` for each, but a run of plain deltas is joined first: most events are such."""
        for event in blocks.joined_deltas(filterfalse(self._repeats.is_repeat, events)):
            self._apply(event)

    def _apply(self, event: UiEvent) -> None:
        if "eventId" in event and (self._last_event_id is None or event["eventId"] > self._last_event_id):
            self._last_event_id = event["eventId"]
        if handle := _HANDLERS.get(event["type"]):
            handle(self, event)

    def snapshot(self) -> Transcript:
        return Transcript(
            pages=self._ledger.blocks.freeze(),
            last_event_id=self._last_event_id,
            current_tool=self._ledger.current_tool(),
            approval_mode=self._approval_mode,
            followup_suggestion=self._followup,
            awaiting_resync=self._awaiting_resync,
            resync_count=self._resync_count,
            last_resync=self._last_resync,
            unrecognized_diagnostics=self._diagnostics,
        )

    def append_local_user_message(
        self,
        text: str,
        *,
        images: list[dict[str, str]] | None = None,
        files: list[dict[str, str]] | None = None,
        meta: Json | None = None,
    ) -> None:
        """Show a prompt before the daemon echoes it. Normalize with `suppress_own_user_echo` to match."""
        block: Block = {"id": "", "kind": "user", "text": text}
        block.update(
            present(images=images and list(images), files=files and list(files), meta=meta and dict(meta))
        )
        self._followup = None
        self._ledger.open_text[None] = self._add(block)

    def clear_awaiting_resync(self) -> None:
        """Stop marking blocks `resyncRecovery`, as `session.replay_complete` does."""
        self._awaiting_resync = False

    def clear_followup_suggestion(self) -> None:
        self._followup = None

    def settle_usage(self) -> None:
        """Place usage that still waits for an answer, for history that has no turn endings."""
        self._ledger.place_usage()

    def _add(self, block: Block, *closing: str | None) -> int:
        """Append a block, closing the text of the named agents, or of all."""
        self._ledger.close_text(*(closing or self._ledger.open_text))
        self._block_count += 1
        kind = block["kind"]
        block["id"] = f"{'user-shell' if kind == 'user_shell' else kind}-{self._block_count}"
        if self._awaiting_resync:
            block["resyncRecovery"] = True
        return self._ledger.append(block)

    def _touch(self, block: Block, event: UiEvent) -> None:
        """Note that an event has been merged into a block."""
        if "eventId" in event:
            block["eventId"] = event["eventId"]
        if self._awaiting_resync:
            block["resyncRecovery"] = True

    def _text(self, event: UiEvent) -> None:
        ledger, kind, agent = self._ledger, blocks.TEXT_KINDS[event["type"]], event.get("parentToolCallId")
        position = ledger.open_block(kind, agent)
        if kind == "user" and position is None:
            self._followup = None
        if position is None or not blocks.continues_text(ledger.blocks[position], event):
            self._start_text(kind, event)
            return
        text = event["text"]
        if kind == "user" and ledger.blocks[position].get("segmentId") != event.get("segmentId"):
            text = blocks.part_separator(ledger.blocks.text(position), text) + text
        block = ledger.blocks.add_text(position, text)
        self._touch(block, event)
        if "serverTimestamp" in event:
            block["serverTimestamp"] = event["serverTimestamp"]
        if "meta" in event:
            block["meta"] = {**block.get("meta", {}), **event["meta"]}
        if "promptId" in event:
            block["promptId"] = event["promptId"]
        if "segmentId" in event:
            block["segmentId"] = event["segmentId"]
        if "branchRecordId" in event and kind == "assistant":
            block["branchRecordId"] = event["branchRecordId"]

    def _start_text(self, kind: BlockKind, event: UiEvent) -> int:
        block, agent = blocks.new_block(kind, event, *_TEXT_FIELDS), event.get("parentToolCallId")
        block["text"] = event.get("text", "")
        if kind != "user":
            block["streaming"] = True
        if kind == "thought":
            block["collapsed"] = True
        if kind == "assistant" and "branchRecordId" in event:
            block["branchRecordId"] = event["branchRecordId"]
        position = self._ledger.open_text[agent] = self._add(block, agent)
        if agent is None:
            self._running_prompt = event.get("promptId", self._running_prompt)
            if kind == "assistant":
                self._ledger.place_usage()
        return position

    def _attachment(self, event: UiEvent) -> None:
        position = self._ledger.open_block("user")
        if position is None or not blocks.is_same_record(self._ledger.blocks[position], event):
            position = self._start_text("user", event)
        block = self._ledger.blocks.edit(position)
        block.update(pick(event, ["promptId"]))
        blocks.attach(block, event)

    def _is_counted_in_summary(self, event: UiEvent) -> bool:
        """Replayed history repeats a subagent's usage beside the summary in its result."""
        by_record = self._ledger.tool_by_record
        positions = [by_record[record] for record in event.get("sourceRecordIds", ()) if record in by_record]
        if not positions:
            return False
        tool = self._ledger.blocks[max(positions)]
        summary = as_object(tool.get("rawOutput")).get("executionSummary")
        if not isinstance(summary, dict):
            return False
        counts = {"cachedTokens": 0, **event["usage"]}
        is_same = all((summary.get(key) or 0) == count for key, count in counts.items())
        return is_same or event.get("parentToolCallId") == tool["toolCallId"]

    def _usage(self, event: UiEvent) -> None:
        if self._is_counted_in_summary(event):
            return
        ledger, agent = self._ledger, event.get("parentToolCallId")
        position = ledger.open_block("assistant")
        if position is None:
            position = ledger.latest_answer.get(agent, ledger.tools.get(agent or ""))
        if position is None:
            ledger.unplaced_usage = blocks.add_usage(ledger.unplaced_usage, event["usage"])
        else:
            ledger.charge(position, event["usage"])

    def _done(self, event: UiEvent) -> None:
        ledger = self._ledger

        def is_ours(prompt_id: str | None) -> bool:
            # Withdrawing a queued prompt ends it in the middle of another turn.
            return not blocks.is_other_prompt(prompt_id or self._running_prompt, event.get("promptId"))

        for agent, position in list(ledger.open_text.items()):
            if is_ours(ledger.blocks[position].get("promptId")):
                ledger.close_text(agent)
        if event.get("reason") in ("cancelled", "error"):
            ledger.cancel_tools(call for call, prompt_id in ledger.in_flight.items() if is_ours(prompt_id))
        if is_ours(None):
            ledger.place_usage()
            self._running_prompt = None

    def _tool(self, event: UiEvent) -> None:
        ledger, call_id = self._ledger, event["toolCallId"]
        position = ledger.tools.get(call_id)
        if "progress" in event:
            if position is not None:
                block = ledger.blocks.edit(position)
                block["progress"] = {**block.get("progress", {}), **event["progress"]}
            return
        if position is None:
            block = blocks.tool_block(event)
            position = self._add(block, *pick(event, ["parentToolCallId"]).values())
            if call_id in ledger.in_flight:
                ledger.in_flight[call_id] = event.get("promptId")
        else:
            block = ledger.blocks.edit(position)
            blocks.merge_tool_update(block, event)
            self._touch(block, event)
            if block["status"] == "failed" and call_id in ledger.interrupted:
                block["status"] = "cancelled"  # The daemon reports a call that it stopped as failed.
            ledger.index_tool(position, event.get("promptId"))
        if call_id in ledger.requests:
            blocks.adopt_request(block, ledger.blocks[ledger.requests[call_id]])
        if event.get("status") in IN_FLIGHT:
            ledger.current_call = call_id

    def _permission_request(self, event: UiEvent) -> None:
        ledger, request = self._ledger, blocks.permission_block(event)
        position = ledger.permissions.get(event["requestId"])
        if position is None:
            self._add(request)
        else:
            block = ledger.blocks.edit(position)
            block.pop("toolCall", None)
            block.update(
                pick(
                    request, ("title", "options", "toolCall", "preview", "toolCallId", "toolName", "toolKind")
                )
            )
            self._touch(block, event)
        if (tool := ledger.tools.get(request.get("toolCallId", ""))) is not None:
            blocks.adopt_request(ledger.blocks.edit(tool), request)

    def _permission_resolved(self, event: UiEvent) -> None:
        position = self._ledger.permissions.get(event["requestId"])
        if position is not None:
            block = self._ledger.blocks.edit(position)
            block["resolved"] = event["outcome"]
            self._touch(block, event)
            self._ledger.unresolved.discard(position)

    def _shell_command(self, event: UiEvent) -> None:
        self._ledger.shell_command = blocks.new_block("user_shell", event, "command", "cwd")

    def _shell_output(self, event: UiEvent) -> None:
        ledger = self._ledger
        kind: BlockKind = "shell" if event["type"] == "shell.output" else "user_shell"
        last: Any = ledger.blocks[-1] if ledger.blocks and ledger.blocks[-1]["kind"] == kind else {}
        command = ledger.shell_command if kind == "user_shell" else None
        if last and not command and all(last.get(key) == event.get(key) for key in ("stream", "segmentId")):
            self._touch(ledger.blocks.add_text(len(ledger.blocks) - 1, event["text"]), event)
            return
        block = blocks.new_block(kind, event, "text", "stream")
        if kind == "user_shell":
            block["command"] = ""
            for source in filter(None, (last, command)):
                block.update(pick(source, ("command", "cwd")))
            ledger.shell_command = None
        self._add(block)

    def _notice(self, event: UiEvent) -> None:
        ledger = self._ledger
        is_unrecognized = event.get("debugReason", "").startswith("unrecognized")
        if is_unrecognized:
            self._diagnostics = (*self._diagnostics[1 - _MAX_DIAGNOSTICS :], event)
        if is_unrecognized or event.get("transient"):
            if ledger.open_block("user") is not None:
                ledger.close_text(None)
            return
        if event.get("source") == "history_truncated" and not ledger.turn_starts:
            dropped = as_object(event.get("data")).get("truncatedTurns")
            self._turns_before_history = int(dropped) if is_count(dropped) else 0
        if event.get("recoverable") is False:
            self._abandon_work()
        self._add(blocks.notice_block(event))

    def _abandon_work(self) -> None:
        """The session is gone: no tool will finish, and no vote will count."""
        self._ledger.cancel_tools(self._ledger.in_flight)
        while self._ledger.unresolved:
            self._ledger.blocks.edit(self._ledger.unresolved.pop())["resolved"] = "cancelled"

    def _cancelled(self, event: UiEvent) -> None:
        ledger, is_model_error = self._ledger, event.get("reason") == "forward_failed"
        if not is_model_error:
            ledger.interrupted.update(ledger.in_flight)
        ledger.cancel_tools(ledger.in_flight)
        if is_model_error:
            return
        position = ledger.cancellations.get(event.get("promptId", ""))
        if position is None:
            self._add(
                blocks.new_block(
                    "prompt_cancelled", event, "promptId", "elapsedMs", "sourceRecordIds", "reason"
                )
            )
        elif "elapsedMs" in event:
            ledger.blocks.edit(position).update(
                pick(event, ("elapsedMs", "serverTimestamp", "sourceRecordIds"))
            )

    def _resync(self, event: UiEvent) -> None:
        self._ledger.cancel_tools(self._ledger.in_flight)
        self._awaiting_resync = False
        self._notice(event)
        self._awaiting_resync, self._last_resync = True, event
        self._resync_count += 1

    def _replay_complete(self, event: UiEvent) -> None:
        self.clear_awaiting_resync()

    def _rewound(self, event: UiEvent) -> None:
        starts = self._ledger.turn_starts
        if not starts or not is_count(event["targetTurnIndex"]):
            return
        turn = int(event["targetTurnIndex"]) - self._turns_before_history
        self._turns_before_history += min(turn, 0)
        end = starts[max(0, min(turn, len(starts) - 1))]
        self._ledger = Ledger(islice(chain.from_iterable(self._ledger.blocks.freeze()), end))
        self._followup = None

    def _approval_mode_changed(self, event: UiEvent) -> None:
        self._approval_mode = event["next"]

    def _followup_suggestion(self, event: UiEvent) -> None:
        self._followup = event


_HANDLERS: dict[str, Callable[[Reducer, UiEvent], None]] = {
    **dict.fromkeys(blocks.TEXT_KINDS, Reducer._text),
    **dict.fromkeys(blocks.ATTACHMENT_TYPES, Reducer._attachment),
    **dict.fromkeys(blocks.NOTICE_TYPES, Reducer._notice),
    "assistant.usage": Reducer._usage,
    "assistant.done": Reducer._done,
    "tool.update": Reducer._tool,
    "permission.request": Reducer._permission_request,
    "permission.resolved": Reducer._permission_resolved,
    "user.shell.command": Reducer._shell_command,
    "user.shell.output": Reducer._shell_output,
    "shell.output": Reducer._shell_output,
    "prompt.cancelled": Reducer._cancelled,
    "followup.suggestion": Reducer._followup_suggestion,
    "session.approval_mode.changed": Reducer._approval_mode_changed,
    "session.replay_complete": Reducer._replay_complete,
    "session.rewound": Reducer._rewound,
    "session.state_resync_required": Reducer._resync,
}


def reduce(events: Iterable[UiEvent]) -> Transcript:
    """The transcript that these events make."""
    reducer = Reducer()
    reducer.apply_all(events)
    reducer.settle_usage()
    return reducer.snapshot()
