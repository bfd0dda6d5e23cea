"""What holds for any input."""

import json
from itertools import pairwise

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from qwenctl.transcript.frames import answer, numbered, thought, tool_call, user
from qwenctl.transcript.normalize import WIRE_TYPES, normalize
from qwenctl.transcript.view import session_view
from tests.transcript.catalogue import FRAMES, damaged_frames
from tests.transcript.pipeline import blocks_of, document, every_format

quick = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=8,
)


def strings_of(*pieces):
    return st.lists(st.sampled_from(pieces), min_size=1, max_size=14).map("".join)


def assert_survives(frames):
    session_view(frames)
    for text in every_format(frames, debug=True).values():
        assert b"\x1b" not in text.encode()
    assert json.loads(json.dumps([normalize(frame, include_raw_event=True) for frame in frames])) is not None


@quick
@given(json_values, st.sampled_from(sorted(WIRE_TYPES)), st.sampled_from(["id", "promptId", "_meta", "type"]))
def test_no_json_value_raises(value, wire_type, key):
    assert_survives(
        [value, {"type": wire_type, "data": value}, {**answer("a"), key: value}, tool_call("t", "x", value)]
    )


def test_no_damaged_frame_raises():
    frames = damaged_frames([None, "\x1b[2J\ud800", -1, 10**400, 1e308, True, [[]], [None], {"text": {}}])
    for start in range(0, len(frames), 7):
        assert_survives(numbered(*frames[start : start + 7]))


def test_deep_nesting_does_not_raise():
    nested = []
    for _ in range(5000):
        nested = {"content": [nested]}
    frames = [{**frame, "data": {**frame["data"], "value": nested}} for frame in FRAMES]
    frames += [tool_call("t", "x", nested), {"type": "shell_output", "data": nested}, nested]
    assert every_format(numbered(*frames), debug=True)["text"]


@quick
@given(
    st.sampled_from([answer, thought, user]),
    strings_of("a", " ", "\n", "é", "\ud83d", "\ude42", "\x1b[", "31m", "\x1b]0;", "\x07", "```", "<b>"),
    st.sets(st.integers(0, 40)),
)
def test_any_split_of_the_deltas_gives_the_same_transcript(chunk, text, cuts):
    edges = [0, *sorted(cuts), None]
    pieces = numbered(*(chunk(text[start:end]) for start, end in pairwise(edges)))
    # Through JSON, as on the wire, where the halves of a pair in one string join.
    pieces, whole = json.loads(json.dumps([pieces, [chunk(text)]]))
    assert blocks_of(pieces)[0]["text"] == blocks_of(whole)[0]["text"]
    assert every_format(pieces) == every_format(whole)


@settings(quick, max_examples=500)
@given(
    strings_of(
        "<i>",
        "<i>",
        "![a](b)",
        "`",
        "``",
        "```",
        "~~~",
        "\n",
        "\n\n",
        "  ",
        "    ",
        "- ",
        "> ",
        "\\",
        "|",
        "x",
        "[a](",
        ")",
        "\n-|-\n",
    )
)
def test_markdown_keeps_html_dead_and_the_next_block_whole(text):
    page = (
        MarkdownIt("commonmark").enable("table").render(document("markdown", [answer(text), user("`<i>`")]))
    )
    assert "<i>" not in page and "<img" not in page
    assert page.endswith("<h2>User</h2>\n<p><code>&lt;i&gt;</code></p>\n")
