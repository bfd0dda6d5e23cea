"""Whole processes, timed in turn so that a busy moment costs each of them alike."""

import os
import statistics
import subprocess
import tempfile
import time
from typing import NamedTuple

from tests.rig.command import MEASURE


class Figure(NamedTuple):
    seconds: float
    megabytes: float


def run_once(command, expected, **options):
    """Seconds, and stderr. A run that fails, or does not print `expected`, is no measurement."""
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        ran = subprocess.run(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE, **options
        )
        seconds = time.perf_counter() - started
        output.seek(max(output.seek(0, os.SEEK_END) - (1 << 20), 0))
        assert ran.returncode == 0 and expected.encode() in output.read(), (command, ran.stderr)
    return seconds, ran.stderr


def compare(commands, *, rounds, expected, **options):
    """The median time of each command. A first, untimed run warms caches and gives its peak memory."""
    commands = {name: [str(word) for word in command] for name, command in commands.items()}
    memory = {
        name: float(run_once([*MEASURE, *command], expected, **options)[1].split()[-1])
        for name, command in commands.items()
    }
    times = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            times[name].append(run_once(command, expected, **options)[0])
    return {name: Figure(statistics.median(times[name]), memory[name]) for name in commands}


def report(work, figures):
    """Rows of a Markdown table. The ratio is each one's time over that of the first, which is ours."""
    ours = next(iter(figures.values())).seconds
    for index, (name, (seconds, megabytes)) in enumerate(figures.items()):
        ratio = f"{seconds / ours:.2f}" if index else ""
        print(
            f"| {'' if index else work} | {name} | {seconds * 1000:,.0f} ms | {megabytes:.0f} MB | {ratio} |",
            flush=True,
        )
