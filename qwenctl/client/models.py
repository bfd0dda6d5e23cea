"""The models that sessions can use."""

from collections.abc import Iterator

from qwenctl.client.bodies import Clear, call_with_nulls
from qwenctl.client.connection import Connection
from qwenctl.client.generation import generated_events
from qwenctl.client.paths import primary_only, twin
from qwenctl.client.replies import Json


def providers(conn: Connection) -> Json:
    """The `current` model and each provider's. A provider is `ok` even without credentials."""
    return conn.call("GET", twin(conn, "/workspace/providers"))


def configurations(conn: Connection) -> Json:
    """The models in the settings, each with the `key` that names it here. Not on 0.20.1."""
    return conn.call("GET", primary_only(conn, "/workspace/models"))


def set_context_window(conn: Connection, key: str, *, size: int | Clear) -> Json:
    """The size in tokens; `CLEAR` brings back the model's own. Not on 0.20.1."""
    body = {"key": key, "contextWindowSize": size}
    return call_with_nulls(conn, "PATCH", primary_only(conn, "/workspace/models"), body, usual_timeout=0)


def delete(
    conn: Connection, model_id: str, *, auth_type: str, base_url: str | None = None, key: str | None = None
) -> Json:
    """Remove a model from the settings. `base_url` or `key` tells apart two with the same id."""
    body = {"modelId": model_id, "authType": auth_type, "baseUrl": base_url, "key": key}
    return conn.call("DELETE", primary_only(conn, "/workspace/models"), body=body, usual_timeout=0)


def generate(conn: Connection, *, prompt: str) -> Iterator[Json]:
    """Stream text without a session or tools. The last event may be an `error`. Not on 0.20.1."""
    return generated_events(conn, primary_only(conn, "/workspace/generate"), prompt)
