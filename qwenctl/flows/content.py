"""Text, piped input and files as the content blocks of a prompt."""

import base64
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from qwenctl.errors import InputError

Block = dict[str, Any]

MAX_PROMPT_BYTES = 10 << 20  # the daemon's limit on a request
_IMAGE_SIGNATURES = {
    "image/png": (0, (b"\x89PNG\r\n\x1a\n",)),
    "image/jpeg": (0, (b"\xff\xd8\xff",)),
    "image/gif": (0, (b"GIF87a", b"GIF89a")),
    "image/webp": (8, (b"WEBPVP8",)),
}
_REFUSED_COMMANDS = {
    r"(?i)/\s*(clear|reset|new)(\s|$)": ("would not clear the session", "Start a new session instead."),
    r"(?i)/\s*model\s+\S": ("would rewrite your settings", "Use --model, or `qwenctl model use` to save it."),
}


def too_large(what: str, limit: int) -> InputError:
    size = f"{limit >> 20} MiB" if limit >= 1 << 20 else f"{limit >> 10} KiB"
    return InputError(f"{what} is over the limit of {size}", code="too_large")


def read_file(path: Path, *, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from error
    if len(content) > limit:
        raise too_large(str(path), limit)
    return content


def decode_text(content: bytes, name: str) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name} is not UTF-8 text (line {line})", hint="Save or convert it as UTF-8."
        ) from None
    if "\0" in text:
        raise InputError(f"{name} is not UTF-8 text: it holds NUL bytes", hint="Save or convert it as UTF-8.")
    return text


def attachment(name: str, content: bytes) -> Block:
    """An image, or text that the model sees under `name`."""
    for mime_type, (offset, signatures) in _IMAGE_SIGNATURES.items():
        if content.startswith(signatures, offset):
            return {"type": "image", "mimeType": mime_type, "data": base64.b64encode(content).decode()}
    uri = quote(name, errors="surrogateescape")
    return {
        "type": "resource",
        "resource": {"uri": uri, "mimeType": "text/plain", "text": decode_text(content, name)},
    }


def file_attachments(paths: Iterable[str]) -> list[Block]:
    return [attachment(path, read_file(Path(path), limit=MAX_PROMPT_BYTES)) for path in paths]


def prompt_blocks(text: str, attachments: list[Block], *, may_be_command: bool = True) -> list[Block]:
    """The prompt. Only text that the user typed, with nothing attached, may run as a slash command."""
    from qwenctl.client.connection import encode_body

    if not text.strip():
        raise InputError("the prompt is empty", code="empty_input")
    if text.startswith("/") and (attachments or not may_be_command):
        text = f" {text}"
    for pattern, (effect, hint) in _REFUSED_COMMANDS.items():
        if re.match(pattern, text):
            raise InputError(f"{text.split()[0]} {effect}", hint=hint)
    if attachments:
        text += "\n"  # the daemon joins the blocks with nothing between
    blocks = [{"type": "text", "text": text}, *attachments]
    if len(encode_body({"prompt": blocks})) > MAX_PROMPT_BYTES:
        raise too_large("the prompt, with its attachments,", MAX_PROMPT_BYTES)
    return blocks
