import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qwenctl.transcript.sanitize import ControlStripper, repair_surrogates, strip_controls


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("tab\tand\nline é 👩‍💻", "tab\tand\nline é 👩‍💻"),
        ("a\x1b[1;31mb\x9b0mc", "abc"),
        ("a\x1b]8;;https://x.test\x1b\\b\x1b]0;title\x07c", "abc"),
        ("a\x1bPpayload\x1b\\b\x1b(Bc\x1bcd", "abcd"),
        ("a\r\x00\x08\x7f\x85\u202e\u2066b", "ab"),
        ("a\x1b]never ends\nb\x07", "anever ends\nb"),
        ("a\x1b", "a"),
    ],
)
def test_strip_controls(text, clean):
    assert strip_controls(text) == clean


@settings(derandomize=True, database=None, max_examples=300)
@given(
    st.lists(
        st.lists(st.sampled_from([*"\x1b\x1b[]P\\\x07\x9b\x9c\x9d3;m(é\n\r", "\ud83d", "\ude42"])).map(
            "".join
        )
    )
)
def test_any_split_strips_alike(pieces):
    stripper = ControlStripper()
    output = [*map(stripper.feed, pieces), stripper.finish()]
    assert "".join(map(repair_surrogates, output)) == repair_surrogates(strip_controls("".join(pieces)))


def test_an_unterminated_sequence_is_not_held_for_ever():
    stripper = ControlStripper()
    released = stripper.feed("\x1b]") + "".join(stripper.feed("word ") for _ in range(1000))
    assert released == "word " * 1000


def test_repair_surrogates():
    assert repair_surrogates("\ud83d" + "\ude42 \ud83d.") == "🙂 \ufffd."
