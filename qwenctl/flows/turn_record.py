"""One turn out of a stream that carries everyone's: its answer, tools, refusals and cost."""

import re
from collections import Counter
from typing import Any

from qwenctl.flows.frames import (
    TURN_ENDS,
    Frame,
    part,
    prompt_id_of,
    starts_turn,
    text_of,
    time_of,
    update_of,
)
from qwenctl.flows.permission_request import PermissionRequest
from qwenctl.transcript.redact import mask_secrets, redact
from qwenctl.transcript.sanitize import repair_surrogates

Tool = dict[str, Any]

USAGE_FIELDS = {
    "inputTokens": "inputTokens",
    "outputTokens": "outputTokens",
    "cachedTokens": "cachedReadTokens",
}
UNANSWERED, UNAPPROVED = "unanswered question", "plan not approved"
_REFUSALS_OF_A_PERSON = {"ask_user_question": UNANSWERED, "exit_plan_mode": UNAPPROVED}
_FOLLOW_UP_ERROR = "[notification error] "  # all that tells of a follow-up turn's failure
_ANSWER_SOURCES = (None, "slash_command", "background_notification_response")
# A denial by mode, rule or hook raises no request. Only these words tell it from an ordinary failure.
_DENIAL = (
    r"Plan[ -]mode |Blocked by auto mode|Permission denied by "
    r"|\[Operation Cancelled\] Reason: User did not allow"
    r'|Tool "[^"]*" (is denied|is disabled|was canceled by the user)|This "[^"]*" invocation was denied'
    r"|Qwen Code requires permission to use "
)


class Listener:
    """Hears a turn as it happens. Override what you need."""

    def frame(self, frame: Frame) -> None:
        """Any frame of the turn, or of the session as a whole."""

    def text(self, text: str) -> None:
        """More text from the main agent."""

    def tool(self, tool: Tool) -> None:
        """A tool call started or changed."""


