"""What the user hands over: stdin, files and answers on the terminal."""

import os
import stat
import threading
from collections.abc import Callable
from pathlib import Path

from qwenctl.cli.context import App
from qwenctl.cli.output import one_line
from qwenctl.errors import Failed, InputError
from qwenctl.flows.content import decode_text, read_file, too_large
from qwenctl.flows.stop import Stop

_NOTICE_AFTER = 3.0
_GIVE_UP_AFTER = 30.0
_STDIN = "stdin"
_TERMINAL = "CONIN$" if os.name == "nt" else "/dev/tty"


def stdin_is_offered() -> bool:
    """Whether stdin is a pipe or a file, rather than a terminal, /dev/null or closed."""
    try:
        return not stat.S_ISCHR(os.fstat(0).st_mode)
    except OSError:
        return False


def read_stdin(app: App, *, limit: int, asked_for: bool = True, stop: Stop | None = None) -> bytes:
    """All of stdin. Input that was not `asked_for` must start in time: a parent may just hold it."""
    if os.isatty(0):
        app.out.notice("Reading from the terminal; end with Ctrl-D.")
    content = bytearray()
    errors: list[OSError] = []

    def read() -> None:
        try:
            while len(content) <= limit and (piece := os.read(0, 1 << 16)):
                content.extend(piece)
        except OSError as error:
            errors.append(error)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    waited, step = 0.0, 0.25
    while reader.is_alive():
        reader.join(step)
        waited += step
        if stop:
            stop.check()
        is_silent = reader.is_alive() and not (content or asked_for)
        if is_silent and waited == _NOTICE_AFTER:
            app.out.notice("Waiting for input on stdin. Add -n if there is none.")
        if is_silent and waited == _GIVE_UP_AFTER:
            hint = "Add - to wait for it as long as it takes, or -n (--no-stdin) to leave it out."
            raise InputError(f"stdin is open but gave nothing in {waited:g} s", hint=hint)
    if errors:
        raise InputError(f"cannot read stdin: {errors[0].strerror}")
    if len(content) > limit:
        raise too_large(_STDIN, limit)
    return bytes(content)


def read_text(app: App, source: str, *, limit: int) -> str:
    """The text of a file, or of stdin for `-`."""
    if source == "-":
        return decode_text(read_stdin(app, limit=limit), _STDIN)
    return decode_text(read_file(Path(source), limit=limit), source)


def text_or_stdin(app: App, words: list[str] | None, *, limit: int, what: str) -> str:
    """The words of a command line, and then stdin if there are none or one is `-`."""
    text = typed([word for word in words or [] if word != "-"])
    if not words or "-" in words:
        if not (piped := read_text(app, "-", limit=limit)).strip():
            raise InputError(f"{what} is empty: stdin gave nothing")
        text = f"{text}\n\n{piped}" if text else piped
    if not text.strip():
        raise InputError(f"{what} is empty")
    if len(text.encode()) > limit:
        raise too_large(what, limit)
    return text


def typed(words: list[str]) -> str:
    """Arguments as UTF-8, whatever the locale made of them."""
    return decode_text(os.fsencode(" ".join(words)), "the command line")


def can_ask(app: App) -> bool:
    """Whether a person sees stderr and can type, even when stdin is a pipe."""
    if not app.out.err_is_terminal:
        return False
    try:
        os.close(os.open(_TERMINAL, os.O_RDONLY))
    except OSError:
        return False
    return True


def ask(question: str, *, still_wanted: Callable[[], bool] = lambda: True) -> str | None:
    """A line typed on the terminal; None at its end, or once the answer is no longer wanted.

    `question` is written as it is, so it must be printable.
    """
    with open(_TERMINAL, "rb", buffering=0) as terminal:
        if os.name == "nt":
            os.write(2, question.encode())
        else:
            import select
            import termios

            termios.tcflush(terminal, termios.TCIFLUSH)  # keys pressed before the question do not answer it
            os.write(2, question.encode())
            while not select.select([terminal], [], [], 0.5)[0]:
                if not still_wanted():
                    os.write(2, b"\n")
                    return None
        line = terminal.readline()
    if not line:
        os.write(2, b"\n")
    return line.decode(errors="replace").strip() if line else None


def confirm(app: App, action: str, *, yes: bool) -> None:
    """Go on only if the user agrees to `action`, such as "delete 2 sessions"."""
    if yes:
        return
    if not (os.isatty(0) and can_ask(app)):
        raise InputError(f"this would {action}", hint="Add --yes to confirm.", code="confirmation_required")
    if (ask(f"{one_line(action[0].upper() + action[1:])}? [y/N] ") or "").lower() not in ("y", "yes"):
        raise Failed("nothing was changed", code="declined")
