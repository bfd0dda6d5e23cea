"""Make a long series of JSON values in a child process, while this one uses them."""

import marshal
import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any, BinaryIO, NoReturn

from qwenctl.errors import Failed
from qwenctl.flows.cores import usable_cores
from qwenctl.flows.stop import STOP_SIGNALS

_BATCH = 50  # about half of a pipe's buffer, so that neither side waits for the other


def is_available() -> bool:
    return hasattr(os, "fork") and usable_cores() > 1


@contextmanager
def made_ahead(values: Iterator[Any]) -> Iterator[Iterator[Any]]:
    """The same values and the same error. It forks, so no thread may run and no output be unflushed."""
    with ExitStack() as stack:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if it is ignored, the child's id may be reused
        read_end, write_end = os.pipe()
        pipe = stack.enter_context(open(read_end, "rb"))
        # They stay blocked in the child, which must never unwind the command that it is a copy of.
        usual = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            if not (child := os.fork()):
                _send(values, read_end, write_end)
            stack.callback(os.waitpid, child, 0)
            stack.callback(os.kill, child, signal.SIGKILL)
        finally:
            os.close(write_end)
            signal.pthread_sigmask(signal.SIG_SETMASK, usual)
        yield _receive(pipe)


def _send(values: Iterator[Any], read_end: int, write_end: int) -> NoReturn:
    try:
        os.close(read_end)  # so that a write fails if the parent is killed
        with open(write_end, "wb") as pipe:
            for message in _messages(values):
                marshal.dump(marshal.dumps(message), pipe)  # wrapped, as `load` reads a field at a time
    finally:
        os._exit(0)


def _messages(values: Iterator[Any]) -> Iterator[tuple[list[Any], bytes | None]]:
    """Batches, each with the pickled error that follows it, if any. An empty one is the last."""
    while True:
        batch: list[Any] = []
        try:
            batch.extend(islice(values, _BATCH))
        except Exception as error:
            import pickle

            yield batch, pickle.dumps(error)
            return
        yield batch, None
        if not batch:
            return


def _receive(pipe: BinaryIO) -> Iterator[Any]:
    while True:
        try:
            batch, error = marshal.loads(marshal.load(pipe))
        except EOFError:
            raise Failed("the process that read the input ended early", code="incomplete") from None
        yield from batch
        if error:
            import pickle

            raise pickle.loads(error)
        if not batch:
            return
