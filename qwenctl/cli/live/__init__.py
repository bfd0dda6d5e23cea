"""A turn on a terminal: what is finished is printed once, and only the rest is redrawn."""

from qwenctl.cli.live.view import LiveView

__all__ = ["LiveView"]
