"""Profiles, saved tokens, and which of them a command uses."""

import tomllib

import pytest

from tests.rig.command import finish
from tests.rig.server import Server

LOCKED = {"PYTHON_KEYRING_BACKEND": "rig_keyrings.Locked"}


def config_of(user):
    path = user.home / "config" / "qwenctl" / "config.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


@pytest.fixture
def listener():
    """Another host, which notes the tokens that it is sent."""

    def respond(request):
        server.heard.append(request.headers.get("Authorization"))
        request.reply({"features": [], "workspaces": []})

    with Server(respond) as server:
        server.heard = []
        yield server


def test_a_profile_is_added_used_and_removed(user, daemon):
    second = str(daemon.workspaces[1])
    user("profile", "add", "work", "--url", f"{daemon.url}/", "-w", second).ok()
    assert user("profile", "add", "work", "--url", user.dead_url).code == 2
    assert user("daemon", "status").code == 3
    user("profile", "use", "work").ok()
    assert user("profile", "list").out == f"work\t{daemon.url}\tyes\tno\t{second}\n"
    status = user("api", "/workspaces/{workspace}/providers", "--token", daemon.token).ok()
    assert status.json["workspaceCwd"] == second
    assert tomllib.loads(config_of(user).read_text()) == {
        "version": 1,
        "current": "work",
        "profiles": {"work": {"url": daemon.url, "workspace": second}},
    }
    assert user("profile", "use", "--none", "--json").json == {"current": None}
    assert user("profile", "use", "wrok").code == user("daemon", "status", "-p", "wrok").code == 5
    user("profile", "add", "work", "--url", user.dead_url, "--force", "--use").ok()
    assert "No profile is current" in user("profile", "remove", "work").ok().out
    assert user("profile", "list", "--json").json == []


def test_twenty_parallel_writes_lose_nothing(user):
    names = [f"p{number:02}" for number in range(20)]
    for process in [user.start("profile", "add", name, "--url", user.dead_url) for name in names]:
        finish(process).ok()
    assert [row["name"] for row in user("profile", "list", "--json").json] == names


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b'version = 1\n\n[profiles.a\nurl = "x"\n', "line 3"),
        (b'version = 1\ncurrent = "a', "line 2"),
        (b"\n# caf\xe9\n", "line 2"),
        (b"[profiles.a]\r\nurl = 4\r\n\r\n[other]", "`profiles.a.url` must be text in quotes (at line 2)"),
        (b"version = 2\n", "version 2"),
    ],
)
def test_a_damaged_config_is_named_and_kept(user, content, named):
    config_of(user).write_bytes(content)
    ran = user("profile", "add", "b", "--url", user.dead_url)
    assert ran.code == 2 and named in ran.err and str(config_of(user)) in ran.err
    assert config_of(user).read_bytes() == content


def test_a_config_written_by_hand_loses_nothing(user, listener):
    written = f'\ufeff# mine\r\nextra = 1\r\n\r\n[profiles.a]\r\nurl = "{listener.url}"\r\n'
    config_of(user).write_bytes(written.encode())
    assert "config.toml.bak" in user("profile", "use", "a").ok().err
    assert "# mine" in config_of(user).with_name("config.toml.bak").read_text()
    assert tomllib.loads(config_of(user).read_text())["extra"] == 1
    config_of(user).write_text("[broken")
    user("api", "/health", "--url", listener.url).ok()


def test_a_flag_beats_the_environment_which_beats_the_config(user, daemon, listener):
    user("profile", "add", "real", "--url", daemon.url).ok()
    user("profile", "add", "other", "--url", listener.url, "--use").ok()
    user("auth", "token", "set", "-p", "real", input=daemon.token).ok()

    def reaches_the_daemon(*args, **env):
        return "qwenCodeVersion" in user("api", "/capabilities", *args, env=env).ok().json

    assert not reaches_the_daemon()
    assert reaches_the_daemon(QWENCTL_PROFILE="real")
    assert not reaches_the_daemon(QWENCTL_PROFILE="real", QWEN_DAEMON_URL=listener.url)
    assert reaches_the_daemon("-p", "real", QWEN_DAEMON_URL=listener.url, QWEN_SERVER_TOKEN="wrong")
    assert not reaches_the_daemon("-p", "real", "--url", listener.url)
    assert not reaches_the_daemon("-p", "other", QWEN_DAEMON_URL=daemon.url, QWEN_SERVER_TOKEN=daemon.token)
    assert listener.heard == [None] * 4

    both = {"QWEN_SERVER_TOKEN": "first", "QWEN_DAEMON_TOKEN": "second"}
    reaches_the_daemon("--token", "flag", **both)
    reaches_the_daemon(**both)
    reaches_the_daemon("-p", "other", QWEN_DAEMON_TOKEN="second")
    assert listener.heard[4:] == ["Bearer flag", "Bearer first", "Bearer second"]


