"""The models of every provider as one list, and the saved default."""

import re

from qwenctl.client import history, models, sessions
from qwenctl.client.connection import Connection
from qwenctl.client.replies import Json
from qwenctl.client.session_handle import SessionHandle
from qwenctl.errors import Failed, InputError, NotFound
from qwenctl.flows.lookup import pick
from qwenctl.flows.sessions import holding, parting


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
    if current.get("authType") and current.get("modelId") and not any(row["isCurrent"] for row in rows):
        # One from variables such as OPENAI_MODEL is in no provider's list.
        base = _base_id(current["modelId"])
        names = {"modelId": f"{base}({current['authType']})", "baseModelId": base, "name": base}
        rows.insert(0, {**current, **names, "isCurrent": True, "isRuntime": True})
    return rows


def plain_id(model_id: str) -> str:
    """Without the mark that a session puts before a model that is in no provider's list."""
    return re.sub(r"^\$runtime\|[^|]*\|", "", model_id)


def _base_id(model_id: str) -> str:
    return re.sub(r"\([^()]*\)$", "", plain_id(model_id))


def of_session(handle: SessionHandle) -> Json:
    """Its `currentModelId` and `availableModels`."""
    return dict(sessions.context(handle.conn, handle.id)["state"]["models"])


def id_in_session(handle: SessionHandle, name: str) -> str:
    """The id under which the session offers the model that `model list` calls `name`."""
    rows = [
        {**row, "plain": plain_id(row["modelId"]), "base": _base_id(row["modelId"])}
        for row in of_session(handle)["availableModels"]
    ]
    try:
        return str(pick("model", name, rows, ("plain", "modelId", "base", "name"))["modelId"])
    except NotFound as error:
        if any(name in (row["modelId"], row["baseModelId"]) for row in list_all(handle.conn)):
            error.message = f"sessions cannot switch to {name}; it may need a login to its provider"
            error.hint = f"They offer: {', '.join(row['plain'] for row in rows)}."
        raise


def named(conn: Connection, name: str) -> Json:
    return pick("model", name, list_all(conn), ("modelId", "baseModelId", "name"))


def configured(conn: Connection, name: str) -> Json:
    """Like `named`, for what needs the model's entry in the settings."""
    model = named(conn, name)
    if model.get("isRuntime"):
        raise InputError(
            f"{model['modelId']} has no entry under modelProviders in the daemon's settings",
            hint="It comes from model.name or from a variable such as OPENAI_MODEL.",
            code="model_not_configured",
        )
    return model


def default(conn: Connection) -> Json:
    for row in list_all(conn):
        if row["isCurrent"]:
            return row
    raise NotFound(
        "there is no default model", hint="Choose one with `qwenctl model use`.", code="model_not_found"
    )


def make_default(conn: Connection, model: Json) -> Json:
    """The daemon saves a default only when a session switches, so an unused one does."""
    with (
        holding(lambda: SessionHandle.create(conn)) as handle,
        # The switch is saved as history, which would make this session the `last` one.
        parting(handle, lambda: history.delete(conn, [handle.id]), f"delete session {handle.id}"),
    ):
        handle.set_model(id_in_session(handle, model["modelId"]), save_default=True)
    saved = named(conn, model["modelId"])
    if not saved["isCurrent"]:
        raise Failed(
            f"{model['modelId']} was saved, but this workspace still uses another model",
            hint="Look for model.name in its .qwen/settings.json, or a model in the daemon's environment.",
            code="model_overridden",
        )
    return saved
