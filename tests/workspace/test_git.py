import os
import subprocess

import pytest

from qwenctl.client import workspaces

LONG = "".join(f"line {number}\n" for number in range(600))


def git(folder, *args, input=None):
    identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    env = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    subprocess.run(
        ["git", *identity, *args], cwd=folder, input=input, env=env, check=True, capture_output=True
    )


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def contents(folder):
    paths = [path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts]
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


@pytest.fixture
def repository(qwenctl_for, tmp_path):
    """Gives the command, standing in a new workspace at or below the root of a repository of `files`."""

    def make(daemon, files, below=""):
        root = tmp_path.resolve() / "repository"
        root.mkdir()
        write(root, files)
        git(root, "init", "-b", "main")
        git(root, "add", ".")
        git(root, "commit", "-m", "Begin")
        git(tmp_path, "clone", root, "clone")
        workspaces.add(daemon.connect(), str(root / below))
        command = qwenctl_for(daemon)
        command.cwd = root / below
        return command

    return make


@pytest.mark.parametrize("served", ["new", "old"], indirect=True)
def test_git_applies_the_diff(served, repository, tmp_path):
    before = {"a b": "x\r\ny\r\n", "[i].txt": "1", "I.txt": "2\n", "gone": "old\n", "was empty": ""}
    run = repository(served, {**before, "moved": LONG, "same": "stays\n", 'é"\tq': "1\n", "void": ""})
    git(run.cwd, "mv", "moved", "moved on")
    git(run.cwd, "mv", "same", "same2")
    git(run.cwd, "rm", "gone", "void")
    write(run.cwd, {"staged": "new\n", "staged long": LONG.upper()})
    git(run.cwd, "add", ".")
    write(
        run.cwd, {"a b": "x\r\nz\r\n", "[i].txt": "1\n2", "was empty": "full\n", "moved on": LONG + "more\n"}
    )
    write(run.cwd, {'é"\tq': "2\n", "sub/untracked": LONG + "no newline", "blank": ""})

    git(tmp_path / "clone", "apply", input=run("git", "diff").ok().stdout)
    assert contents(tmp_path / "clone") == contents(run.cwd)
    assert (
        run("git", "diff", "--stat", "sub/", "gone").ok().out
        == "gone\tdeleted\t0\t1\nsub/untracked\tuntracked\t601\t0\n"
    )
    assert (run("git", "diff", "I.txt").ok().out, run("git", "diff", "main").code) == ("", 5)
    status = run("git", "status", "--json").ok().json
    assert (status["branch"], status["untracked"]) == ("main", 2)
    assert run("git", "log").ok().out.endswith("Z\tAda\tBegin\n")


def test_a_diff_with_gaps_names_them_and_still_applies(new, repository, tmp_path):
    before = {"long": LONG, "binary": b"\0a", "latin": b"\xe9\n", "mode": "x\n", "pkg/fine": "1\n"}
    run = repository(new, before, below="pkg")
    root = run.cwd.parent
    write(
        root, {"long": LONG.upper(), "binary": b"\0b", "latin": b"\xe8\n", "pkg/fine": "2\n", "pkg/new": "3"}
    )
    (root / "mode").chmod(0o755)
    ran = run("git", "diff")
    assert ran.code == 1
    assert [line.split(":")[0].strip() for line in ran.err.splitlines()[2:]] == [
        "binary",
        "latin",
        "long",
        "mode",
    ]
    git(tmp_path / "clone", "apply", input=ran.stdout)
    assert contents(tmp_path / "clone/pkg") == contents(run.cwd)

    write(run.cwd, {f"many/{number}": "x\n" for number in range(60)})
    crowded = run("git", "diff", "pkg", "--json")
    assert (crowded.code, crowded.json["hiddenCount"]) == (1, 16)
    assert "many" not in run("git", "diff", "--tracked", "pkg").ok().out


def test_log_pages_and_filters(new, repository):
    run = repository(new, {"a": "1"})
    commit = "commit refs/heads/many\ncommitter Ada <ada@example.com> {0} +0000\ndata <<END\nStep {0}\nEND\n"
    git(run.cwd, "fast-import", input="".join(commit.format(number) for number in range(1, 211)).encode())
    subjects = [row["subject"] for row in run("git", "log", "many", "-n", "0", "--json").ok().json]
    assert subjects == [f"Step {number}" for number in range(210, 0, -1)]
    assert run("git", "log", "absent").code == 5
    assert run("git", "log", "HEAD@{1}").code == 2


def test_the_old_daemon_says_that_it_cannot_filter_and_no_repository_fails(old, in_second):
    run = in_second(old)
    assert "cannot filter" in run("git", "log", "--search", "x").err
    assert [run("git", verb).code for verb in ("status", "diff", "log")] == [1, 1, 1]


def test_a_path_from_elsewhere_does_not_pass_for_no_changes(new, repository):
    run = repository(new, {"a": "1\n"})
    write(run.cwd, {"a": "2\n"})
    assert [run("git", "diff", path).code for path in (run.cwd / "a", "../repository/a", "a")] == [2, 2, 0]


def test_an_unserved_repository_is_told_which_workspace_is_used(new, qwenctl_for):
    run = qwenctl_for(new)
    git(run.home, "init")
    assert f"; using {new.workspace}." in run("file", "list", cwd=run.home).ok().err