def test_a_token_is_saved_used_and_removed(user, daemon):
    user.env["QWEN_DAEMON_URL"] = daemon.url
    loaded = user.home / "keyring-loaded"
    refused = user("auth", "status", "--json")
    assert (refused.code, refused.json["token"]) == (4, {"source": None, "accepted": False})
    assert user("auth", "token", "set", input="wrong").code == 4
    assert user("auth", "token", "set", input="\n").code == 2
    assert not loaded.exists()

    terminal = user.on_terminal("auth", "token", "set")
    terminal.expect("Paste the token")
    terminal.type(f"{daemon.token}\n")
    assert terminal.wait() == 0 and daemon.token not in terminal.text
    holders = [path.name for path in user.home.rglob("*.*") if daemon.token in path.read_text()]
    assert holders == ["keyring.json"]

    status = user("auth", "status", "-v").ok()
    assert "daemon token\taccepted; the token is from the keyring\nmodel provider\topenai\n" in status.out
    assert daemon.token not in status.out + status.err
    loaded.unlink()
    user("auth", "status", env={"QWEN_SERVER_TOKEN": daemon.token}).ok()
    assert not loaded.exists()

    logout = user("auth", "logout").ok()
    assert f"Removed the token for {daemon.url}" in logout.out and "keeps its model credentials" in logout.out
    assert daemon.token not in (user.home / "keyring.json").read_text()
    again = user("auth", "logout", "--json")
    assert (again.code, again.json["removed"]) == (1, [])


def test_a_token_for_a_daemon_that_is_down_is_saved_untried(user):
    saved = user("auth", "token", "set", "--json", input="\ufeffsecret\r\n").ok()
    assert saved.json == {"url": user.dead_url, "saved": True, "verified": False}
    assert '"secret"' in (user.home / "keyring.json").read_text()
    assert [user("auth", "token", "clear", "--json").ok().json["removed"] for _ in range(2)] == [True, False]


def test_a_locked_keyring_hangs_nothing(user, listener):
    user.env["QWEN_DAEMON_URL"] = listener.url
    user("auth", "token", "set", input="secret").ok()
    assert "may be locked" in user("api", "/health", "--timeout", "1", env=LOCKED).ok().err
    assert listener.heard[-1] is None
    cleared = user("auth", "token", "clear", "--timeout", "0.3", env=LOCKED)
    assert cleared.code == 1 and "still saved" in cleared.err
    turned_off = {"PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring"}
    assert "still saved" in user("auth", "token", "clear", env=turned_off).err


@pytest.mark.parametrize("backend", ["fail", "null"])
def test_without_a_keyring_no_secret_is_written(user, backend):
    env = {"PYTHON_KEYRING_BACKEND": f"keyring.backends.{backend}.Keyring"}
    ran = user("auth", "token", "set", input="secret", env=env)
    assert ran.code == 1 and "QWEN_SERVER_TOKEN" in ran.err
    assert not [path for path in user.home.rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    "command",
    [
        "auth token set s3cret",
        "auth token set -s3cret",
        "auth token set --token s3cret",
        "auth token s3cret",
        "auth login --provider deepseek --with-key s3cret",
        "profile add a --url localhost:1 --token s3cret",
    ],
)
def test_a_secret_in_the_wrong_place_is_not_repeated(user, command):
    ran = user(*command.split(), "--json")
    assert ran.code == 2 and "3cret" not in ran.out + ran.err


def test_a_plain_command_loads_nothing_for_profiles_tokens_or_starting(qwenctl):
    ran = qwenctl("auth", "providers", env={"PYTHONPROFILEIMPORTTIME": "1"}).ok()
    loaded = {line.split("|")[-1].strip() for line in ran.err.splitlines()}
    assert "requests" in loaded and not loaded & {"keyring", "tomllib", "tomli_w", "qwenctl.flows.managed"}
