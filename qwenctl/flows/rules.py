"""Changing the saved permission rules, of which the daemon only replaces whole lists."""

import re
from collections.abc import Mapping, Sequence

from qwenctl.client import permissions
from qwenctl.client.connection import DEFAULT_TIMEOUT, Connection
from qwenctl.client.permissions import RuleType
from qwenctl.config.files import state_folder
from qwenctl.config.locks import locked
from qwenctl.errors import InputError, NotFound
from qwenctl.flows.bad_input import refusals_as_bad_input
from qwenctl.flows.runtime import awake

RULE_TYPES: tuple[RuleType, ...] = ("allow", "ask", "deny")


def edit_rules(
    conn: Connection, scope: str, added: Mapping[RuleType, Sequence[str]], removed: Sequence[str]
) -> None:
    # Before any is saved. The daemon would take the notation of `prompt --allow`, and match nothing by it.
    for rule in (rule for rules in added.values() for rule in rules):
        is_malformed = not rule.strip() or ("(" in rule and not rule.rstrip().endswith(")"))
        if is_malformed or re.match(r"\s*[\w.-]+:", rule):
            hint = "Saved rules are written as Bash(git push *) or Edit(./src/**)."
            raise InputError(f"{rule!r} is not in Qwen Code's notation", hint=hint)
    lock = locked(state_folder() / "rules.lock", timeout=conn.timeout_or(DEFAULT_TIMEOUT))
    with awake(conn), lock, refusals_as_bad_input():
        before = permissions.rules(conn)[scope]["rules"]
        removed = [rule.strip() for rule in removed]
        for rule in removed:
            if not any(rule in before[kind] for kind in RULE_TYPES):
                raise NotFound(f"the {scope} settings have no rule {rule!r}", code="rule_not_found")
        # In this order, a failure half-way leaves no allowance without its limits.
        for kind in reversed(RULE_TYPES):
            for rule in added[kind]:
                permissions.add_rule(conn, scope=scope, rule_type=kind, rule=rule)
        for kind in RULE_TYPES:
            for rule in set(removed).intersection(before[kind]).difference(map(str.strip, added[kind])):
                permissions.remove_rule(conn, scope=scope, rule_type=kind, rule=rule)
