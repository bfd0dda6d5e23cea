"""What is new in a replay, wherever the reader stopped."""

from functools import reduce
from itertools import groupby

from hypothesis import given, settings
from hypothesis import strategies as st

from qwenctl.flows.frames import text_of, update_of, with_text
from qwenctl.flows.position import Position
from qwenctl.transcript import frames as build
from qwenctl.transcript.sanitize import repair_surrogates

TEXTS = st.sampled_from(["a", "a", "b ", "\ud83c", "\udf89", "a" * 100, ""])
FRAMES = st.one_of(
    TEXTS.map(build.answer),
    TEXTS.map(build.thought),
    TEXTS.map(lambda text: build.answer(text, parentToolCallId="call")),
    st.just(build.frame("turn_complete")),
    st.just(build.frame("permission_resolved")),
)


def speaker(frame):
    update = update_of(frame)
    return (update["sessionUpdate"], "_meta" in update) if update else frame["id"]


def merged(frames):
    """As the daemon replays them: a run of text becomes one frame with the id of its last chunk."""
    runs = [list(run) for _, run in groupby(frames, speaker)]
    return [with_text(run[-1], said(run)) if update_of(run[0]) else run[0] for run in runs]


def said(frames):
    return "".join(text_of(update_of(frame)) for frame in frames)


def by_speaker(frames):
    speakers = {speaker(frame) for frame in frames if not update_of(frame) or said([frame])}
    return {
        who: repair_surrogates(said(frame for frame in frames if speaker(frame) == who)) for who in speakers
    }


@settings(derandomize=True, max_examples=300, database=None, deadline=None)
@given(st.lists(FRAMES, max_size=30), st.integers(0, 30))
def test_a_replay_gives_exactly_the_rest(frames, stop):
    frames = build.numbered(*frames)
    position = reduce(Position.after, frames[:stop], Position())
    assert by_speaker(position.unread_in_replay(merged(frames))) == by_speaker(frames[stop:])


def test_a_reader_that_joined_in_mid_text_gets_exactly_the_rest():
    frames = build.numbered(*(build.answer(f"w{number} ") for number in range(9)))
    position = reduce(Position.after, frames[3:6], Position.at(3, "epoch"))
    assert said(position.unread_in_replay(merged(frames))) == "w6 w7 w8 "
