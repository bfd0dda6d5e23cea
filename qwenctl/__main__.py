"""The entry point. It imports the program only once a signal can no longer leave a traceback."""

import gc
import os
import sys


def main() -> None:
    # Start-up and transcripts allocate much and make few cycles, so frequent collections only cost time.
    gc.set_threshold(100_000)
    try:
        from qwenctl.cli.context import App
        from qwenctl.cli.main import run

        app = App()
        code = run(app, sys.argv[1:])
    except KeyboardInterrupt:
        code = 130
    # All output is flushed. A normal exit spends 15 ms on tear-down and trips over threads that still read.
    os._exit(code)


if __name__ == "__main__":
    main()
