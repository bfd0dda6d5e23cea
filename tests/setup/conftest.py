"""Users with a keyring, and users whose daemon is managed."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.rig.daemon import NODE_MODULES, offline_env, write_home


@pytest.fixture
def user(qwenctl_for):
    """Has a keyring, and no daemon in the environment."""
    user = qwenctl_for()
    user.env |= {"PYTHONPATH": str(Path(__file__).parent), "PYTHON_KEYRING_BACKEND": "rig_keyrings.InFile"}
    return user


@pytest.fixture
def local_user(user, model, tmp_path):
    """Stands in a git repository, with `qwen` on PATH."""
    user.cwd = tmp_path.resolve() / "repository"
    (user.cwd / "src").mkdir(parents=True)
    subprocess.run(["git", "init", "--quiet", user.cwd], check=True)
    write_home(user.home, f"{model.url}/v1")
    user.env |= offline_env(user.home)
    user.env["PATH"] = f"{NODE_MODULES / '.bin'}{os.pathsep}{os.environ['PATH']}"
    yield user
    user("daemon", "stop", "--all").ok()
