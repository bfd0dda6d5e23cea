"""A turn on a terminal."""

from qwenctl.cli.turn_views import StreamView as LiveView

__all__ = ["LiveView"]
