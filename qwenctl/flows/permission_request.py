"""A request that blocks a turn: to run a tool, to leave plan mode, or to answer questions."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from qwenctl.flows.frames import Frame, part
from qwenctl.transcript.redact import mask_secrets

# Other options share their kinds and positions, but grant for good or switch the mode.
ALLOW_ONCE = "proceed_once"
REFUSE = "cancel"


class Vote(NamedTuple):
    option_id: str | None
    answers: dict[str, str] | None = None


def request_frame(waiting: Mapping[str, Any], prompt_id: str | None = None) -> Frame:
    """An entry of a session's `pendingInteractions` as the frame that announced it, less the tool's name."""
    action = part(waiting, "action")
    tool_call = {
        "kind": action.get("type"),
        "title": action.get("title") or waiting.get("title"),
        "rawInput": {"questions": waiting["questions"]} if "questions" in waiting else action.get("input"),
        "content": action.get("content"),
        "locations": action.get("locations"),
    }
    data = {"requestId": waiting["requestId"], "toolCall": tool_call, "options": waiting.get("options", [])}
    return {"v": 1, "type": "permission_request", "promptId": prompt_id, "data": data}


class PermissionRequest:
    def __init__(self, frame: Frame) -> None:
        data = part(frame, "data")
        self.id: str = data.get("requestId", "")
        self.tool_call = part(data, "toolCall")
        self.kind: str = self.tool_call.get("kind") or "other"
        self.tool_name: str = part(self.tool_call, "_meta").get("toolName") or ""
        self.title: str = self.tool_call.get("title") or self.tool_name or self.kind
        self.input = part(self.tool_call, "rawInput")
        self._options = {option.get("optionId"): option for option in data.get("options", [])}

    @property
    def masked_title(self) -> str:
        """For results and logs. Whoever decides on the request sees `title`."""
        return mask_secrets(self.title)

    @property
    def questions(self) -> list[dict[str, Any]]:
        asked = self.input.get("questions")
        # An MCP tool may have an argument of that name, but it also offers to be allowed for good.
        is_question = isinstance(asked, list) and not any(
            str(name).startswith("proceed_always") for name in self._options
        )
        return asked if is_question and asked else []

    @property
    def leaves_plan_mode(self) -> bool:
        return (
            self.kind == "switch_mode"
            or "restore_previous" in self._options
            or self.tool_name == "exit_plan_mode"
        )

    @property
    def diffs(self) -> list[dict[str, Any]]:
        return [item for item in self.tool_call.get("content") or [] if item.get("type") == "diff"]

    @property
    def paths(self) -> list[str]:
        """Every file that the call names."""
        named = [self.input.get(key) for key in ("file_path", "notebook_path", "path")]
        named += [place.get("path") for place in self.tool_call.get("locations") or []]
        found = list(dict.fromkeys(path for path in named if isinstance(path, str)))
        return found or [diff["path"] for diff in self.diffs]

    @property
    def can_allow_once(self) -> bool:
        return ALLOW_ONCE in self._options

    def refusal(self) -> Vote:
        return Vote(REFUSE if REFUSE in self._options else None)

    def was_refused_by(self, outcome: Mapping[str, Any]) -> bool:
        chosen = outcome.get("optionId")
        return chosen in (None, REFUSE) or str(self._options.get(chosen, {}).get("kind")).startswith("reject")
