"""Fixtures on the real daemon. Starting one takes seconds, so share it unless the test changes it."""

from contextlib import ExitStack

import pytest

from tests.rig.command import Qwenctl
from tests.rig.daemon import CURRENT, OLDEST, Daemon
from tests.rig.model import Model
from tests.rig.proxy import Proxy

# These spend most of their time waiting, so they start first and the others fill the gaps.
_SLOW = ("test_endings", "test_managed", "test_streams", "test_requests", "test_prompt", "test_volume")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes all the tests that share daemons of their own."""
    for item in items:
        folder = item.path.parent.name
        item.add_marker(
            pytest.mark.xdist_group(folder if folder == "workspace" else f"{folder}.{item.path.stem}")
        )
    items.sort(key=lambda item: (item.path.stem not in _SLOW, item.path.parent.name != "workspace"))


@pytest.fixture(scope="session")
def model():
    with Model() as model:
        yield model


def _daemon_starter(model, tmp_path_factory):
    with ExitStack() as stack:

        def start(*args, **options):
            root = tmp_path_factory.mktemp("daemon")
            return stack.enter_context(Daemon(root, f"{model.url}/v1", *args, **options))

        yield start


# Each gives a function that starts a daemon with the arguments of `Daemon`, and stops it with the scope.
start_daemon = pytest.fixture(_daemon_starter, name="start_daemon")
start_module_daemon = pytest.fixture(_daemon_starter, name="start_module_daemon", scope="module")
start_shared_daemon = pytest.fixture(_daemon_starter, name="start_shared_daemon", scope="session")


@pytest.fixture(scope="session")
def daemon(start_shared_daemon):
    """The current release, with a second workspace. Leave its settings and live sessions as they were."""
    return start_shared_daemon(entry=CURRENT, workspaces=("project", "second"))


@pytest.fixture(scope="session")
def old_daemon(start_shared_daemon):
    return start_shared_daemon(entry=OLDEST, workspaces=("project", "second"))


@pytest.fixture(params=["daemon", "old_daemon"])
def any_daemon(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def qwenctl_for(tmp_path):
    """Gives the command, pointed at a daemon or at none, for one user with a fresh home."""
    made = []

    def make(daemon=None):
        made.append(Qwenctl(tmp_path / "user", daemon))
        return made[-1]

    yield make
    for command in made:
        command.kill_leftovers()


@pytest.fixture
def qwenctl(qwenctl_for, daemon):
    return qwenctl_for(daemon)


@pytest.fixture
def proxy_for():
    with ExitStack() as stack:
        yield lambda daemon, **options: stack.enter_context(Proxy(daemon, **options))


@pytest.fixture
def gate(tmp_path):
    """A file for a script's `gate`: the model holds its step open until the test touches it."""
    path = tmp_path / "gate"
    yield path
    path.touch()
