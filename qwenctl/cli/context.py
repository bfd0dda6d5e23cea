"""What a command is handed: its options, its streams, and a connection on demand."""

from typing import TYPE_CHECKING, Any

from qwenctl.cli.options import Options
from qwenctl.cli.output import Output

if TYPE_CHECKING:
    import typer

    from qwenctl.client.connection import Connection


class App:
    def __init__(self) -> None:
        self.options = Options()
        self.out = Output(self.options)
        # How a failure is printed: the fields beside `error`, and whether it is one more line of a stream.
        self.failure_fields: dict[str, Any] = {}
        self.json_lines = False

    def connect(self, *, start: bool = False) -> "Connection":
        """The chosen daemon and workspace. With `start`, a managed daemon stands in for a missing one."""
        from qwenctl.cli.target import connect

        return connect(self, start=start)


def app_of(ctx: "typer.Context") -> App:
    app: App = ctx.obj
    return app
