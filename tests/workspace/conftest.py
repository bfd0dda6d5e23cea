"""Daemons whose settings these tests may change, and a user who stands in their second workspace."""

import pytest

from tests.rig.daemon import CURRENT, OLDEST

SETTINGS = {"skills": {"disabled": ["loop"]}}


@pytest.fixture(scope="session")
def new(start_shared_daemon):
    return start_shared_daemon(entry=CURRENT, workspaces=("project", "second"), settings=SETTINGS)


@pytest.fixture(scope="session")
def old(start_shared_daemon):
    return start_shared_daemon(entry=OLDEST, workspaces=("project", "second"), settings=SETTINGS)


@pytest.fixture(params=["new", "old"])
def served(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def in_second(qwenctl_for):
    def make(daemon):
        command = qwenctl_for(daemon)
        command.cwd = daemon.workspaces[1]
        return command

    return make


@pytest.fixture
def run(in_second, served):
    return in_second(served)
