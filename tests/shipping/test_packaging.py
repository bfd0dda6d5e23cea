"""qwenctl as users get it. Like any install, these tests need pip's package index."""

import os
import shutil
import subprocess
import sys
import tarfile
import venv
import zipfile
from pathlib import Path

import pytest

from qwenctl import __version__
from tests.rig.model import script

CHECKOUT = Path(__file__).parents[2]

pytestmark = pytest.mark.timeout(300)


def run(*command, **options):
    ran = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A repository of the working tree as it is now, committed or not."""
    root = tmp_path_factory.mktemp("repository")
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT)
    for name in listing.split("\0"):
        if (CHECKOUT / name).is_file():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, root / name)
    env = {"PATH": os.environ["PATH"], "HOME": str(root)}
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], [*identity, "commit", "--message", "Snapshot"]):
        run("git", *step, cwd=root, env=env)
    return root


@pytest.fixture(scope="module")
def dist(repository, tmp_path_factory):
    """The sdist of a checkout that has been set up, and the wheel built from that sdist."""
    installed = repository / "tests/rig/node/node_modules/package/index.js"
    installed.parent.mkdir(parents=True)
    installed.touch()
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, repository)
    return folder


@pytest.fixture(scope="module")
def wheel(dist):
    return next(dist.glob("*.whl"))


def test_the_sdist_holds_the_tests_but_no_node_modules(dist):
    with tarfile.open(next(dist.glob("*.tar.gz"))) as sdist:
        names = [name.partition("/")[2] for name in sdist.getnames()]
    assert {"LICENSE", "tests/rig/node/package-lock.json", "man/qwenctl.1"} <= set(names)
    assert not [name for name in names if "node_modules" in name]


def test_the_wheel_holds_the_package_its_licence_and_its_data_and_no_more(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    release = f"qwenctl-{__version__}"
    assert {name.partition("/")[0] for name in names} == {
        "qwenctl",
        f"{release}.data",
        f"{release}.dist-info",
    }
    assert {"qwenctl/py.typed", f"{release}.dist-info/licenses/LICENSE"} <= names
    assert {f"{release}.data/data/share/man/man1/{page.name}" for page in CHECKOUT.glob("man/*")} <= names


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """One environment for both sources, so that the dependencies are installed once."""
    prefix = tmp_path_factory.mktemp("venv")
    venv.create(prefix, symlinks=True)
    return prefix


@pytest.fixture(params=["wheel", "git"])
def installation(request, prefix, repository, wheel):
    pip = [sys.executable, "-m", "pip", "--python", prefix / "bin/python"]
    run(*pip, "install", "--no-compile", wheel if request.param == "wheel" else f"git+{repository.as_uri()}")
    yield prefix
    run(*pip, "uninstall", "--yes", "qwenctl")


def test_installed_outside_the_checkout(installation, qwenctl):
    def installed(*args):
        return run(installation / "bin/qwenctl", *args, env=qwenctl.env, cwd=qwenctl.cwd)

    assert installed("prompt", script("Installed and working.")) == "Installed and working.\n"
    share = installation / "share"
    # Printing a script imports every command, so it also shows that no dependency is undeclared.
    assert installed("completion", "bash") == (share / "bash-completion/completions/qwenctl").read_text()
    for name in (
        "man/man1/qwenctl.1",
        "zsh/site-functions/_qwenctl",
        "fish/vendor_completions.d/qwenctl.fish",
        "qwenctl/qwenctl.ps1",
    ):
        assert (share / name).is_file()
