"""Daemons and conversations for the commands to work on."""

from functools import partial

import pytest

from qwenctl.client.session_handle import SessionHandle


@pytest.fixture(scope="module")
def start_own(start_module_daemon):
    """Gives a function that starts a daemon with two workspaces."""
    return partial(start_module_daemon, workspaces=("project", "second"))


@pytest.fixture
def converse():
    """Gives a function that runs prompts in a new session, releases it and returns its id."""

    def run(daemon, *prompts, workspace=None, title=None):
        conn = daemon.connect(workspace=workspace and str(workspace))
        with SessionHandle.create(conn, approval_mode="yolo") as handle:
            if title:
                handle.rename(title)
            for text in prompts:
                handle.prompt([{"type": "text", "text": text}])
                frames = handle.events()
                next(frame for frame in frames if frame["type"] == "turn_complete")
                frames.close()
        return handle.id

    return run
