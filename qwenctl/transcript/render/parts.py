"""What there is to show of a block, whatever the format. The text is still untrusted."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from qwenctl.transcript.render.diffs import unified_diff, without_file_header
from qwenctl.transcript.toolcalls import checklist
from qwenctl.transcript.values import Json, as_object, first, nonblank, objects, pretty, string

if TYPE_CHECKING:
    from qwenctl.transcript.types import Block, Preview, UiEvent


class Part(NamedTuple):
    """`note` is a plain remark, `prose` is Markdown, and the other styles are preformatted."""

    style: Literal["command", "code", "diff", "output", "note", "prose", "checklist"]
    text: str
    language: str = ""


Mood = Literal["good", "bad", "neutral", "waiting"]

_MOODS: dict[str, Mood] = {
    "completed": "good",
    "success": "good",
    "failed": "bad",
    "error": "bad",
    "cancelled": "neutral",
    "canceled": "neutral",
}
SYMBOLS: dict[Mood, str] = {"good": "✓", "bad": "✗", "neutral": "⊘", "waiting": "●"}


def visible(blocks: Iterable[Block], debug: bool) -> Iterator[Block]:
    """Leave out debug blocks unless asked for, and a shell command that the block after it repeats."""
    previous: Block | None = None
    for block in blocks:
        if block["kind"] == "debug" and not debug:
            continue
        if previous and not _is_echo(previous, block):
            yield previous
        previous = block
    if previous:
        yield previous


def _is_echo(block: Block, following: Block) -> bool:
    return following["kind"] == "user_shell" and block.get("text") == f"$ {following['command']}"


def repeats_call(previous: Block | None, block: Block) -> bool:
    """Whether this is a permission request for the call that the block before it has just shown."""
    if previous is None or previous["kind"] != "tool" or block["kind"] != "permission":
        return False
    return previous["toolCallId"] == block.get("toolCallId") and previous["preview"] == block["preview"]


def tool_mood(tool: Block) -> Mood:
    return _MOODS.get(tool["status"], "waiting")


def tool_status(tool: Block) -> str:
    return "in the background" if tool.get("background") else tool["status"].replace("_", " ")


def is_named(value: object, title: str) -> bool:
    """Whether the title gives this one-line value as whole words."""
    if not value or not isinstance(value, str) or "\n" in value:
        return False
    before, found, after = title.rpartition(value)
    return bool(found) and before[-1:] in " '\"(" and after[:1] in " '\")"


def _is_known(value: object, title: str) -> bool:
    """Whether the title gives this value, or the end of this absolute path."""
    is_path = (
        isinstance(value, str) and value.startswith("/") and value.endswith("/" + title.rpartition(" ")[2])
    )
    return is_path or is_named(value, title)


def _arguments(args: object, title: str) -> list[Part]:
    """Each argument that the title does not already give."""
    if not isinstance(args, dict):
        return [] if args is None else [Part("code", pretty(args))]
    lines = [f"{key}: {pretty(value)}" for key, value in args.items() if not _is_known(value, title)]
    return [Part("code", "\n".join(lines))] if lines else []


def _command(preview: Preview) -> list[Part]:
    where = [Part("note", f"in {preview['cwd']}")] if "cwd" in preview else []
    return [Part("command", preview["command"]), *where]


def _questions(preview: Preview) -> list[Part]:
    lines = []
    for question in preview["questions"]:
        lines.append(question["question"])
        for option in question["options"]:
            lines.append(
                f"  - {option['label']}" + (f": {option['description']}" if "description" in option else "")
            )
    return [Part("note", "\n".join(lines))]


def _todos(preview: Preview) -> list[Part]:
    return [Part("checklist", checklist(preview["entries"]))]


# The previews that hold all that matters of a call. Any other call shows its arguments.
_CALL_PARTS: dict[str, Callable[[Preview], list[Part]]] = {
    "command": _command,
    "ask_user_question": _questions,
    "todo_list": _todos,
    "code_block": lambda preview: [Part("code", preview["code"], preview.get("language", ""))],
    "subagent_delegation": lambda preview: [Part("note", f"{preview['agentName']}: {preview['task']}")],
}


def _diff_parts(path: str, diff: str, title: str) -> list[Part]:
    return [*([] if _is_known(path, title) else [Part("note", path)]), Part("diff", diff)]


def _content_diffs(call: Json, title: str) -> list[Part]:
    changes = [change for change in objects(call.get("content")) if change.get("type") == "diff"]
    ready_made = nonblank(as_object(call.get("rawOutput")), "fileDiff") if len(changes) == 1 else None
    parts = []
    for change in changes:
        old, new, path = (string(change, key, default="") for key in ("oldText", "newText", "path"))
        parts += _diff_parts(
            path, without_file_header(ready_made) if ready_made else unified_diff(old, new), title
        )
    return parts


def call_parts(block: Block) -> list[Part]:
    """What a tool or a permission request is about to do: the command, the diff or the arguments."""
    call = as_object(block.get("toolCall") if block["kind"] == "permission" else block)
    preview, title = block["preview"], block["title"]
    if call.get("content") and (diffs := _content_diffs(call, title)):
        return diffs
    if preview["kind"] == "file_diff":
        diff = preview.get("patch") or unified_diff(preview.get("oldText", ""), preview.get("newText", ""))
        return _diff_parts(preview["path"], diff, title)
    if preview["kind"] in _CALL_PARTS:
        return _CALL_PARTS[preview["kind"]](preview)
    args = first(call, "rawInput", "input", "args")
    if isinstance(args, dict) and len(args) == 1 and (plan := nonblank(args, "plan")):
        return [Part("prose", plan)]
    return _arguments(args, title)


def _shell_result(result: Json) -> list[Part]:
    output = result["output"] or result["text"]
    remarks = [text for text in (result["error"], *result["notices"]) if text and text not in output]
    if result["exitCode"]:
        remarks.append(f"exit code {result['exitCode']}")
    if result["outcome"] == "timed_out":
        remarks.append("timed out")
    remarks += [f"full output: {path}" for path in result["outputFiles"]]
    return [Part("output", output), *(Part("note", remark) for remark in remarks)]


def _answers(preview: Preview) -> list[Part]:
    lines = [f"{answer['question']} {answer['answer']}" for answer in preview["answers"]]
    return [Part("note", "\n".join(lines) or preview["text"])]


_RESULT_PARTS: dict[str, Callable[[Preview], list[Part]]] = {
    "shell_result": lambda preview: _shell_result(preview["result"]),
    "question_answers": _answers,
    "todo_list": _todos,
    "text": lambda preview: [Part("output", preview["text"])],
}


def result_parts(tool: Block) -> list[Part]:
    """What came of a call."""
    output = tool.get("rawOutput")
    # Older daemons give a command's output as a string, beside a report that is written for the model.
    if tool["preview"]["kind"] == "command" and isinstance(output, str):
        return [Part("output", output)] if output else []
    if "resultPreview" in tool:
        return [
            part for part in _RESULT_PARTS[tool["resultPreview"]["kind"]](tool["resultPreview"]) if part.text
        ]
    if isinstance(output, dict) and "fileDiff" in output and tool.get("content"):
        return []  # `call_parts` has the diff.
    if output in (None, "", {}, []):
        content = tool.get("content")
        texts = [content] if isinstance(content, str) else [string(part, "text") for part in objects(content)]
        output = "\n".join(filter(None, texts))
    return [] if output == "" else [Part("output", pretty(output))]


def verdict(permission: Block) -> tuple[Mood, str]:
    """How a request ended, in the words of the chosen option; or the options, while it is open."""
    if "resolved" not in permission:
        labels = " / ".join(option["label"] for option in permission["options"])
        return "waiting", f"waiting: {labels}" if labels else "waiting"
    for option in permission["options"]:
        if permission["resolved"] == f"selected:{option['optionId']}":
            is_refusal = string(as_object(option.get("raw")), "kind", default="").startswith("reject")
            return "bad" if is_refusal or option["optionId"] == "cancel" else "good", option["label"]
    return "neutral", permission["resolved"].removeprefix("selected:")


def attachments(user: Block) -> list[str]:
    return [
        *(f"image: {image.get('attachmentId', image['mimeType'])}" for image in user.get("images", ())),
        *(f"file: {file['name']}" for file in user.get("files", ())),
        *(f"link: {link['name']} ({link['uri']})" for link in user.get("resourceLinks", ())),
    ]


def notice(block: Block) -> tuple[str, str]:
    """The label and the text of a status, error, debug or cancellation block."""
    if block["kind"] == "prompt_cancelled":
        after = f" after {block['elapsedMs'] / 1000:.1f} s" if "elapsedMs" in block else ""
        return "status", f"Prompt cancelled{after}"
    is_users = block.get("source") == "mid_turn_message_injected"
    return "user" if is_users else block["kind"], block["text"]


def shell_parts(block: Block) -> list[Part]:
    command = [Part("command", block["command"])] if block.get("command") else []
    return [*command, Part("output", block["text"])]


def speaker(kind: str, text: Block | UiEvent) -> str:
    """The label of a text block or delta."""
    if "parentToolCallId" not in text:
        return "thinking" if kind == "thought" else kind
    return "subagent thinking" if kind == "thought" else "subagent"
