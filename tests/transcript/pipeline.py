"""Frames through each stage of the layer."""

import json
import subprocess
from pathlib import Path

from qwenctl.transcript.normalize import normalize
from qwenctl.transcript.reduce import reduce
from qwenctl.transcript.render import html, markdown, plain
from qwenctl.transcript.render.terminal import TerminalRenderer
from tests.rig.daemon import NODE_MODULES

DOCUMENT_FORMATS = {"plain": plain, "markdown": markdown, "html": html}


def events_of(frames):
    return [event for frame in frames for event in normalize(frame)]


def transcript_of(frames):
    return reduce(events_of(frames))


def blocks_of(frames):
    return list(transcript_of(frames).blocks)


def stream(events, color=False, debug=False):
    renderer = TerminalRenderer(color, debug)
    return "".join(map(renderer.feed, events)) + renderer.finish()


def document(name, frames, **options):
    return "".join(DOCUMENT_FORMATS[name].render(blocks_of(frames), **options))


def every_format(frames, debug=False):
    events = events_of(frames)
    blocks = reduce(events).blocks
    documents = {
        name: "".join(module.render(blocks, debug=debug)) for name, module in DOCUMENT_FORMATS.items()
    }
    return {"text": stream(events, debug=debug), **documents}


def run_sdk(frame_lists):
    """The TypeScript SDK's events (a list for each frame) and blocks, for each list of frames."""
    script = Path(__file__).with_name("sdk_transcript.mjs")
    output = subprocess.check_output(
        ["node", script], input=json.dumps(frame_lists).encode(), cwd=NODE_MODULES.parent
    )
    return json.loads(output)
