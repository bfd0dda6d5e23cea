"""Large inputs, multiplied from what the real daemon produces."""

import json
import os
import re
import uuid
from contextlib import closing
from functools import partial

from qwenctl.client.session_handle import SessionHandle
from tests.rig.model import script, shell, subagent, write_file

PROSE = "It reads **one** token at a time, so `parse()` is linear. 它不会回溯。\n\n- first\n- second\n\n"
CODE = "".join(f"def step_{number}(value):\n    return value + {number}\n\n" for number in range(12))
LAST_WORDS = "That is all"


def split(text, size):
    return [text[at : at + size] for at in range(0, len(text), size)]


def record_turn(daemon, chunk_size):
    """A turn with thoughts, prose, commands, an edit, a read, a subagent and their permission requests."""
    path = daemon.workspace / f"steps-{uuid.uuid4().hex[:6]}.py"
    in_chunks = partial(split, size=chunk_size)
    steps = [
        shell("seq 1 30 | tee numbers.txt", thought=in_chunks(PROSE), chunks=in_chunks(PROSE)),
        write_file(path, CODE, chunks=in_chunks(PROSE)),
        {"tool": "read_file", "args": {"file_path": str(path)}},
        subagent({"chunks": in_chunks(PROSE)}),
        {"chunks": [*in_chunks(f"{PROSE * 4}```python\n{CODE}```\n"), LAST_WORDS]},
    ]
    frames = []
    with SessionHandle.create(daemon.connect()) as session:
        session.prompt([{"type": "text", "text": script(*steps)}])
        with closing(session.events()) as events:
            for frame in events:
                assert frame["type"] != "turn_error", frame
                if frame["type"] == "permission_request":
                    session.vote(frame["data"]["requestId"], "proceed_once")
                elif frame["type"] == "turn_complete":
                    frames[0]["data"]["update"]["content"]["text"] = "Explain the parser."
                    return [*frames, frame]
                if "id" in frame and "availableCommands" not in frame["data"].get("update", {}):
                    frames.append(frame)
    raise AssertionError("the stream ended before the turn")


def write_frames(path, turn, count):
    """About `count` frames: that turn again and again, with ids of its own each time."""
    text = "".join(
        json.dumps({**frame, "id": 0}, ensure_ascii=False, separators=(",", ":")) + "\n" for frame in turn
    )
    ids = {turn[0]["promptId"], *re.findall(r'"(?:toolCallId|requestId)":"([^"]+)"', text)}
    with path.open("w", encoding="utf-8") as file:
        for start in range(0, count, len(turn)):
            copy = text
            for name in ids:
                copy = copy.replace(name, f"{name[:-7]}{start:07}")
            for number, line in enumerate(copy.splitlines(), start + 1):
                file.write(line.replace('"id":0', f'"id":{number}', 1) + "\n")
    return path


def copy_session(daemon, session_id, count):
    saved = next(daemon.home.rglob(f"{session_id}.jsonl"))
    for number in range(count):
        copy = saved.with_name(f"{uuid.uuid4()}.jsonl")
        copy.write_text(saved.read_text().replace(session_id, copy.stem))
        os.utime(copy, (0, saved.stat().st_mtime - 60 * (number + 1)))
