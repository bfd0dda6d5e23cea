"""Answers to permission requests, and the rules that spare the asking."""

from collections.abc import Mapping, Sequence
from typing import Literal

from qwenctl.client.connection import Connection
from qwenctl.client.paths import path, primary_only, twin
from qwenctl.client.replies import Json
from qwenctl.client.scopes import scoped

RuleType = Literal["allow", "ask", "deny"]


def vote(
    conn: Connection,
    session_id: str | None,
    request_id: str,
    *,
    option_id: str | None,
    answers: Mapping[str, str] | None = None,
    expected_plan_execution_mode: str | None = None,
) -> Json:
    """Choose an option, or cancel with None. Only the first vote counts; a later one is `NotFound`.

    `answers` is keyed by question index. Without a `session_id` only the primary workspace is searched.
    """
    if session_id is None:
        route = primary_only(conn, "/permission/{}", request_id)
    else:
        route = path("/session/{}/permission/{}", session_id, request_id)
    outcome = (
        {"outcome": "cancelled"} if option_id is None else {"outcome": "selected", "optionId": option_id}
    )
    body = {"outcome": outcome, "answers": answers, "expectedPlanExecutionMode": expected_plan_execution_mode}
    return conn.call("POST", route, body=body)


def rules(conn: Connection) -> Json:
    """The rules under `user` and `workspace`, and both together under `merged`."""
    return conn.call("GET", twin(conn, "/workspace/permissions"))


def set_rules(conn: Connection, *, scope: str, rule_type: RuleType, rules: Sequence[str]) -> Json:
    """Replace the whole list of that scope and type. Needs a running agent: see `runtime.ensure`."""
    body = {"scope": scope, "ruleType": rule_type, "rules": rules}
    return conn.call("POST", scoped(conn, scope, "/workspace/permissions"), body=body, idempotent=True)


def add_rule(conn: Connection, *, scope: str, rule_type: RuleType, rule: str) -> Json:
    """Reads the list and writes it back, so a change that another client makes in between is lost."""
    current = rules(conn)
    listed = current[scope]["rules"][rule_type]
    if rule.strip() in listed:
        return current
    return set_rules(conn, scope=scope, rule_type=rule_type, rules=[*listed, rule.strip()])


def remove_rule(conn: Connection, *, scope: str, rule_type: RuleType, rule: str) -> Json:
    """Reads the list and writes it back like `add_rule`. A rule that is not there is no error."""
    current = rules(conn)
    listed = current[scope]["rules"][rule_type]
    if rule.strip() not in listed:
        return current
    return set_rules(
        conn, scope=scope, rule_type=rule_type, rules=[kept for kept in listed if kept != rule.strip()]
    )
