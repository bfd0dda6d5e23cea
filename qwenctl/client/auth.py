"""The daemon's own login to model providers, which all workspaces share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from qwenctl.client.connection import Connection
from qwenctl.client.paths import path
from qwenctl.client.replies import Json

if TYPE_CHECKING:
    from qwenctl.client.types import DeviceFlow


def status(conn: Connection) -> Json:
    """The pending logins. `providers` stays empty after one: read `current` from `models.providers`."""
    return conn.call("GET", "/workspace/auth/status")


def providers(conn: Connection) -> Json:
    """The providers that `install_provider` knows, and what each one asks for."""
    return conn.call("GET", "/workspace/auth/providers")


def install_provider(
    conn: Connection,
    provider_id: str,
    *,
    api_key: str,
    protocol: str | None = None,
    wire_api: str | None = None,
    base_url: str | None = None,
    model_ids: Sequence[str] | None = None,
    advanced_config: Json | None = None,
) -> Json:
    """Save the key, untested and in clear, in the user's settings, and make its model the default."""
    body = {
        "providerId": provider_id,
        "apiKey": api_key,
        "protocol": protocol,
        "wireApi": wire_api,
        "baseUrl": base_url,
        "modelIds": model_ids,
        "advancedConfig": advanced_config,
    }
    return conn.call("POST", "/workspace/auth/provider", body=body, usual_timeout=0)


def start_device_flow(conn: Connection, provider_id: str = "qwen-oauth") -> "DeviceFlow":
    """Start a login, or join the pending one (`attached`). Only its starter's client id gets the code."""
    body = {"providerId": provider_id}
    return cast("DeviceFlow", conn.call("POST", "/workspace/auth/device-flow", body=body, idempotent=True))


def device_flow(conn: Connection, flow_id: str) -> "DeviceFlow":
    """A denied or expired login is a reply with the status `error`. Poll every `intervalMs`."""
    return cast("DeviceFlow", conn.call("GET", path("/workspace/auth/device-flow/{}", flow_id)))


def cancel_device_flow(conn: Connection, flow_id: str) -> None:
    """Any client may cancel any login."""
    conn.request("DELETE", path("/workspace/auth/device-flow/{}", flow_id), idempotent=True)
