"""The daemon's device flow against a loopback identity provider, and API keys."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from qwenctl.client import auth
from qwenctl.client.credentials import explain_missing_credentials
from qwenctl.client.session_handle import SessionHandle
from qwenctl.errors import Failed
from tests.rig.command import finish
from tests.rig.daemon import CURRENT, OLDEST, eventually
from tests.rig.identity import GRANTED, LINK, PENDING, USER_CODE, Identity
from tests.rig.model import script

KEY = "sk-rig-0123456789"


@pytest.fixture(scope="module")
def daemons(start_module_daemon):
    """Both releases, each with an `identity` provider of its own and no key for its model."""
    with Identity() as first, Identity() as second:
        started = []
        for entry, identity in ((CURRENT, first), (OLDEST, second)):
            env = {"RIG_IDENTITY_URL": identity.url, "RIG_API_KEY": ""}
            started.append(start_module_daemon("--allow-private-auth-base-url", entry=entry, env=env))
            started[-1].identity = identity
        yield started


def pending(daemon):
    return auth.status(daemon.connect())["pendingDeviceFlows"]


def test_each_answer_of_the_provider_ends_the_login_its_own_way(daemons, qwenctl_for):
    current, old = daemons

    def log_in(daemon, answers, *args):
        daemon.identity.answers = answers
        return qwenctl_for(daemon)("auth", "login", *args)

    with ThreadPoolExecutor() as pool:  # the daemon asks the provider only every five seconds
        slowed = pool.submit(log_in, current, ["slow_down", GRANTED], "-v")
        denied = log_in(old, ["access_denied"], "--json", "--quiet")
        expired = log_in(old, ["expired_token"])
        granted = slowed.result().ok()

    assert (denied.code, denied.json["error"]["code"]) == (4, "access_denied")
    assert LINK in denied.err and USER_CODE in denied.err
    assert expired.code == 4 and "expired" in expired.err
    assert "Logged in to qwen-oauth" in granted.out and "provider openai" in granted.out
    assert "does not switch" in granted.out
    assert granted.err.count("GET /workspace/auth/device-flow/") <= 3
    assert "rig-access" in (current.home / ".qwen" / "oauth_creds.json").read_text()


def test_leaving_cancels_only_the_flow_that_we_started(daemons, qwenctl_for, tmp_path):
    daemon = daemons[0]
    daemon.identity.answers, daemon.identity.codes_issued = [PENDING], 0
    qwenctl, opened, browser = qwenctl_for(daemon), tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" >> {opened}\n')
    browser.chmod(0o755)
    qwenctl.env["BROWSER"] = str(browser)
    starter = qwenctl.on_terminal("auth", "login")
    starter.expect("the code expires in 9:")
    eventually(opened.exists)

    joiner = qwenctl.start("auth", "login")
    said = b"".join(joiner.stderr.readline() for _ in range(3)).decode()
    assert "Joining" in said and USER_CODE in said
    joiner.send_signal(signal.SIGINT)
    assert finish(joiner).code == 130
    assert "pending login\tqwen-oauth" in qwenctl("auth", "status").out

    starter.type("\x03")
    assert starter.wait() == 130
    assert not pending(daemon) and daemon.identity.codes_issued == 1
    assert qwenctl("auth", "login", "--timeout", "1").code == 124
    assert not pending(daemon) and opened.read_text() == f"{LINK}\n"


def test_another_clients_flow_is_joined_without_its_code_and_can_be_cancelled(daemons, qwenctl_for):
    daemon = daemons[0]
    daemon.identity.answers = [PENDING]
    qwenctl = qwenctl_for(daemon)
    auth.start_device_flow(daemon.connect(client_id="editor"))
    joiner = qwenctl.start("auth", "login", "--json", "--quiet")
    assert b"Only the client that started it" in joiner.stderr.readline()
    assert "Cancelled the login to qwen-oauth" in qwenctl("auth", "cancel").ok().out
    assert qwenctl("auth", "cancel").code == 5
    ended = finish(joiner)
    assert (ended.code, ended.json["status"]) == (1, "cancelled")


@pytest.mark.parametrize("release", [0, 1], ids=["current", "oldest"])
def test_an_api_key_gives_a_daemon_without_credentials_a_model(daemons, qwenctl_for, model, release):
    daemon = daemons[release]
    qwenctl = qwenctl_for(daemon)
    before = qwenctl("doctor", "--json")
    assert (before.code, before.json["error"]["code"]) == (1, "model_credentials_missing")
    finding = next(check for check in before.json["checks"] if check["name"] == "model")
    assert "RIG_API_KEY" in finding["detail"] and "--with-key" in finding["fix"]
    assert "--with-key" in qwenctl("session", "new").err

    custom = ("--provider", "custom-openai-compatible", "--base-url", f"{model.url}/v1", "--model", "mine")
    saved = qwenctl("auth", "login", *custom, "--with-key", "-v", input=f"{KEY}\r\n").ok()
    assert "New sessions use mine(openai)" in saved.out and KEY not in saved.out + saved.err
    assert KEY in json.loads(daemon.settings.read_text())["env"].values()
    qwenctl("doctor").ok()

    with SessionHandle.create(daemon.connect()) as session:
        session.prompt([{"type": "text", "text": script({"error": 401})}])
        failure = next(frame["data"] for frame in session.events() if frame["type"] == "turn_error")
    assert "--with-key" in explain_missing_credentials(Failed(failure["message"])).hint
    assert explain_missing_credentials(Failed("500 the model failed")).hint is None


def test_a_key_goes_only_to_a_provider_and_region_that_exist(daemons, qwenctl_for):
    daemon = daemons[0]
    qwenctl = qwenctl_for(daemon)
    assert "minimax\tMiniMax API Key\tinternational, china\t" in qwenctl("auth", "providers").out
    assert "regions\tinternational, china\nmodels\tMiniMax-" in qwenctl("auth", "providers", "MiniMax").out
    assert qwenctl("auth", "providers", "nobody").code == 5
    before = daemon.settings.read_text()
    for args, code, named in [
        ("--provider minimax", 2, "--with-key"),
        ("--with-key", 2, "deepseek"),
        (f"--with-key --provider {KEY}", 5, "deepseek"),
        ("--with-key --provider minimax --region mars", 2, "international"),
        ("--with-key --provider custom-openai-compatible --model m", 2, "--base-url"),
    ]:
        ran = qwenctl("auth", "login", *args.split(), input=KEY)
        assert ran.code == code and named in ran.err and KEY not in ran.err
    assert daemon.settings.read_text() == before

    args = ("--provider", "minimax", "--region", "china", "--with-key", "--json")
    saved = qwenctl("auth", "login", *args, input=KEY).ok().json
    offered = json.loads(daemon.settings.read_text())["modelProviders"]["openai"]
    (default,) = [row for row in offered if row["id"] == saved["modelId"]]
    assert saved["baseUrl"] == default["baseUrl"] == "https://api.minimaxi.com/v1"
    assert saved["modelId"] in qwenctl("doctor").ok().out