class TurnRecord:
    """The follow-up turns in which the model reads the results of its background agents belong to it too."""

    def __init__(self, prompt_id: str | None = None, listener: Listener | None = None) -> None:
        self.prompt_id = prompt_id
        self.listener = listener or Listener()
        self.started_at: float = 0
        self.end: Frame | None = None
        self.tools: dict[str, Tool] = {}
        self.usage: Counter[str] = Counter()
        self.background_agents: set[str] = set()
        self.reported_agents: set[str] = set()
        self.follow_up_error: str | None = None
        self.is_from_model = True  # as opposed to a slash command
        self.has_follow_up = False
        self.texts: list[str] = []
        self._answer_start = 0
        self._refused: dict[str, Tool] = {}
        self._requests: dict[str, PermissionRequest] = {}
        self._own_ids = {prompt_id}
        self._running_id: str | None = None

    @property
    def answer(self) -> str:
        """The main agent's text after its last tool call."""
        return repair_surrogates("".join(self.texts[self._answer_start :]))

    @property
    def refused(self) -> list[Tool]:
        """The calls that were not allowed, for a turn that was not cancelled."""
        if self._refused or self.answer:
            return list(self._refused.values())
        # A subagent's refusal is not saved, but only a refusal ends a turn on a failed call.
        calls = [tool for tool in self.tools.values() if "parentToolCallId" not in tool]
        is_stopped = (
            self.end and self.end["type"] == "turn_complete" and calls and calls[-1]["status"] == "failed"
        )
        return [{**calls[-1], "reason": "a request was refused"}] if is_stopped else []

    def add(self, frame: Frame) -> bool:
        """Take in any frame of the session. False if it is part of another turn."""
        update, kind = update_of(frame), frame.get("type")
        meta, owner = part(update, "_meta"), prompt_id_of(frame)
        follow_up = part(meta, "backgroundTurn")
        if reporting := part(meta, "backgroundTask").get("toolUseId"):
            self.reported_agents.add(reporting)
        if follow_up.get("toolUseId") in self.background_agents:
            owner = follow_up.get("turnId")
            if owner not in self._own_ids:
                self._own_ids.add(owner)
                self.has_follow_up, self._answer_start = True, len(self.texts)
        if update:
            # Saved frames, and merged ones of older daemons, belong to whichever turn began last.
            self._running_id = owner = owner or self._running_id
        if (owner or update) and owner not in self._own_ids:
            return False
        if update:
            self._add_update(frame, update, meta)
        elif kind in TURN_ENDS and owner:
            self.end = frame
        elif kind == "permission_request":
            self._add_request(PermissionRequest(frame))
        elif kind == "permission_resolved":
            self._add_resolution(part(frame, "data"))
        self.listener.frame(frame)
        return True

    def _add_update(self, frame: Frame, update: dict[str, Any], meta: dict[str, Any]) -> None:
        kind = update.get("sessionUpdate")
        if kind == "agent_message_chunk":
            if usage := part(meta, "usage"):
                self.usage.update({ours: usage.get(theirs) or 0 for ours, theirs in USAGE_FIELDS.items()})
            text = text_of(update)
            if self.has_follow_up and text.startswith(_FOLLOW_UP_ERROR):
                self.follow_up_error = text.removeprefix(_FOLLOW_UP_ERROR)
            elif text and not meta.get("parentToolCallId") and meta.get("source") in _ANSWER_SOURCES:
                self.is_from_model = meta.get("source") != "slash_command"
                self.texts.append(text)
                self.listener.text(text)
        elif kind in ("tool_call", "tool_call_update") and update.get("toolCallId"):
            self._add_tool(update)
        elif kind == "plan" and not meta.get("parentToolCallId"):  # the to-do tool shows as this alone
            self._answer_start = len(self.texts)
        elif starts_turn(frame):
            self.started_at = self.started_at or time_of(frame)

    def _add_tool(self, update: dict[str, Any]) -> None:
        call_id, meta = update["toolCallId"], part(update, "_meta")
        if call_id not in self.tools:
            self.tools[call_id] = {"toolCallId": call_id, "status": "pending"}
            if not meta.get("parentToolCallId"):
                self._answer_start = len(self.texts)
        tool = self.tools[call_id]
        told = {key: meta.get(key) for key in ("toolName", "parentToolCallId")}
        told |= {key: update.get(key) for key in ("kind", "status")}
        if (
            update.get("rawInput") or "title" not in tool
        ):  # without its input, a title is just the tool's name
            told["title"] = mask_secrets(update.get("title") or "")
        tool.update({key: value for key, value in told.items() if value})
        output = part(update, "rawOutput")
        if "background" in (output.get("status"), output.get("executionMode")):
            self.background_agents.add(call_id)
        if update.get("status") == "failed":
            self.background_agents.discard(call_id)
            said = next((text_of(item) for item in update.get("content") or [] if text_of(item)), "")
            if re.match(_DENIAL, said):
                reason = (
                    _REFUSALS_OF_A_PERSON.get(tool.get("toolName", "")) if "canceled by" in said else None
                )
                self._refused.setdefault(
                    call_id, {**tool, "reason": reason or mask_secrets(said.split("\n")[0])}
                )
        self.listener.tool(tool)

    def _add_request(self, request: PermissionRequest) -> None:
        self._requests[request.id] = request
        # An approved call's arguments come only with its request.
        if tool := self.tools.get(request.tool_call.get("toolCallId", "")):
            tool["title"] = request.masked_title

    def _add_resolution(self, resolution: dict[str, Any]) -> None:
        request = self._requests.pop(resolution.get("requestId", ""), None)
        if request is None:
            return
        call_id = request.tool_call.get("toolCallId", request.id)
        if not request.was_refused_by(part(resolution, "outcome")):
            if (
                self.tools.get(call_id, {}).get("status") == "pending"
            ):  # the daemon does not say that it starts
                self._add_tool({"toolCallId": call_id, "status": "in_progress"})
        else:
            reason = UNANSWERED if request.questions else "permission refused"
            self._refused[call_id] = {
                "toolCallId": call_id,
                "toolName": request.tool_name,
                "kind": request.kind,
                "title": request.masked_title,
                "status": "failed",
                "input": redact(request.input),
                "reason": UNAPPROVED if request.leaves_plan_mode else reason,
            }
