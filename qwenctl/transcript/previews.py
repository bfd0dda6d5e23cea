"""Previews: what a tool call is about to do, and what came of it, in a form that a UI can draw.

A preview may summarise; the block beside it keeps the whole input and output.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from qwenctl.transcript.redact import redact
from qwenctl.transcript.todos import todo_preview
from qwenctl.transcript.toolcalls import content_text, split_mcp_name
from qwenctl.transcript.values import (
    Json,
    as_list,
    as_object,
    first,
    is_number,
    nonblank,
    number,
    objects,
    pick,
    present,
    pretty,
    shorten,
    summarize,
)

if TYPE_CHECKING:
    from qwenctl.transcript.types import Preview

_MAX_WRAPPERS = 8
_MAX_TOP_RESULTS = 5
_MAX_COLUMNS = 30
_MAX_ROWS = 50

_PATH = ("path", "filePath", "file_path", "absolutePath")
_CWD = ("cwd", "directory", "workingDirectory")
_QUERY = ("query", "pattern", "search")
_LABELLED_KEYS = {"Path": _PATH, "Cwd": _CWD, "Query": _QUERY, "Note": ("description", "reason")}

# What a tool's name says about it.
_ROLE_PATTERNS = {
    "delegates": r"^(task|agent)\Z|(^|_)(delegate|subagent|spawn[_-]?task)\Z",
    "searches": r"find|glob|grep|lookup|rg|search",
    "draws": r"dalle|diffusion|flux|generate[_-]?image|image[_-]?gen|imagen|midjourney|sora",
    "writes": r"(^|[_-])(create|edit|generate|modify|overwrite|patch|replace|save|update|write)(\Z|[_-])",
    "reads": r"cat|read|view",
    "runs_code": r"compile|eslint|exec[_-]?code|format|prettier|repl|tsc",
}


class _Tool(NamedTuple):
    title: str | None
    name: str | None
    kind: str | None

    @property
    def summary(self) -> str | None:
        return self.title or self.name or self.kind


@lru_cache(maxsize=256)
def _roles(name: str | None) -> frozenset[str]:
    lowered = (name or "").lower()
    return frozenset(role for role, pattern in _ROLE_PATTERNS.items() if re.search(pattern, lowered))


def _own_name(args: Json, tool: _Tool) -> str | None:
    return tool.name or nonblank(args, "toolName", "name")


def _question(question: Json) -> Any:
    options = [
        present(
            label=nonblank(option, "label", "title", "value") or "Option",
            description=nonblank(option, "description", "detail", "text"),
            raw=option,
        )
        for option in objects(question.get("options"))
    ]
    text = nonblank(question, "question", "prompt", "text") or "Question"
    return present(
        header=nonblank(question, "header", "title", "label"), question=text, options=options, raw=question
    )


def _questions(args: Json, tool: _Tool) -> Any:
    questions = [_question(question) for question in objects(args.get("questions"))]
    return questions and {"kind": "ask_user_question", "questions": questions}


def _todos(args: Json, tool: _Tool) -> Any:
    preview = todo_preview(args, tool.name)
    return preview and {**preview, "summary": tool.summary}


def _mcp(args: Json, tool: _Tool) -> Any:
    names = split_mcp_name(_own_name(args, tool) or "")
    if not names:
        return None
    nested = first(args, "arguments", "args")
    summary = None
    for key, value in redact(as_object(args if nested is None else nested)).items():
        if key not in ("name", "toolName"):
            text = (
                value
                if isinstance(value, str)
                else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
            )
            summary = f"{key}={shorten(text, 60, '…')}"
            break
    return present(kind="mcp_invocation", serverId=names[0], toolName=names[1], argsSummary=summary)


def _delegation(args: Json, tool: _Tool) -> Any:
    if "delegates" not in _roles(tool.name) and "agent" not in (tool.kind or "").lower():
        return None
    agent = nonblank(args, "subagent_type", "agent", "agentName", "agent_name", "subagent")
    task = nonblank(args, "prompt", "task", "description", "instruction", "query")
    return (agent or task) and present(
        kind="subagent_delegation",
        agentName=agent or "subagent",
        task=task or "(no task description)",
        parentDelegationId=nonblank(args, "parentDelegationId", "parent_delegation_id", "parent_id"),
    )


def _result_name(result: object) -> str:
    if not isinstance(result, dict):
        return pretty(result)
    return nonblank(result, "path", "file", "name", "title", "text") or shorten(pretty(result), 120)


def _search(args: Json, tool: _Tool) -> Any:
    query = nonblank(args, *_QUERY, "q")
    if not query:
        return None
    counts = [len(args[key]) for key in ("results", "matches") if isinstance(args.get(key), list)]
    if not ("searches" in _roles(tool.name) or counts or is_number(args.get("resultCount"))):
        return None
    top = list(filter(None, map(_result_name, as_list(first(args, "results", "matches"))[:_MAX_TOP_RESULTS])))
    count = number(args, "resultCount", "total", default=counts[0] if counts else None)
    return present(kind="search", query=query, resultCount=count, top=top or None)


def _image(args: Json, tool: _Tool) -> Any:
    prompt = "draws" in _roles(tool.name) and nonblank(args, "prompt", "description", "query")
    return prompt and present(
        kind="image_generation",
        prompt=prompt,
        thumbnailUrl=nonblank(args, "thumbnailUrl", "thumbnail", "url", "imageUrl", "preview"),
        model=nonblank(args, "model", "modelId", "model_name"),
    )


def _diff(args: Json, tool: _Tool) -> Any:
    path = nonblank(args, *_PATH)
    if not path:
        return None
    old = nonblank(args, "oldText", "old_text", "old_string", "old_str", "oldString")
    new = nonblank(args, "newText", "new_text", "new_string", "new_str", "newString")
    if not new and (old or "writes" in _roles(tool.name)):
        new = nonblank(args, "content")
    patch = nonblank(args, "patch", "diff", "unified_diff")
    return (old or new or patch) and present(
        kind="file_diff", path=path, oldText=old, newText=new, patch=patch
    )


def _line_range(args: Json) -> list[float] | None:
    pair = as_list(first(args, "lineRange", "line_range", "range"))
    if len(pair) == 2 and all(map(is_number, pair)):
        return pair
    offset, limit = number(args, "offset"), number(args, "limit", default=0)
    return [offset + 1, offset + limit] if offset is not None and limit > 0 else None


def _read(args: Json, tool: _Tool) -> Any:
    path = nonblank(args, *_PATH)
    if not path:
        return None
    lines = _line_range(args)
    return (lines or "reads" in _roles(_own_name(args, tool))) and present(
        kind="file_read", path=path, range=lines
    )


def _fetch(args: Json, tool: _Tool) -> Any:
    url = nonblank(args, "url", "uri", "href")
    if not url or not re.match(r"[A-Za-z][A-Za-z0-9+.-]*:", url):
        return None
    return present(kind="web_fetch", url=url, method=nonblank(args, "method", "httpMethod"))


def _code(args: Json, tool: _Tool) -> Any:
    code = nonblank(args, "code", "snippet", "source")
    language = code and nonblank(args, "language", "lang", "codeLanguage", "syntax")
    if not code or not (language or "runs_code" in _roles(tool.name)):
        return None
    origin = nonblank(args, "origin", "source_location", "path")
    return present(kind="code_block", code=code, language=language, origin=origin)


def _cell(value: object) -> str:
    return value if isinstance(value, str) else shorten(pretty(value), 80)


def _table(args: Json, tool: _Tool) -> Any:
    if isinstance(args.get("columns"), list) and isinstance(records := args.get("rows"), list):
        columns = [column for column in args["columns"] if isinstance(column, str)][:_MAX_COLUMNS]
        rows = [[_cell(value) for value in as_list(row)] for row in records[:_MAX_ROWS]]
    elif records := as_list(first(args, "data", "records")):
        columns = list(as_object(records[0]))[:_MAX_COLUMNS]
        rows = [[_cell(as_object(row).get(key, "")) for key in columns] for row in records[:_MAX_ROWS]]
    else:
        return None
    total = len(records) if len(records) > _MAX_ROWS else None
    return columns and present(kind="tabular", columns=columns, rows=rows, totalRows=total)


def _command(args: Json, tool: _Tool) -> Any:
    command = nonblank(args, "command", "cmd")
    return command and present(kind="command", command=command, cwd=nonblank(args, *_CWD))


def _key_values(args: Json, tool: _Tool) -> Any:
    rows = [
        {"label": label, "value": value}
        for label, keys in _LABELLED_KEYS.items()
        if (value := nonblank(args, *keys))
    ] or [
        {"label": key, "value": summarize(value)}
        for key, value in redact(pick(args, list(args)[:4])).items()
        if isinstance(value, str | int | float)
    ]
    return rows and {"kind": "key_value", "rows": rows}


# The first that returns something wins.
_PREVIEWS: tuple[Callable[[Json, _Tool], Any], ...] = (
    _questions,
    _todos,
    _mcp,
    _delegation,
    _search,
    _image,
    _diff,
    _read,
    _fetch,
    _code,
    _table,
    _command,
    _key_values,
)


def _unwrapped_preview(wrapper: Json, tool: _Tool, depth: int) -> Preview | None:
    inner = first(wrapper, "rawInput", "input", "args")
    if inner is None:
        return None
    name = _own_name(wrapper, tool) or nonblank(as_object(wrapper.get("_meta")), "toolName")
    inner_tool = _Tool(tool.title or nonblank(wrapper, "title"), name, tool.kind or nonblank(wrapper, "kind"))
    preview = _preview(inner, inner_tool, depth + 1)
    return None if preview["kind"] == "generic" and "summary" in preview else preview


def _preview(raw_input: object, tool: _Tool, depth: int) -> Preview:
    preview: Preview | None = None
    if depth <= _MAX_WRAPPERS:
        args = as_object(raw_input)
        # Every call is first announced with no arguments, when only its name can match.
        preview = _unwrapped_preview(args, tool, depth) if args else _mcp(args, tool)
        for attempt in _PREVIEWS if args and not preview else ():
            if preview := attempt(args, tool):
                break
    return preview or present(kind="generic", summary=tool.summary)


def tool_preview(
    raw_input: object, *, title: str | None = None, tool_name: str | None = None, tool_kind: str | None = None
) -> Preview:
    """Describe a call from its input, or from a permission request's `toolCall`."""
    return _preview(raw_input, _Tool(title, tool_name, tool_kind), 0)


