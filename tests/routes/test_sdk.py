"""Our functions send what the installed SDK sends, and leave none of its routes out.

A case is our call followed by calls of the SDK, in JavaScript. Each of those starts with:

    d.     the daemon's client; ours runs in the primary workspace
    w.     the second workspace's client; ours runs in that workspace
    *.     both of these
    w:d.   the daemon's client; ours runs in the second workspace
"""

import re
from urllib.parse import quote

import pytest

from qwenctl.client import agents, git, memory, permissions, sessions, settings, skills
from qwenctl.errors import InputError, Unsupported
from tests.routes import service_cases, session_cases, workspace_cases
from tests.routes.recording import ID, PRIMARY, SECOND, Call, record_sdk, route_functions

CASES = [*session_cases.CASES, *workspace_cases.CASES, *service_cases.CASES]
CALLS = [case[0] for case in CASES]
PAIRS = [
    (ours, SECOND if spelt.startswith("w") else None, spelt.removeprefix("w:"))
    for ours, *theirs in CASES
    for call in theirs
    for spelt in ([f"d{call[1:]}", f"w{call[1:]}"] if call.startswith("*") else [call])
]

# Public in the SDK, but with no route of their own.
SDK_PLUMBING = {
    "d.dispose",
    "d.requestWorkspaceProviders",
    "d.requireCapability",
    "d.reservePromptSlot",
    "d.sessionExportRequest",
    "d.uploadFileToPath",
    "d.workspaceByCwd",
    "d.workspaceById",
    "d.workspaceJsonRequest",
    "d.workspaceNoContentRequest",
    "d.workspaceVoiceTranscriptionRequest",
}
# A stream has a limit on silence instead; the SDK's prompt may wait for the whole turn, and ours never does.
OWN_DEADLINE = {"events.subscribe", "prompts.send"}
PRIMARY_ONLY = {
    "agents.draft",
    "github.set_up_actions",
    "history.branch",
    "models.configurations",
    "models.delete",
    "models.generate",
    "models.set_context_window",
    "permissions.vote",  # without a session id
    "runtime.channel_status",
    "runtime.preheat",
    "tasks.fork",
    "tasks.start_side_session",
    *(name for name in route_functions() if name.startswith("primary_extensions.")),
}
# Routes that mean the same from every workspace.
SHARED = re.compile(
    r"/(session$|session/|standalone/|extensions|live/|workspace/auth/|workspace/channel($|/)|workspace-"
    r"|workspaces($|/runtime-stop)|health|capabilities|daemon/|usage/|brand|language)"
)


def under(root):
    return f"/workspaces/{quote(root, safe='')}"


@pytest.fixture(scope="module")
def sdk():
    return record_sdk([call for _, _, call in PAIRS])


@pytest.mark.parametrize("ours, workspace, theirs", PAIRS, ids=[call.split("(")[0] for _, _, call in PAIRS])
def test_sends_what_the_sdk_sends(sdk, ours, workspace, theirs):
    sent = ours.sends(workspace)
    # `/workspace/<root>/...` is another spelling of `/workspaces/<root>/...`, the one that we always use.
    expected = [
        one._replace(path=one.path.replace("/workspace/%2F", "/workspaces/%2F")) for one in sdk[0][theirs]
    ]
    if ours.name == "standalone.create":
        del expected[1:]  # the SDK goes on to look for the session, since the recorded reply is not a grant
    if ours.name in OWN_DEADLINE:
        expected = [expected[0]._replace(seconds=sent[0].seconds)]
    assert sent == expected


def test_no_sdk_method_is_missing(sdk):
    public = {method["name"] for method in sdk[1] if method["isPublic"]}
    compared = {call.split("(")[0] for _, _, call in PAIRS}
    assert sorted(public - compared - SDK_PLUMBING) == []
    assert compared | SDK_PLUMBING <= public


def test_no_sdk_route_is_missing(sdk):
    reached = {f"{one.method} {one.path}" for ours, workspace, _ in PAIRS for one in ours.sends(workspace)}
    named = {route for method in sdk[1] for route in method["routes"]}
    assert len(named) > 200

    def is_reached(route):
        # The SDK leaves the root out when it names a route of a workspace's sessions.
        pattern = re.sub(r":\w+", "[^/]+", route.replace("/workspace/session", "/workspaces/:root/session"))
        return any(re.fullmatch(pattern, one) for one in reached)

    assert sorted(route for route in named if not is_reached(route)) == []


def test_every_function_has_a_case():
    assert {call.name for call in CALLS} == route_functions()


def test_another_workspace_never_reaches_the_primary_one():
    refused, strays = set(), []
    for call in CALLS:
        try:
            paths = [one.path for one in call.sends(SECOND)]
        except Unsupported as error:
            assert error.code == "primary_workspace_only"
            refused.add(call.name)
            continue
        if call.options.get("scope") not in ("user", "global"):
            strays += [path for path in paths if not (path.startswith(under(SECOND)) or SHARED.match(path))]
    assert strays == []
    assert refused == PRIMARY_ONLY


def test_naming_the_primary_workspace_changes_no_route():
    for call in CALLS:
        assert [one.path for one in call.sends(PRIMARY)] == [one.path for one in call.sends()], call.name


@pytest.mark.parametrize(
    "call",
    [
        Call(agents.create, "n", description="d", system_prompt="s", scope="global"),
        Call(memory.write, scope="global", content="c"),
        Call(permissions.set_rules, scope="user", rule_type="deny", rules=[]),
        Call(settings.set_value, "k", scope="user", value=1),
        Call(skills.delete, "n", scope="global"),
    ],
    ids=lambda call: call.name,
)
def test_the_users_scope_is_the_same_from_every_workspace(call):
    assert call.sends(SECOND) == call.sends()


def test_git_cwd_uses_the_twin_even_in_the_primary_workspace():
    [sent] = Call(git.commit, message="m", cwd="/srv/main/tree").sends()
    assert (sent.path, sent.query) == (f"{under(PRIMARY)}/git/commit", {"cwd": "/srv/main/tree"})


@pytest.mark.parametrize("name", ["", ".", ".."])
def test_an_id_that_would_name_another_route_is_refused(name):
    in_paths = [call for call in CALLS if quote(ID, safe="") in call.sends()[-1].path]
    assert len(in_paths) > 100
    for call in in_paths:
        with pytest.raises(InputError):
            Call(call.function, *(name if arg == ID else arg for arg in call.args), **call.options).sends()


def test_a_model_for_one_session_is_marked_as_such():
    [sent] = Call(sessions.set_model, "s", model="m", save_default=False).sends()
    assert sent.body == {"modelId": "m", "_meta": {"qwen.session.modelPersistDefault": False}}
