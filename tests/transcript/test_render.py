import subprocess
import sys
import tracemalloc
from html.parser import HTMLParser

import pytest

from qwenctl.transcript.conformance import Adapter, run_conformance
from qwenctl.transcript.conformance_fixtures import FIXTURES
from qwenctl.transcript.frames import (
    answer,
    frame,
    numbered,
    permission_request,
    thought,
    tool_call,
    tool_result,
    update,
    user,
    vote,
)
from qwenctl.transcript.reduce import reduce
from qwenctl.transcript.render import terminal
from qwenctl.transcript.sanitize import strip_controls
from tests.transcript.catalogue import FRAMES, SHELL_RESULT, replacements
from tests.transcript.pipeline import DOCUMENT_FORMATS, blocks_of, document, events_of, every_format, stream


def block_by_block(render_block, **options):
    return Adapter(reduce, lambda state: "".join(render_block(block, **options) for block in state.blocks))


def whole(module):
    return Adapter(reduce, lambda state: "".join(module.render(state.blocks)))


ADAPTERS = {
    "stream": Adapter(list, stream),
    "terminal blocks": block_by_block(terminal.render_block),
    **{name: whole(module) for name, module in DOCUMENT_FORMATS.items()},
    **{f"{name} blocks": block_by_block(module.render_block) for name, module in DOCUMENT_FORMATS.items()},
}


@pytest.mark.parametrize("name", ADAPTERS)
def test_every_renderer_conforms(name):
    result = run_conformance(ADAPTERS[name])
    assert (result.failed, result.passed) == ([], len(FIXTURES))


def test_every_fixture_can_fail():
    assert run_conformance(Adapter(list, lambda events: "")).passed == 0
    [failure] = run_conformance(Adapter(list, str), only=["unknown-frames-stay-quiet"]).failed
    assert (failure.missing_phrases, failure.leaked_phrases) == (["steady on"], ["overcast", "malformed"])


def test_conformance_reports_a_crash_and_refuses_a_typo():
    result = run_conformance(Adapter(list, lambda events: 1 / 0), skip=["secrets"])
    assert len(result.failed) == result.total == len(FIXTURES) - 1
    with pytest.raises(ValueError, match="secret"):
        run_conformance(ADAPTERS["plain"], only=["secret"])


def test_the_stream_reads_as_a_conversation():
    change = {"type": "diff", "path": "/p/a.txt", "oldText": "keep\nold\n", "newText": "keep\nnew\n"}
    frames = numbered(
        frame("replay_complete"),
        user("Fix it"),
        thought("Look "),
        thought("first"),
        tool_call("s", "run_shell_command", {}, title="Shell"),
        update("tool_call_update", toolCallId="s", status="in_progress", rawInput={"command": "make"}),
        tool_result("s", "", "failed", rawOutput={**SHELL_RESULT, "output": "no rule\n", "exitCode": 2}),
        tool_call("e", "edit", {}, title="Edit"),
        permission_request("r", "e", "a.txt", {"file_path": "/p/a.txt"}, content=[change]),
        vote("r", "proceed_once"),
        update("tool_call_update", toolCallId="e", status="completed"),
        answer("Fixed", usage={"inputTokens": 1}),
        frame("turn_complete", stopReason="max_tokens"),
        frame("mcp_server_restarted", serverName="maps", durationMs=12),
    )
    assert stream(events_of(frames)).splitlines() == [
        "user> Fix it",
        "thinking> Look first",
        "● Shell",
        "  $ make",
        "✗ Shell (failed)",
        "  no rule",
        "  exit code 2",
        "permission> a.txt",
        "  @@ -1,2 +1,2 @@",
        "   keep",
        "  -old",
        "  +new",
        "  → waiting: Allow / Reject",
        "  → Allow",
        "✓ Edit: a.txt (completed)",
        "assistant> Fixed",
        "status> The turn stopped at the token limit",
        "status> MCP server maps restarted in 12 ms",
    ]


def test_colour_adds_nothing_but_colour():
    events = events_of(numbered(*FRAMES))
    coloured = stream(events, color=True)
    assert "\x1b[32m+two\x1b[0m" in coloured
    assert strip_controls(coloured) == stream(events)


