"""Orders of events that a scripted model cannot bring about at will."""

from qwenctl.cli.live.spans import Look, plain
from qwenctl.cli.live.story import Story


def text(text, kind="assistant", **fields):
    return {"type": f"{kind}.text.delta", "text": text, **fields}


def call(name, status, **fields):
    return {"type": "tool.update", "toolCallId": name, "title": name, "status": status, **fields}


def told(*events, **options):
    story = Story(Look(40, False), **options)
    for event in events:
        story.feed(event)
    story.finish()
    return [plain(line) for line in story.take_final() if line]


def test_nothing_lands_inside_a_block_of_the_answer():
    lines = told(
        text("```\n**one"),
        text("Where was I?", "thought"),
        call("Late", "completed", parentToolCallId="background"),
        {"type": "status", "text": "A notice"},
        text("**\n```"),
    )
    assert lines == ["─" * 40, "**one**", "─" * 40, "  ✓ Late", "A notice"]


def test_parallel_subagents_keep_their_own_calls():
    lines = told(
        *(call(agent, "in_progress") for agent in "AB"),
        call("b1", "completed", parentToolCallId="B"),
        call("a1", "failed", parentToolCallId="A"),
        call("b2", "in_progress", parentToolCallId="B"),
        text("musing", parentToolCallId="A"),
        call("A", "completed"),
    )
    assert lines == ["✓ A", "  ✗ a1", "⊘ B (unfinished)", "  ✓ b1", "  ⊘ b2 (unfinished)"]


def test_only_the_text_that_ends_a_turn_is_withheld():
    events = text("Looking.\n"), call("Read", "completed"), text("not JSON\n"), {"type": "assistant.done"}
    assert told(*events, text('{"a": 1}\n'), withholds_answer=True) == ["Looking.", "✓ Read"]
