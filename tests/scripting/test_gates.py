import json

import pytest

from qwenctl.flows.gate import Check, Gate, InvalidAnswer
from tests.rig.model import script, shell, text_of
from tests.rig.server import Server

SCHEMA = {"type": "object", "required": ["verdict"], "properties": {"verdict": {"enum": ["pass", "fail"]}}}


@pytest.fixture
def schema(tmp_path):
    path = tmp_path / "verdict.json"
    path.write_bytes(b"\xef\xbb\xbf" + json.dumps(SCHEMA, indent=2).replace("\n", "\r\n").encode())
    return path


def test_a_no_is_told_apart_from_a_broken_review(qwenctl, schema, model):
    def review(*steps):
        return qwenctl(
            "prompt", script(*steps), "--schema", schema, "--check", "verdict=pass", "--approve", "all"
        )

    passed = review(
        shell("touch gated", text='{"verdict": "fail"}'), 'Here:\n```json\n{"verdict": "pass"}\n```'
    )
    assert (passed.code, passed.out) == (0, '{"verdict": "pass"}\n')
    assert json.dumps(SCHEMA) in "".join(map(text_of, model.requests[-1]["messages"]))
    failed = review('{"verdict": "fail"}')
    assert (failed.code, failed.json, 'verdict is "fail", not "pass"' in failed.err) == (
        7,
        {"verdict": "fail"},
        True,
    )
    broken = review({"error": 400})
    assert (broken.code, broken.out) == (1, "")


def test_an_answer_is_sent_back_twice_at_most(qwenctl, schema, model, daemon):
    steps = ["Looks fine to me.", '{"verdict": "fine"}', '{"verdict": "pass"}']
    result = qwenctl("prompt", script(*steps), "--schema", schema, "--json").ok().json
    assert (result["value"], result["usage"]["outputTokens"]) == ({"verdict": "pass"}, 30)
    assert "$.verdict: 'fine' is not one of" in text_of(model.requests[-1]["messages"][-1])
    ran = qwenctl("prompt", script("No.", *steps), "--schema", schema)
    assert (ran.code, ran.out, "after 2 repairs" in ran.err, daemon.is_left_clean()) == (1, "", True, True)


def test_an_old_daemon_repairs_too(qwenctl_for, old_daemon):
    qwenctl = qwenctl_for(old_daemon)
    qwenctl("prompt", script("Earlier.")).ok()
    assert qwenctl("prompt", "-c", script("Prose.", '{"a": 1}'), "--check", "a=1").ok().json == {"a": 1}


@pytest.mark.parametrize(
    ("text", "check", "said"),
    [
        ("{broken", "a=1", "not valid JSON"),
        ('{"type": "objekt"}', "a=1", "not valid at $.type"),
        ("[]", "a=1", "must be a JSON Schema object"),
        ('{"properties": {"a": {"$ref": "URL/remote.json"}}}', "a=1", "leads nowhere"),
        ('{"items": {"$ref": "#/$defs/missing"}}', "a=1", "leads nowhere"),
        ('{"name": "a", "schema": {"type": "object"}}', "a=1", "any answer would fit"),
        ('{"$ref": "#"}', "a=1", "refers to itself"),
        *[
            ("{}", check, "is not a check")
            for check in ("a", "=1", "a..b=1", "a==1", "a!=1", "a[0]=1", "$.a=1")
        ],
    ],
)
def test_a_bad_gate_sends_and_fetches_nothing(qwenctl_for, tmp_path, text, check, said):
    heard = []
    with Server(heard.append) as server:
        (tmp_path / "bad.json").write_text(text.replace("URL", server.url))
        ran = qwenctl_for()(
            "prompt", "hi", "--schema", tmp_path / "bad.json", "--check", check, "--url", server.url
        )
    assert (ran.code, said in ran.err, heard) == (2, True, []), ran.err


def test_values_compare_as_json_or_else_as_text():
    value = {"n": 1, "yes": True, "text": "1", "none": None, "list": [{"a": "x=y"}]}
    holding = ["n=1.0", "yes=true", 'text="1"', "none=null", "list.0.a=x=y", 'list=[{"a": "x=y"}]']
    failing = ["n=true", "yes=1", "text=1", "absent=null", "list.1.a=x", "n.deeper=1"]
    assert [text for text in holding + failing if Check(text).failure(value)] == failing


@pytest.mark.parametrize(
    "answer",
    [
        '{"a": 1, "a": 2}',
        "NaN",
        "1e999",
        'It fails. A pass would be:\n```\n{"a": 1}\n```',
        "```\n1\n```\n```\n2\n```",
        '{"a": 1} or so',
        "",
    ],
)
def test_an_ambiguous_answer_is_not_guessed_at(answer):
    with pytest.raises(InvalidAnswer):
        Gate(checks=["a=1"]).extract(answer)
