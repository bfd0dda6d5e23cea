"""The daemon's words for where an agent or a skill is kept, against the two scopes that users choose from."""

from typing import Literal

Scope = Literal["workspace", "user"]

ROUTE_SCOPES = {"workspace": "workspace", "user": "global"}


def scope_of(level: str) -> str:
    """A row's `level` as users know it. Levels other than the two scopes cannot be changed."""
    return "workspace" if level == "project" else level
