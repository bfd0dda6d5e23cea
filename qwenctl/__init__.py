"""A client for `qwen serve`. The names below are the public API; `qwenctl.client` has every route.

They are imported on first use, so that the command line starts without them.
"""

import importlib

__version__ = "0.1.0"

TYPE_CHECKING = False  # importing typing would slow the start
if TYPE_CHECKING:
    from qwenctl.client.connection import Connection
    from qwenctl.errors import QwenctlError
    from qwenctl.flows.library import Session, connect, open_session
    from qwenctl.flows.login import log_in
    from qwenctl.transcript.normalize import normalize
    from qwenctl.transcript.reduce import reduce
    from qwenctl.transcript.render import render

__all__ = [
    "Connection",
    "QwenctlError",
    "Session",
    "connect",
    "log_in",
    "normalize",
    "open_session",
    "reduce",
    "render",
]

_MODULES = {
    "Connection": "client.connection",
    "QwenctlError": "errors",
    **dict.fromkeys(("Session", "connect", "open_session"), "flows.library"),
    "log_in": "flows.login",
    **{name: f"transcript.{name}" for name in ("normalize", "reduce", "render")},
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
