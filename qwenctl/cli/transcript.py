import typer

from qwenctl.cli.context import app_of
from qwenctl.cli.formats import Debug, FormatOption, write_transcript
from qwenctl.cli.params import OutputFile, Session
from qwenctl.flows.sessions import locate
from qwenctl.flows.watch import whole_history

commands = typer.Typer()


@commands.command()
def transcript(
    ctx: typer.Context,
    session: Session,
    format: FormatOption = None,
    output: OutputFile = None,
    debug: Debug = False,
) -> None:
    """Print a session's whole history.

    Examples:
      qwenctl transcript last
      qwenctl transcript last -o review.html
      qwenctl transcript last --format blocks | jq -r 'select(.kind == "tool") | .title'
    """
    app = app_of(ctx)
    conn, row = locate(app.connect(start=True), session)
    frames = whole_history(conn, row["sessionId"])
    write_transcript(
        app, frames, format, output, title=row.get("displayName") or row["sessionId"], debug=debug
    )
