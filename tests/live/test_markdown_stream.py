"""The splitter: what it finishes, what it holds back, and that it loses nothing."""

import random
import re

import pytest
from rich.cells import cell_len

from qwenctl.cli.live.markdown import MarkdownStream, rendered
from qwenctl.cli.live.spans import DIM, GREEN, Look, painted, plain

FRAGMENTS = [
    *("\n", "\n", "\n\n", "\r\n", " ", "\t", "word ", "中文", "\ud83d\ude00", "long " * 190, "x" * 900),
    *("# ", "- ", "  - ", "1. ", "> ", "    ", "- [x] ", "---", "**", "*", "`", "~~", "\\", "[", "](", ")"),
    *("\n```python\n", "\n```\n", "~~~", '"""', "/*", "|", "\n| a | b |\n|---|--:|\n", "| 1 | 2 |\n" * 9),
    *('{"', "<T>", "https://example.com/", "\x1b[31m", "\x1b]8;;http://hidden\x07", "\x1b", "\u202e"),
]


def shown(text, width=60, color=True):
    return [plain(line) for line in rendered(text, Look(width, color))]


@pytest.mark.parametrize("seed", range(4))
def test_any_split_gives_the_same_lines_and_a_preview_changes_nothing(seed):
    rng = random.Random(seed)
    for _ in range(40):
        text = "".join(rng.choices(FRAGMENTS, k=60))
        look = Look(rng.choice([1, 7, 40, 100]), rng.random() < 0.8)
        stream, lines, at = MarkdownStream(look), [], 0
        while at < len(text):
            size = rng.choice([1, 1, 2, 5, 40, 900])
            lines += stream.feed(text[at : at + size])
            at += size
            if rng.random() < 0.1:
                stream.preview()
        lines += stream.finish()
        assert lines == rendered(text, look)
        assert not re.search("[\x00-\x08\x0a-\x1f\u202e\ud800-\udfff]", "".join(map(plain, lines)))


@pytest.mark.parametrize("seed", range(4))
def test_no_word_is_lost_or_moved_whatever_surrounds_it(seed):
    rng = random.Random(seed)
    marks = [fragment for fragment in FRAGMENTS if "\x1b" not in fragment and len(fragment) < 100]
    for _ in range(100):
        text = "".join(f"{''.join(rng.choices(marks, k=2))}W{number}W" for number in range(30))
        assert re.findall(r"W\d+W", "\n".join(shown(text, 100_000))) == re.findall(r"W\d+W", text), text


@pytest.mark.parametrize(
    "start, unit",
    [
        ("", "word "),
        ("", "中文"),
        ("", "- item\n"),
        ("```python\n", "x = 1\n"),
        ('```python\n"""\n', "open string\n"),
        ("| a | b |\n|-|-|\n", "| 1 | 2 |\n"),
    ],
)
def test_a_long_block_is_finished_in_pieces(start, unit):
    stream = MarkdownStream(Look(80, True))
    stream.feed(start)
    for _ in range(2000):
        stream.feed(unit)
    assert len(stream.finish()) < 110


def test_the_pieces_of_a_long_paragraph_leave_no_seam():
    lines = shown("- " + "a **bold pair** of `some code` " * 200)
    assert " ".join(line[2:] for line in lines) == ("a bold pair of some code " * 200).strip()
    assert all(54 < len(line) <= 60 for line in lines[:-1])


@pytest.mark.parametrize(
    "text",
    [
        "Vec<T> and <b>tags</b> <!-- note --> &amp; &#27;",
        "<div>",
        "[ref]: https://example.com/target",
        "[bold]x[/bold] [/x] :smile:",
        r"__init__.py, 2*3*4, src/*/a/*.py and \\host\share",
        "[x](javascript:go) <https://a.b/%1b>",
        "a | b",
        "2**3 + 4**5",
        '{"a": "**b**  c"}',
    ],
)
def test_text_that_only_looks_like_markup_stays(text):
    assert shown(text) == [text]


def test_blocks_and_links():
    text = (
        "## Title\n\n\n- [docs](http://a.b 'tip') ![alt](c.png)\n- [ ] open\n> said\n\n"
        "| a | n |\n|---|--:|\n| `x\\|y` | 1 | extra |\n| z | 22 |\n"
    )
    assert shown(text) == [
        *("Title", "", "• docs (http://a.b tip) [image: alt] (c.png)", "☐ open", "│ said", ""),
        *("a     n", "───  ──  ─────", "x|y   1  extra", "z    22"),
    ]
    assert shown("# A `b` ~~c~~", color=False) == ["# A `b` ~~c~~"]


def test_code_is_whole_and_unpadded_and_keeps_its_colour_across_batches():
    code = ['"""', *["def text"] * 30, '"""', "\tx = '" + "y" * 200 + "'", "", "```"]
    lines = rendered("````python\n" + "\n".join(code) + "\n````", Look(40, True))[1:-1]
    assert list(map(plain, lines)) == code
    assert {painted(line, True) for line in lines[1:31]} == {f"\x1b[{GREEN}mdef text\x1b[0m"}
    comment = rendered("```js\n/*\n" + "if so\n" * 30 + "*/\n```", Look(40, True))[2:-2]
    assert {painted(line, True) for line in comment} == {f"\x1b[{DIM}mif so\x1b[0m"}


@pytest.mark.parametrize("width", [12, 21, 50])
def test_wide_characters_fit_a_narrow_terminal(width):
    lines = shown(
        "- " + "中文😀" * 30 + "\n\n| 名 | b | c |\n|-|-|-|\n| " + "说明" * 20 + " | x | y |", width
    )
    assert max(map(cell_len, lines)) <= width
    assert [("".join(lines)).count(character) for character in "😀说y"] == [30, 20, 1]
