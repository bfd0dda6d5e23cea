"""Read the parts of a tool call that the normalizer, the previews and the renderers all need."""

from qwenctl.transcript.values import as_object, objects, string

IN_FLIGHT = frozenset({"confirming", "in_progress", "pending", "running"})
FINISHED = frozenset({"canceled", "cancelled", "completed", "error", "failed", "success"})

_CHECKBOXES = {"completed": "x", "in_progress": "-"}


def split_mcp_name(tool_name: str) -> tuple[str, str] | None:
    """The server and the tool in `mcp__SERVER__TOOL`."""
    if not tool_name.startswith("mcp__"):
        return None
    server, separator, tool = tool_name.removeprefix("mcp__").partition("__")
    return (server, tool) if server and separator else None


def content_text(content: object) -> str:
    """The text parts of a call's `content`, a line apart."""
    if not content:
        return ""
    parts = [as_object(part.get("content")) for part in objects(content) if part.get("type") == "content"]
    return "\n".join([text for part in parts if (text := string(part, "text"))])


def checklist(entries: object) -> str:
    """Plan entries as a Markdown task list."""
    return "\n".join(
        f"- [{_CHECKBOXES.get(string(entry, 'status'), ' ')}] {entry['content']}"
        for entry in objects(entries)
        if string(entry, "content")
    )
