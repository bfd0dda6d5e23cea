"""The routes of extensions, on the real daemon, with extensions from local folders."""

import json
import shutil
from pathlib import Path

import pytest

from qwenctl.client import extensions, primary_extensions
from tests.rig.daemon import eventually
from tests.routes.real import TWO, column, row, write_skill


@pytest.fixture(scope="module")
def own(start_module_daemon):
    return start_module_daemon(workspaces=TWO)


def write_extension(folder, **manifest):
    if not folder.exists():
        write_skill(folder / "skills" / "weave")
    (folder / "qwen-extension.json").write_text(
        json.dumps({"name": folder.name, "version": "1.0.0", **manifest})
    )
    return str(folder)


def finish(conn, started):
    def ended():
        operation = extensions.operation(conn, started["operationId"])
        return operation["status"] not in ("queued", "running", "waiting_for_input") and operation

    operation = eventually(ended)
    assert operation["status"].startswith("succeeded"), operation
    return operation["result"]


def test_life_of_an_extension(primary, second, tmp_path):
    def activation(conn):
        return row(extensions.activations(conn)["extensions"], "loom")["effectiveActivation"]

    finish(second, extensions.install(second, write_extension(tmp_path / "loom"), consent=True))
    loom = row(extensions.catalog(second)["extensions"], "loom")["id"]
    finish(second, extensions.set_default(second, loom, state="disabled"))
    finish(second, extensions.set_override(second, loom, state="enabled"))
    assert (activation(primary), activation(second)) == ("disabled", "enabled")
    finish(second, extensions.clear_override(second, loom))
    assert activation(second) == "disabled"
    finish(second, extensions.set_defaults(second, ["loom"], state="enabled"))
    finish(second, extensions.set_overrides(second, ["loom"], state="disabled"))
    assert (activation(primary), activation(second)) == ("enabled", "disabled")

    finish(primary, extensions.set_skill_states(primary, loom, states={"weave": "disabled"}))
    assert row(extensions.skill_states(primary, loom)["skills"], "weave")["effectiveEnabled"] is False
    assert finish(second, extensions.refresh(second))["status"] == "refreshed"

    write_extension(tmp_path / "loom", version="2.0.0")
    assert finish(second, extensions.check_updates(second))["states"]["loom"] == "update available"
    finish(second, extensions.uninstall(second, loom))
    assert "loom" not in column(extensions.catalog(second)["extensions"])


def test_life_of_an_extension_by_name(primary, tmp_path):
    finish(primary, primary_extensions.install(primary, write_extension(tmp_path / "reel"), consent=True))
    finish(primary, primary_extensions.set_enabled(primary, "reel", enabled=False, scope="workspace"))
    eventually(lambda: not row(primary_extensions.list_all(primary)["extensions"], "reel")["isActive"])
    write_extension(tmp_path / "reel", version="2.0.0")
    assert primary_extensions.check_updates(primary)["states"]["reel"] == "update available"
    assert finish(primary, primary_extensions.update(primary, "reel"))["version"] == "2.0.0"
    assert primary_extensions.refresh(primary)["failed"] == 0
    assert finish(primary, primary_extensions.uninstall(primary, "reel"))["status"] == "uninstalled"


def test_an_archive_that_asks_for_a_setting(primary, tmp_path):
    asked = {"name": "Colour", "description": "Of the yarn", "envVar": "YARN_COLOUR"}
    folder = write_extension(tmp_path / "yarn", settings=[asked])
    content = Path(shutil.make_archive(folder, "zip", folder)).read_bytes()
    started = primary_extensions.install_archive(primary, filename="yarn.zip", content=content, consent=True)
    operation_id = started["operationId"]
    question = eventually(lambda: primary_extensions.operation(primary, operation_id).get("interaction"))
    assert column(primary_extensions.operations(primary)["operations"], "operationId") == [operation_id]
    primary_extensions.answer(primary, operation_id, question["id"], value="red")
    assert finish(primary, started)["name"] == "yarn"
