"""`make soak`: many turns through a proxy that cuts and drops, on daemons with a small ring.

python -m benchmarks.soak [TURNS] [SEED]. One turn in five runs on the oldest supported daemon.
"""

import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.rig.command import Qwenctl, finish
from tests.rig.daemon import CURRENT, OLDEST, Daemon, eventually
from tests.rig.model import Model, script, shell, subagent
from tests.rig.proxy import Proxy

WORDS = ["a ", "a ", "word ", "世界", "🎉", "line\n"]


def draw_turn(chance):
    """A script's steps, and the text of each."""
    steps, texts = [], []
    for number in range(chance.randint(0, 2), -1, -1):
        # The number keeps the daemon from taking the text for a model that is stuck in a loop.
        chunks = [f"{index}{chance.choice(WORDS)}" for index in range(chance.randint(1, 200))] + ["."]
        call = chance.choice([shell(f"touch soak-{number}"), subagent({"words": 30})]) if number else {}
        steps.append({**call, "chunks": chunks, "pace": chance.choice([0, 0.001, 0.004])})
        texts.append("".join(chunks))
    return steps, texts


def run_turn(daemon, home, seed):
    chance = random.Random(seed)
    steps, texts = draw_turn(chance)
    is_streamed, longest = chance.random() < 0.6, chance.choice([300, 3000, 30_000, 300_000])
    outage_at, outage_length, nap = (
        chance.uniform(0, 0.5),
        chance.choice([0, 0.3, 1.5]),
        chance.choice([0, 0, 1]),
    )
    with Proxy(daemon) as proxy:
        proxy.cut_after = lambda: chance.randint(1, longest)
        if chance.random() < 0.1:
            proxy.on("POST .*/prompt$", proxy.lose_reply)

        def interfere():
            eventually(lambda: proxy.count("/events") or process.poll() is not None, 90)
            time.sleep(outage_at)
            if outage_length and not proxy.count("/detach"):
                proxy.go_down()
                time.sleep(outage_length)
                proxy.is_down = False

        qwenctl = Qwenctl(home, proxy)
        options = ["--allow", "shell:touch *", "--allow", "agent", *["--stream"] * is_streamed]
        process = qwenctl.start("prompt", script(*steps), *options)
        (trouble := threading.Thread(target=interfere)).start()
        time.sleep(nap)
        ran = finish(process)  # a hang ends the soak here
        trouble.join()
        qwenctl.kill_leftovers()
    is_right = ran.code == 0 and ran.out == "\n".join(texts if is_streamed else texts[-1:]) + "\n"
    if not is_right:
        print(f"turn {seed}: exit {ran.code}\n{ran.err}", flush=True)
    return Counter(
        turns=1, wrong=not is_right, streams=proxy.count("/events"), snapshots=proxy.count("/load")
    )


def main(turns=500, seed=1):
    totals = Counter()
    with tempfile.TemporaryDirectory() as folder, Model() as model:
        for name, entry, numbers in (
            ("current", CURRENT, range(turns // 5, turns)),
            ("oldest", OLDEST, range(turns // 5)),
        ):
            root = Path(folder, name)
            daemon = Daemon(root, f"{model.url}/v1", "--event-ring-size", "25", entry=entry)
            with daemon, ThreadPoolExecutor(5) as pool:
                runs = [
                    pool.submit(run_turn, daemon, root / "user", f"{seed}-{number}") for number in numbers
                ]
                totals = sum((run.result() for run in runs), totals)
                totals["leaked"] += len(daemon.live_sessions())
    print(
        ", ".join(f"{totals[name]} {name}" for name in ("turns", "streams", "snapshots", "wrong", "leaked"))
    )
    return 1 if totals["wrong"] or totals["leaked"] else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
