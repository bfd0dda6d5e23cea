"""The cases of the conformance suite. Phrases avoid characters that a format might escape."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from qwenctl.transcript.frames import (
    answer,
    frame,
    numbered,
    permission_request,
    resync,
    thought,
    tool_call,
    tool_result,
    update,
    user,
    vote,
)
from qwenctl.transcript.values import Json


class Fixture(NamedTuple):
    name: str
    frames: list[Json]
    shows: tuple[str, ...]
    hides: tuple[str, ...] = ()
    normalize_options: Mapping[str, Any] = {}


FIXTURES = (
    Fixture(
        "deltas-join",
        numbered(
            user("Name a moon"), thought("Jupiter has "), thought("many"), answer("Gany"), answer("mede")
        ),
        shows=("Name a moon", "Jupiter has many", "Ganymede"),
    ),
    Fixture(
        "long-answer-is-whole",
        numbered(answer("Opening " + "and so on " * 12_000), answer("until the closing word")),
        shows=("Opening", "and so on until the closing word"),
    ),
    Fixture(
        "repeated-frame-applies-once",
        [*numbered(answer("tick "), answer("tock ")), *numbered(answer("tock "), answer("done"), start=2)],
        shows=("tick tock done",),
    ),
    Fixture(
        "split-escape-and-emoji",
        numbered(
            answer("calm\x1b[3"),
            answer("1m sea \ud83c"),
            answer("\udf0a\x1b]0;retitled"),
            answer("\x07\u202e"),
        ),
        shows=("calm sea \U0001f30a",),
        hides=("\x1b[31m", "retitled", "\u202e", "\x07"),
    ),
    Fixture(
        "tool-and-result",
        numbered(tool_call("t", "run_shell_command", {"command": "uname -s"}), tool_result("t", "Plan9")),
        shows=("uname -s", "Plan9", "completed"),
    ),
    Fixture(
        "approved-tool-shows-its-command",
        numbered(
            tool_call("t", "run_shell_command", {}, title="Shell"),
            permission_request("r", "t", "Run it", {"command": "make docs"}),
            vote("r", "proceed_once"),
            tool_result("t", "built 12 pages"),
        ),
        shows=("make docs", "Allow", "built 12 pages"),
    ),
    Fixture(
        "edit-that-only-deletes",
        numbered(
            tool_call("t", "edit", {"file_path": "crew.txt", "old_string": "stowaway", "new_string": ""})
        ),
        shows=("crew.txt", "-stowaway"),
    ),
    Fixture(
        "plan-entries",
        numbered(
            update("plan", entries=[{"content": "Chart it", "status": "completed"}, {"content": "Sail"}])
        ),
        shows=("Chart it", "Sail"),
    ),
    Fixture(
        "subagent",
        numbered(
            tool_call("a", "agent", {"subagent_type": "scout", "prompt": "Count the buoys"}),
            answer("Looking north", parentToolCallId="a"),
            tool_call("b", "glob", {"pattern": "buoy"}, parentToolCallId="a"),
            tool_result("b", "seven found"),
            tool_result("a", "There are seven"),
        ),
        shows=("scout", "Count the buoys", "Looking north", "seven found", "There are seven"),
    ),
    Fixture(
        "user-shell",
        numbered(
            frame("user_shell_command", command="date"),
            update("shell_output", output="Tuesday\n", source="user-shell"),
            frame("user_shell_result", exitCode=3),
        ),
        shows=("date", "Tuesday", "code 3"),
    ),
    Fixture(
        "attachment",
        numbered(
            update("user_message_chunk", content={"type": "resource_link", "uri": "file:///m", "name": "map"})
        ),
        shows=("map", "file:///m"),
    ),
    Fixture(
        "cancelled-tool",
        numbered(
            tool_call("t", "run_shell_command", {"command": "sleep 99"}, status="in_progress"),
            frame("prompt_cancelled"),
            tool_result("t", "stopped", "failed"),
        ),
        shows=("sleep 99", "cancelled"),
        hides=("failed",),
    ),
    Fixture("turn-error", numbered(frame("turn_error", message="quota used up")), shows=("quota used up",)),
    Fixture(
        "text-after-resync",
        [*numbered(answer("before the gap")), resync(1, 9), *numbered(answer("after the gap"), start=9)],
        shows=("before the gap", "2-8", "after the gap"),
    ),
    Fixture(
        "secrets",
        numbered(
            tool_call("t", "deploy", {"region": "north", "apiKey": "hunter-one"}),
            tool_call("u", "run_shell_command", {"command": "DB_PASSWORD=hunter-two migrate"}),
        ),
        shows=("north", "migrate"),
        hides=("hunter-one", "hunter-two"),
    ),
    Fixture(
        "unknown-frames-stay-quiet",
        numbered(
            answer("steady "), frame("weather_changed", sky="overcast"), answer("on"), frame("tool_toggled")
        ),
        shows=("steady on",),
        hides=("overcast", "malformed"),
    ),
    Fixture(
        "own-echo",
        numbered(
            {**user("mine"), "originatorClientId": "me"}, {**user("theirs"), "originatorClientId": "you"}
        ),
        shows=("theirs",),
        hides=("mine",),
        normalize_options={"client_id": "me", "suppress_own_user_echo": True},
    ),
)
