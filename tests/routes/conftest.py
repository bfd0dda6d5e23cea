"""Connections to `own`, the daemon that each module of real tests starts for itself."""

import pytest


@pytest.fixture(scope="module")
def primary(own):
    with own.connect() as conn:
        yield conn


@pytest.fixture(scope="module")
def second(own, primary):
    return primary.with_workspace(str(own.workspaces[1]))
