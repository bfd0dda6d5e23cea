"""Daemons whose settings these tests may change, and a user who stands in their second workspace."""

import json

import pytest

from tests.rig.daemon import CURRENT, OLDEST


def start(start_shared_daemon, entry, settings=None, env=None):
    settings = {"skills": {"disabled": ["loop"]}, **(settings or {})}
    daemon = start_shared_daemon(entry=entry, workspaces=("project", "second"), settings=settings, env=env)
    # The second workspace is still cold, so its agent starts without this tool.
    path = daemon.workspaces[1] / ".qwen" / "settings.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text('{\r\n// not "here"\r\n"tools": {"disabled": ["glob"]}, "$version": 4}')
    return daemon


@pytest.fixture(scope="session")
def new(start_shared_daemon, tmp_path_factory):
    """With folder trust on, and every folder of the tests trusted."""
    trusted = tmp_path_factory.mktemp("trust") / "trustedFolders.json"
    trusted.write_text(json.dumps({str(tmp_path_factory.getbasetemp()): "TRUST_FOLDER"}))
    settings = {"security": {"folderTrust": {"enabled": True}}}
    return start(start_shared_daemon, CURRENT, settings, {"QWEN_CODE_TRUSTED_FOLDERS_PATH": str(trusted)})


@pytest.fixture(scope="session")
def old(start_shared_daemon):
    return start(start_shared_daemon, OLDEST)


@pytest.fixture
def served(request):
    """The current release. Where the oldest behaves differently, a test's parameters name both."""
    return request.getfixturevalue(getattr(request, "param", "new"))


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
