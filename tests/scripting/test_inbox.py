from tests.rig.command import finish
from tests.rig.daemon import eventually
from tests.rig.model import question, script, shell, write_file


def blocked(qwenctl, count):
    def listed():
        rows = qwenctl("permission", "list", "--json").ok().json
        return len(rows) == count and rows

    return eventually(listed, 60)


def test_requests_are_listed_and_answered_from_another_process(qwenctl_for, any_daemon):
    qwenctl, edited = qwenctl_for(any_daemon), any_daemon.workspace / "inbox.txt"
    scripts = [
        [shell("touch inbox"), "Ran."],
        [write_file(edited, "new"), "Never."],
        [question("Which?", "A", "B"), {"echo": True}],
    ]
    runs = []
    for count, steps in enumerate(scripts, 1):
        runs.append(qwenctl.start("prompt", script(*steps), "--approve", "wait"))
        rows = blocked(qwenctl, count)
    assert [row["detail"] for row in rows] == [
        "touch inbox",
        f"{edited}\n+new",
        "Which?\n  1. A: Take A\n  2. B: Take B",
    ]
    command, edit, asked = (row["requestId"] for row in rows)
    assert (
        qwenctl("permission", "list").out.splitlines()[0]
        == f"{command}\t{rows[0]['sessionId']}\tpermission\ttouch inbox"
    )
    terminal = qwenctl.on_terminal("permission", "list")
    assert (terminal.wait(), "$ touch inbox" in terminal.text) == (0, True)

    assert [
        qwenctl("permission", *args).code
        for args in (["allow", asked], ["answer", command, "1"], ["answer", asked])
    ] == [2] * 3
    qwenctl("permission", "allow", command[:8]).ok()
    qwenctl("permission", "deny", edit).ok()
    assert qwenctl("permission", "answer", asked, "2", "--json").ok().json["answers"] == {"0": "B"}
    ended = [finish(process) for process in runs]
    assert ([ran.code for ran in ended], ended[0].out, edited.exists()) == ([0, 6, 0], "Ran.\n", False)
    assert (qwenctl("permission", "allow", command).code, any_daemon.is_left_clean()) == (5, True)


def test_losing_a_vote_is_said(qwenctl_for, daemon, proxy_for):
    qwenctl, proxy = qwenctl_for(daemon), proxy_for(daemon)
    session_id = (
        qwenctl("prompt", script(shell("touch lost")), "--detach", "--approve", "wait").ok().out.strip()
    )
    request_id = blocked(qwenctl, 1)[0]["requestId"]
    proxy.on(
        "POST .*/permission/",
        lambda request: (qwenctl("permission", "deny", request_id), proxy.forward(request)),
    )
    ran = qwenctl_for(proxy)("permission", "allow", request_id)
    assert (ran.code, "another client answered this request first" in ran.err) == (1, True)
    assert (qwenctl("wait", session_id).code, daemon.is_left_clean()) == (6, True)


def test_editing_rules_keeps_the_others(qwenctl_for, start_daemon):
    daemon = start_daemon(
        workspaces=("project", "second"), settings={"permissions": {"deny": ["Bash(rm *)"]}}
    )
    qwenctl = qwenctl_for(daemon)

    def rules(*args):
        return qwenctl("permission", "rules", "-w", daemon.workspaces[1], *args)

    rules("--allow", "Bash(ls)", "--allow", "Bash(pwd)").ok()
    rules("--deny", "Bash(mv *)", "--scope", "user").ok()
    assert rules("--remove", "Bash(nonesuch)", "--allow", "Bash(id)").code == 5
    assert rules("--remove", "Bash(ls)", "--ask", "Edit").ok().out.splitlines() == [
        "user\tdeny\tBash(rm *)",
        "user\tdeny\tBash(mv *)",
        "workspace\tallow\tBash(pwd)",
        "workspace\task\tEdit",
    ]
    assert "workspace" not in qwenctl("permission", "rules").ok().out
    assert [rules("--deny", rule).code for rule in ("shell:touch *", "", "Bash(git status")] == [2, 2, 2]
    assert rules("--deny", "Bash(half)", "--allow", "Bash(rm *").code == 2 and "half" not in rules().out
    at_once = [f"Bash(x{number} *)" for number in range(4)]
    for process in [qwenctl.start("permission", "rules", "--deny", rule) for rule in at_once]:
        finish(process).ok()
    assert {row["rule"] for row in qwenctl("permission", "rules", "--json").json} >= set(at_once)
