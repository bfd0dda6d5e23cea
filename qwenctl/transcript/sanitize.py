"""Make untrusted text safe to print: no escape sequences, control characters or lone surrogates.

A sequence counts as one only if it ends on its own line and within a fixed length. Otherwise just its
introducer goes, so a stray ``ESC ]`` cannot swallow an answer and the streaming form holds little back.
"""

import re

_CSI_HEAD = r"(?:\x1b\[|\x9b)[0-?]{0,128}[ -/]{0,4}"
_STRING_HEAD = r"(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\n\x80-\x9f]{0,4096}"
_SHORT_HEAD = r"\x1b[#%()*+]?"
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]"

# These stay strings, for `re` to compile on first use: most runs never meet a control character.
_REMOVABLE = rf"{_CSI_HEAD}[@-~]|{_STRING_HEAD}(?:\x07|\x9c|\x1b\\)|{_SHORT_HEAD}[0-~]|{_CONTROL}"
_UNFINISHED = rf"(?:{_CSI_HEAD}|{_STRING_HEAD}\x1b?|{_SHORT_HEAD})\Z"

_ASCII_CONTROLS = bytes([*range(0x09), *range(0x0B, 0x20), 0x7F])


def _is_clean(text: str) -> bool:
    if text.isprintable():
        return True
    if text.isascii():
        return len(text.encode().translate(None, _ASCII_CONTROLS)) == len(text)
    return re.search(_CONTROL, text) is None


def strip_controls(text: str) -> str:
    """Remove escape sequences, bidi controls, and C0 and C1 controls other than tab and newline."""
    return text if _is_clean(text) else re.sub(_REMOVABLE, "", text)


def _recode_surrogates(text: str, lone_halves: str) -> str:
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", lone_halves)
    return text


def repair_surrogates(text: str) -> str:
    """Join surrogate pairs and replace lone halves with U+FFFD, so that the text encodes as UTF-8."""
    return _recode_surrogates(text, "replace")


def join_surrogates(text: str) -> str:
    """Join surrogate pairs, and keep lone halves for a later delta to complete."""
    return _recode_surrogates(text, "surrogatepass")


def split_last_half(text: str) -> tuple[str, str]:
    """The text without a final first half of a surrogate pair, and that half for the next piece."""
    return (text[:-1], text[-1]) if "\ud800" <= text[-1:] <= "\udbff" else (text, "")


def printable(text: str) -> str:
    """Strip controls and repair surrogates."""
    return text if text.isprintable() else repair_surrogates(strip_controls(text))


class ControlStripper:
    """`strip_controls` for text that arrives in pieces: any split gives the same output.

    No returned piece ends inside a surrogate pair, so each can go through `repair_surrogates` alone.
    """

    def __init__(self) -> None:
        self._unfinished = ""
        self._high_surrogate = ""

    def feed(self, text: str) -> str:
        """Return the clean text so far, holding back an ending that the next piece may complete."""
        text = self._unfinished + text
        if text.isprintable() and not self._high_surrogate:
            return text
        if not _is_clean(text):
            unfinished = re.search(_UNFINISHED, text)
            end = unfinished.start() if unfinished else len(text)
            text, self._unfinished = strip_controls(text[:end]), text[end:]
        text, self._high_surrogate = split_last_half(self._high_surrogate + text)
        return text

    def finish(self) -> str:
        """Return whatever was held back, and start afresh."""
        rest = self._high_surrogate + strip_controls(self._unfinished)
        self._unfinished = self._high_surrogate = ""
        return rest
