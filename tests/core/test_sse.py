import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qwenctl.client.replies import MAX_FRAME_BYTES
from qwenctl.client.sse import read_frames
from qwenctl.errors import ProtocolError

FRAMES = [{"id": 1, "type": "invented", "data": "世界\u2028🎉"}, {"type": "replay_complete"}]
STREAM = (
    "retry: 3000\n\n: heartbeat\n\n"
    f"id: 1\nevent: invented\ndata: {json.dumps(FRAMES[0], ensure_ascii=False)}\n\n"
    ': heartbeat\ndata: {"type":\ndata: "replay_complete"}\n\n'
)


@settings(derandomize=True, max_examples=200, database=None, deadline=None)
@given(st.sampled_from(["\n", "\r\n", "\r"]), st.sets(st.integers(1, 170)))
def test_any_split_of_the_bytes_gives_the_same_frames(line_end, cuts):
    content = STREAM.replace("\n", line_end).encode()
    edges = [0, *sorted(cuts), len(content)]
    pieces = [piece for start, end in pairwise(edges) if (piece := content[start:end])]
    assert list(read_frames(pieces)) == FRAMES


def test_a_frame_that_was_cut_off_is_not_delivered():
    content = STREAM.encode()
    first_end = content.index(b'"}\n\n') + 4
    for length in range(len(content)):
        assert list(read_frames(bytes([byte]) for byte in content[:length])) == FRAMES[: length >= first_end]


def test_the_cap_is_for_one_frame():
    def frame(size):
        content = b'data: {"a":"' + b"x" * (size - 14) + b'"}\n\n'
        return [content[at : at + 65536] for at in range(0, len(content), 65536)]

    assert len(list(read_frames(frame(MAX_FRAME_BYTES) * 2))) == 2
    with pytest.raises(ProtocolError, match="over the limit"):
        list(read_frames(frame(MAX_FRAME_BYTES + 1)))
