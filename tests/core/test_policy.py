import pytest

from qwenctl.client.connection import Connection
from qwenctl.flows.permission_request import PermissionRequest
from qwenctl.flows.policy import Rule, is_one_command


def request(kind, name, **given):
    return PermissionRequest(
        {"data": {"toolCall": {"kind": kind, "rawInput": given, "_meta": {"toolName": name}}}}
    )


@pytest.mark.parametrize(
    "command", ["git commit -m 'a; b (c)'", 'pytest -k "a and (b or c)"', "ls *.py", "touch 世界"]
)
def test_one_command(command):
    assert is_one_command(command)


@pytest.mark.parametrize(
    "rest",
    [
        *[
            "; b",
            "&& b",
            "|| b",
            "| b",
            "& b",
            "\nb",
            "\rb",
            "> b",
            "2>&1",
            "< b",
            "<(b)",
            "$(b)",
            "`b`",
            "$B",
        ],
        *['"$(b)"', "'x[$(b)]'", "\\' ; b \\'", '"\\" "; b "\\" "', "# '\nb\n'", "'open", "(b)"],
    ],
)
def test_not_one_command(rest):
    assert not is_one_command(f"touch a {rest}")


def test_quotes_protect_nothing_on_windows():
    assert not is_one_command("type 'a & b'", on_windows=True)


def test_rules_go_by_kind_name_and_real_path(tmp_path):
    root = tmp_path.resolve() / "project"
    (root / "src").mkdir(parents=True)
    (root / "src" / "out").symlink_to(tmp_path)
    conn = Connection(workspace=str(root))

    def edits(glob, path):
        return Rule(f"edit:{glob}").allows(request("edit", "renamed_tool", file_path=path), conn)

    assert all(edits(glob, f"{root}/src/a.py") for glob in ("src/*", "./src/**/*.py", "*.py", f"{root}/*"))
    outside = (
        f"{root}/src/../../a.py",
        f"{root}-other/src/a.py",
        f"{root}/src/out/a.py",
        "~/a.py",
        "../a.py",
    )
    assert not any(edits("*", path) for path in outside)
    assert not edits("*", f"{root.parent}/out\\..\\project\\a.py")
    assert Rule("Shell:pytest *").allows(request("execute", "renamed_tool", command="pytest"), conn)
    assert not Rule("shell:pytest *").allows(request("execute", "renamed_tool", command="pytester x"), conn)
    assert not Rule("shell").allows(request("edit", "write_file", file_path="a"), conn)
    assert Rule("web_fetch:https://a.test/*").allows(
        request("fetch", "web_fetch", url="https://a.test/b"), conn
    )
    assert not Rule("agent:x").allows(request("other", "agent", prompt="x"), conn)
