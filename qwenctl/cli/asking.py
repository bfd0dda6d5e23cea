"""Showing a permission request to a person, and getting their answer."""

import json
import re
from collections.abc import Callable
from typing import Any

from qwenctl.cli.context import App
from qwenctl.cli.inputs import ask
from qwenctl.errors import InputError
from qwenctl.flows.permission_request import ALLOW_ONCE, PermissionRequest, Vote
from qwenctl.transcript.render.diffs import unified_diff
from qwenctl.transcript.render.layout import Layout
from qwenctl.transcript.render.parts import Part


def spelled_out(text: str) -> str:
    """Control characters as escapes. Merely removing them could hide a part of what is being allowed."""
    return re.sub(
        r"[^\n\t\x20-\x7e]", lambda found: found[0] if found[0].isprintable() else ascii(found[0])[1:-1], text
    )


def details(request: PermissionRequest) -> list[Part]:
    """All that the request would do, with nothing masked or cut."""
    found: list[Part] = []
    for question in request.questions:
        found += _question(question)
    for diff in request.diffs:
        change = unified_diff(diff.get("oldText") or "", diff.get("newText") or "")
        found += [Part("note", ", ".join(request.paths)), Part("diff", change.replace("\r\n", "\n"))]
    if isinstance(command := request.input.get("command"), str) and request.kind == "execute":
        found.append(Part("command", command))
        found += [Part("note", f"in {request.input['directory']}")] if request.input.get("directory") else []
    if request.leaves_plan_mode:
        found.append(Part("prose", str(request.input.get("plan", ""))))
    if not found and request.input:
        found.append(Part("note", json.dumps(request.input, ensure_ascii=False, indent=2)))
    return [piece._replace(text=spelled_out(piece.text)) for piece in found]


def headline(request: PermissionRequest) -> str:
    if request.questions:
        return "The agent asks"
    if request.leaves_plan_mode:
        return "The agent wants to leave plan mode and carry out this plan"
    wish = {"execute": "run a command", "edit": "change a file"}.get(request.kind)
    return f"The agent wants to {wish or f'use {spelled_out(request.tool_name or request.title)}'}"


def _question(question: dict[str, Any]) -> list[Part]:
    choices = (
        f"  {number}. {option.get('label')}"
        + (f": {option['description']}" if option.get("description") else "")
        for number, option in enumerate(question.get("options", []), 1)
    )
    return [Part("note", "\n".join([str(question.get("question")), *choices]))]


def answer_to(question: dict[str, Any], written: str) -> str:
    """An option by number or label, several where that is allowed, or else the user's own words."""
    labels = [str(option.get("label")) for option in question.get("options", [])]
    by_name = {str(number): label for number, label in enumerate(labels, 1)}
    by_name |= {label.casefold(): label for label in labels}
    if not (written := written.strip()):
        raise InputError("an answer is empty")
    pieces = (
        [written] if written.casefold() in by_name or not question.get("multiSelect") else written.split(",")
    )
    return ", ".join(by_name.get(piece.strip().casefold(), piece.strip()) for piece in pieces)


def ask_about(app: App, request: PermissionRequest, is_open: Callable[[], bool]) -> Vote | None:
    """The person's vote; None if another client answered meanwhile. No answer is a refusal."""
    layout = Layout(app.out.err_color)
    app.out.say_styled(layout.paint(headline(request) + ":", "permission") + "\n")
    if request.questions:
        answers = ask_questions(app, request, is_open)
        vote = Vote(ALLOW_ONCE, answers) if answers else None
    else:
        app.out.say_styled(layout.body(details(request)))
        agreed = (ask("Allow? [y/N] ", still_wanted=is_open) or "").lower() in ("y", "yes")
        vote = Vote(ALLOW_ONCE) if agreed else None
    if not is_open():
        app.out.notice("Another client has answered.")
        return None
    return vote or request.refusal()


def ask_questions(app: App, request: PermissionRequest, is_open: Callable[[], bool]) -> dict[str, str] | None:
    answers = {}
    for index, question in enumerate(request.questions):
        app.out.say(spelled_out(_question(question)[0].text))
        how = "Numbers with commas" if question.get("multiSelect") else "A number"
        if not (written := ask(f"{how}, or your own words (nothing declines): ", still_wanted=is_open)):
            return None
        answers[str(index)] = answer_to(question, written)
    return answers