def test_the_stream_holds_memory_flat(monkeypatch):
    monkeypatch.setattr(terminal, "_REPEAT_WINDOW", 100)
    monkeypatch.setattr(terminal, "_MAX_REMEMBERED", 20)
    renderer = terminal.TerminalRenderer()

    def memory_after(rounds):
        for number in rounds:
            never_ended = (
                tool_call(f"t{number}", "x", {"n": number}),
                permission_request(f"r{number}", "u", "ls", {}),
            )
            for event in events_of(numbered(answer("\x1b]x"), *never_ended, start=number * 3)):
                renderer.feed(event)
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        early = memory_after(range(200))
        assert memory_after(range(200, 2000)) < early + 50_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("debug", [False, True])
def test_debug_is_hidden_unless_asked_for(debug):
    for text in every_format([frame("tool_toggled")], debug=debug).values():
        assert ("malformed" in text) is debug


def test_long_output_is_whole_in_every_format():
    output = "".join(f"line {number}\n" for number in range(20_000))
    for text in every_format([tool_call("t", "x", {"note": "n" * 9000}), tool_result("t", output)]).values():
        assert "n" * 9000 in text and "line 19999" in text


def test_an_argument_is_left_out_only_when_the_title_gives_it():
    frames = [
        tool_call("a", "x", {"command": "ls"}, title="Tools"),
        tool_call("b", "x", {"zone": "ploy", "file": "/p/a.txt"}, title="Deploy: a.txt"),
        tool_call("c", "x", {"command": "ls"}, title="Shell: ls"),
    ]
    assert stream(events_of(frames)) == "● Tools\n  $ ls\n● Deploy: a.txt\n  zone: ploy\n● Shell: ls\n"


def test_markdown_keeps_the_models_markdown():
    text = "1. Use `List<int>`:\n\n```html\n<b>x</b>\n```\n\nSee <https://x.test>, a < b."
    assert document("markdown", [answer(text)]) == f"## Assistant\n\n{text}\n"


def test_a_markdown_fence_outgrows_its_content():
    assert "\n`````text\n````\n`````\n" in document("markdown", [tool_result("t", "````")])


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


def test_no_content_becomes_markup_or_a_request():
    hostile = '"><script>x</script><img src=//x.test onerror=x> ![a](//x.test) [b](javascript:x)'
    frames = [{**each, "data": data} for each in FRAMES for data in replacements(each["data"], [hostile])]
    pages = [
        document("html", frames[start : start + 5], title=hostile, debug=True)
        for start in range(0, len(frames), 5)
    ]
    for tag, attributes in Tags("".join(pages)).found:
        assert tag not in ("script", "link", "iframe", "a") and "onerror" not in attributes
        assert attributes.get("src", "data:image/").startswith("data:image/")


def test_the_page_renders_folds_and_nests():
    page = document(
        "html",
        [
            thought("hmm"),
            tool_call("a", "agent", {"prompt": "Go"}),
            answer("**inner**\n```python\nimport os\n```", parentToolCallId="a"),
            tool_result("a", "outer"),
        ],
    )
    order = [
        '<details class="thought">',
        'class="children"',
        "<strong>inner",
        'class="kn"',
        'class="result"',
        "outer",
    ]
    positions = [page.index(piece) for piece in order]
    assert positions == sorted(positions) and "prefers-color-scheme: dark" in page


def test_the_page_shows_blocks_whose_parents_are_missing_circular_or_deep():
    parents = {"a": "b", "b": "a", "c": "missing", **{f"d{level}": f"d{level - 1}" for level in range(2000)}}
    frames = [tool_call(call, f"<{call}>", {}, parentToolCallId=parent) for call, parent in parents.items()]
    assert document("html", frames).count('class="card tool') == len(blocks_of(frames))


def test_only_the_html_renderer_imports_anything_heavy():
    modules = ("conformance", "render.markdown", "render.plain", "select", "store", "view")
    code = (
        "".join(f"import qwenctl.transcript.{name};" for name in modules) + "import sys; print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert loaded.isdisjoint({"markdown_it", "pygments", "requests", "rich", "typer", "qwenctl.client"})
