"""Hide secrets: the values of secret-looking keys, and credentials inside commands and URLs."""

import re
from functools import cache, lru_cache
from typing import Any

REDACTED = "[redacted]"
_MAX_DEPTH = 16

_SECRET_KEYS = frozenset(
    {"auth", "authorization", "cookie", "credential", "credentials", "passphrase", "setcookie", "xauthkey"}
)
_SECRET_ENDINGS = ("accesskey", "apikey", "password", "privatekey", "secret", "secretkey", "token")
_SECRET_PARTS = ("accesstoken", "bearertoken", "refreshtoken")
_CURSOR_ENDINGS = ("continuationtoken", "nexttoken", "pagetoken", "paginationtoken")
_COMMAND_LIKE_KEYS = frozenset({"cmd", "command", "href", "title", "uri", "url"})

# A masked value is one word that holds no shell syntax and is no flag or path: the command stays readable.
_REST_OF_VALUE = r"[\w.~+/=%:@!-]*"
_NAMED_VALUE = r"""(?<![\w-])([\w-]{1,64})(["']?[=:] ?| )(?=["']?(?:(?:[Bb]earer|Basic|[Tt]oken) )?([\w+]))"""
_UNNAMED_VALUE = (
    r"(://[^\s/:@]{0,256}:)[\w.~+%!-]+(?=@)"
    r"|(\bcurl\b[^\n|;&]{0,512}? (?:-u|--user) [\"']?[\w.@-]+:)[\w.~+%!@-]+"
    r"|(\bBearer )\w[\w.~+/=-]{7,}"
    r"|\b(?:sk-|gh[opsur]_|github_pat_|xox[abp]-|AKIA)[\w-]{16,}"
)
_HINTS = "token|secret|passw|passp|key|auth|cookie|credential|bearer|@|curl|sk-|gh._|github_pat_|xox|akia"


@lru_cache(maxsize=4096)
def is_secret_key(key: str) -> bool:
    name = "".join(filter(str.isalnum, key.lower()))
    if name in _SECRET_KEYS or any(part in name for part in _SECRET_PARTS):
        return True
    return name.endswith(_SECRET_ENDINGS) and not name.endswith(_CURSOR_ENDINGS)


@cache
def _hints() -> re.Pattern[str]:
    return re.compile(_HINTS)


def _names_a_secret(match: re.Match[str], text: str) -> bool:
    name, separator = match[1], match[2]
    if separator == " ":
        return name.startswith("--") and is_secret_key(name)
    before = text[match.start() - 1 : match.start()]
    if separator.endswith(" ") and before not in ("'", '"'):
        return name.lower() == "authorization"  # Unquoted, "token: word" is more likely prose than a header.
    return is_secret_key(name) or (name == "key" and before in ("?", "&"))


def mask_secrets(text: str) -> str:
    """Hide credentials in a command or URL: assignments, flags, headers, user info and well-known keys."""
    if not _hints().search(text.lower()):
        return text
    pieces, done = [], 0
    for match in re.finditer(_NAMED_VALUE, text):
        is_secret = match.start() >= done and _names_a_secret(match, text)
        if is_secret and (rest := re.compile(_REST_OF_VALUE).match(text, match.end(3))):
            pieces += [text[done : match.start(3)], REDACTED]
            done = rest.end()
    return re.sub(_UNNAMED_VALUE, rf"\1\2\3{REDACTED}", "".join(pieces) + text[done:])


def _mask_echoed_command(text: str) -> str:
    """The shell tool's result opens with its command line."""
    command, separator, rest = text.partition("\nDirectory: ")
    return mask_secrets(command) + separator + rest if separator else text


def redact(value: Any, depth: int = 0) -> Any:
    """A copy of a JSON value with its secrets hidden and its nesting bounded."""
    if depth > _MAX_DEPTH:
        return "[truncated]"
    if isinstance(value, list):
        return [redact(item, depth + 1) for item in value] if value else []
    if not isinstance(value, dict):
        return value
    copy = value.copy()
    for key, item in value.items():
        if is_secret_key(key):
            copy[key] = REDACTED
        elif depth == _MAX_DEPTH or type(item) is dict or type(item) is list:
            copy[key] = redact(item, depth + 1)
        elif key in _COMMAND_LIKE_KEYS and type(item) is str:
            copy[key] = mask_secrets(item)
        elif key == "text" and type(item) is str and item.startswith("Command: "):
            copy[key] = _mask_echoed_command(item)
    return copy
