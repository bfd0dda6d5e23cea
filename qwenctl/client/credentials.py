"""Telling a daemon that lacks model credentials from one that fails for another reason."""

import re
from typing import TypeVar

from qwenctl.errors import QwenctlError

E = TypeVar("E", bound=QwenctlError)

HOW_TO_ADD = (
    "Add an API key with `qwenctl auth login --provider ID --with-key`; `qwenctl auth providers` has the ids."
)
# The daemon has no code for any of these, and a failed turn carries only the provider's words.
_MISSING = re.compile(
    r"Authentication required:?\s*(?:Authentication failed:|Use Qwen Code CLI.*)?\s*(.*)"
    r"|Cannot read properties of undefined \(reading 'authType'\)",
    re.S,
)
_EXPIRED = re.compile(r"Qwen OAuth (?:credentials expired|free tier)")
_REJECTED = re.compile(r"(?:^|: '?)401\b")  # of a failed turn; in a reply it may be any server's


def explain_missing_credentials(error: E) -> E:
    """`error`, saying how to add credentials if a session or a turn failed for want of valid ones."""
    if error.status == 401:  # the daemon's own token, not the model's
        return error
    if missing := _MISSING.search(error.message):
        error.message = ": ".join(filter(None, ["the daemon has no credentials for a model", missing[1]]))
        error.args = (error.message,)
        error.code, error.hint = "model_credentials_missing", HOW_TO_ADD
    elif _EXPIRED.search(error.message) or (error.status is None and _REJECTED.search(error.message)):
        error.code = "model_credentials_rejected"
        error.hint = f"The model's provider rejected the daemon's credentials. {HOW_TO_ADD}"
    return error
