"""Logging the daemon in to a model provider: by the device flow, or with an API key."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from qwenctl.client import auth, models
from qwenctl.client.connection import Connection
from qwenctl.client.replies import Json
from qwenctl.errors import AuthError, Failed, InputError, NotFound, QwenctlError
from qwenctl.flows.bad_input import refusals_as_bad_input
from qwenctl.flows.stop import SIGNAL_GRACE, Stop, signals_held

if TYPE_CHECKING:
    from qwenctl.client.types import DeviceFlow

DEVICE_PROVIDER = "qwen-oauth"
_USUAL_INTERVAL_MS = 5000
_AGAIN = "Run `qwenctl auth login` for a new code."


def log_in(
    conn: Connection,
    *,
    on_code: Callable[["DeviceFlow"], object],
    on_wait: Callable[[float], object] = lambda seconds_left: None,
    provider_id: str = DEVICE_PROVIDER,
    stop: Stop | None = None,
) -> "DeviceFlow":
    """Start the device flow, or join the pending one, and return it once it is authorized.

    `on_code` gets the flow at once; one that was `attached` to may lack `userCode`. `on_wait` hears about
    once a second how long the code still holds. Leaving early cancels a flow that this call started.
    """
    conn.require("auth_device_flow", "log in with a device code")
    stop = stop or Stop()
    with ExitStack() as unless_ended:
        with signals_held():
            flow = auth.start_device_flow(conn, provider_id)
            if not flow.get("attached"):
                unless_ended.callback(_abandon, conn, flow["deviceFlowId"])
        on_code(flow)
        while flow["status"] == "pending":
            due = time.monotonic() + (flow.get("intervalMs") or _USUAL_INTERVAL_MS) / 1000
            while (pause := due - time.monotonic()) > 0:
                on_wait(max(0, flow.get("expiresAt", 0) / 1000 - time.time()))
                stop.sleep(min(pause, 1))
            flow = auth.device_flow(conn, flow["deviceFlowId"])
        unless_ended.pop_all()
    if flow["status"] != "authorized":
        raise _failure(flow)
    return flow


def _abandon(conn: Connection, flow_id: str) -> None:
    with suppress(QwenctlError):  # the code expires by itself, and the first failure is the one to report
        auth.cancel_device_flow(conn.with_timeout(SIGNAL_GRACE), flow_id)


def _failure(flow: "DeviceFlow") -> QwenctlError:
    kind = flow.get("errorKind") or flow["status"]
    partial = {key: flow.get(key) for key in ("deviceFlowId", "providerId", "status")}
    if kind == "access_denied":
        return AuthError("the login was denied", hint=_AGAIN, code=kind, partial=partial)
    if kind in ("expired", "expired_token"):
        return AuthError("the code expired before it was confirmed", hint=_AGAIN, code=kind, partial=partial)
    if flow["status"] == "cancelled":
        return Failed("another client cancelled the login", hint=_AGAIN, code="cancelled", partial=partial)
    return Failed(f"the login failed: {flow.get('hint') or kind}", hint=_AGAIN, code=kind, partial=partial)


def provider_in_use(conn: Connection) -> Json | None:
    """The `authType` and `modelId` that new sessions get. A device login does not change them."""
    current: Json = models.providers(conn).get("current") or {}
    return current if current.get("authType") else None


def key_provider(conn: Connection, provider_id: str | None) -> Json:
    """The catalogue's entry for a provider that takes an API key."""
    conn.require("auth_provider_install", "save an API key")
    catalogue: list[Json] = auth.providers(conn)["providers"]
    for provider in catalogue:
        if provider["id"].lower() == (provider_id or "").lower():
            return provider
    hint = f"Choose from: {', '.join(provider['id'] for provider in catalogue)}."
    if provider_id is None:
        raise InputError("--with-key needs --provider", hint=hint)
    # The name is not repeated: it may be the key, put in the wrong place.
    raise NotFound("no provider of that name takes an API key", hint=hint, code="provider_not_found")


def regions(provider: Json) -> dict[str, str]:
    """The URL of each of the provider's regions, the default first."""
    offered = provider.get("baseUrl")
    return {region["id"]: region["url"] for region in offered} if isinstance(offered, list) else {}


def protocols(provider: Json) -> list[str]:
    return provider.get("protocolOptions") or [provider["protocol"]]


def endpoint(provider: Json, *, base_url: str | None, model_ids: Sequence[str], protocol: str | None) -> str:
    """The URL that the key will be used at. Refuses what the daemon would silently replace with a default."""
    name, offered = provider["id"], regions(provider) or provider.get("baseUrl")
    if not (model_ids or provider.get("models")):
        raise InputError(f"{name} needs --model")
    if protocol and protocol not in (spoken := protocols(provider)):
        raise InputError(f"{name} does not speak {protocol}", hint=f"Choose from: {', '.join(spoken)}.")
    if not offered:
        if not base_url:
            raise InputError(f"{name} needs --base-url")
        return base_url
    choices: dict[str, str] = offered if isinstance(offered, dict) else {offered: offered}
    for region, url in choices.items():
        if base_url is None or base_url.rstrip("/") in (region, url.rstrip("/")):
            return url
    hint = f"Choose from: {', '.join(choices)}. For any other address, use the custom provider."
    raise InputError(f"{name} is not offered at {base_url}", hint=hint)


def save_key(
    conn: Connection,
    provider: Json,
    key: str,
    *,
    base_url: str,
    model_ids: Sequence[str] = (),
    protocol: str | None = None,
) -> Json:
    """Have the daemon keep `key` and make the provider its default. The key is not tried."""
    try:
        with refusals_as_bad_input():
            saved = auth.install_provider(
                conn,
                provider["id"],
                api_key=key,
                base_url=base_url,
                model_ids=model_ids or None,
                protocol=protocol,
            )
    except InputError as error:
        if error.code == "invalid_base_url":
            error.hint = (
                "For a model on a private address, start the daemon with --allow-private-auth-base-url."
            )
        raise
    if saved.get("runtimeSync", {}).get("status") == "failed":
        hint = "Restart the daemon to use it."
        raise Failed("the key is saved, but the running agent did not take it up", hint=hint, partial=saved)
    return {**saved, "baseUrl": base_url}
