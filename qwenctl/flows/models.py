"""The models of every provider as one list, and the saved default."""

from qwenctl.client import models
from qwenctl.client.connection import Connection
from qwenctl.client.replies import Json
from qwenctl.client.session_handle import SessionHandle
from qwenctl.errors import Failed, NotFound
from qwenctl.flows.lookup import pick
from qwenctl.flows.sessions import holding


def list_all(conn: Connection) -> list[Json]:
    reply = models.providers(conn)
    if reply.get("errors"):
        raise Failed(f"the daemon cannot list its models: {reply['errors'][0].get('error')}")
    rows = [{**row, "authType": each["authType"]} for each in reply["providers"] for row in each["models"]]
    current = reply.get("current", {})
    if not any(row["isCurrent"] for row in rows):  # as after a switch, when `current` holds the bare id
        for row in rows:
            row["isCurrent"] = (row["authType"], row["baseModelId"]) == (
                current.get("authType"),
                current.get("modelId"),
            )
    return rows


def named(conn: Connection, name: str) -> Json:
    return pick("model", name, list_all(conn), ("modelId", "baseModelId", "name"))


def default(conn: Connection) -> Json:
    for row in list_all(conn):
        if row["isCurrent"]:
            return row
    raise NotFound(
        "there is no default model", hint="Choose one with `qwenctl model use`.", code="model_not_found"
    )


def make_default(conn: Connection, model: Json) -> Json:
    """The daemon saves a default only when a session switches, so an unused one does."""
    with holding(lambda: SessionHandle.create(conn)) as handle:
        handle.set_model(model["modelId"], save_default=True)
    saved = named(conn, model["modelId"])
    if not saved["isCurrent"]:
        raise Failed(
            f"{model['modelId']} was saved, but this workspace still uses another model",
            hint="Look for model.name in its .qwen/settings.json, or a model in the daemon's environment.",
            code="model_overridden",
        )
    return saved