_SHELL_TEXTS = ("text", "output", "directory")
_SHELL_NUMBERS = ("exitCode", "signal", "pid")
_SHELL_LISTS = ("notices", "outputFiles")
_SHELL_FIELDS = (
    "type",
    "version",
    "outcome",
    "error",
    "truncated",
    *_SHELL_TEXTS,
    *_SHELL_NUMBERS,
    *_SHELL_LISTS,
)


def _is_shell_result(result: Json) -> bool:
    return (
        len(result) == len(_SHELL_FIELDS)
        and is_number(result["version"])
        and result["version"] == 1
        and result["outcome"] in ("completed", "failed", "cancelled", "timed_out")
        and isinstance(result["error"], str | None)
        and isinstance(result["truncated"], bool)
        and all(isinstance(result[key], str) for key in _SHELL_TEXTS)
        and all(result[key] is None or type(result[key]) is int for key in _SHELL_NUMBERS)
        and all(
            type(result[key]) is list and all(type(s) is str for s in result[key]) for key in _SHELL_LISTS
        )
    )


def _text_preview(text: str) -> Preview | None:
    return {"kind": "text", "text": text} if text else None


def _answers(output: Json) -> Preview | None:
    answers = output.get("answers")
    if not isinstance(answers, list):
        return _text_preview(output["text"])
    pairs = [pick(as_object(answer), ("question", "answer")) for answer in answers]
    if not all(len(pair) == 2 and all(isinstance(text, str) for text in pair.values()) for pair in pairs):
        return _text_preview(output["text"])
    return {"kind": "question_answers", "text": output["text"], "answers": pairs}


def result_preview(raw_output: object, content: object, *, tool_name: str | None = None) -> Preview | None:
    """Describe a call's result, if it has one that is more than a diff."""
    if isinstance(raw_output, dict):
        kind = raw_output.get("type")
        if kind == "shell_result" and _is_shell_result(result := pick(raw_output, _SHELL_FIELDS)):
            return {"kind": "shell_result", "result": result}
        if kind == "ask_user_question_answers" and isinstance(raw_output.get("text"), str):
            return _answers(raw_output)
        if todos := todo_preview(raw_output, tool_name):
            return todos
    return _text_preview(content_text(content))
