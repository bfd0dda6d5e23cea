"""Checks on a daemon's URL and token. Their errors never repeat a secret."""

import ipaddress
import os
from urllib.parse import urlsplit

from qwenctl.errors import InputError

DEFAULT_URL = "http://127.0.0.1:4170"
TOKEN_VARIABLES = ("QWEN_SERVER_TOKEN", "QWEN_DAEMON_TOKEN")


def default_url() -> str:
    return os.environ.get("QWENCTL_DEFAULT_URL") or DEFAULT_URL


def normalize_url(url: str) -> str:
    """The one spelling of `url` that connections and saved tokens go by."""
    url = url.strip()
    hint = f"A daemon's URL looks like {DEFAULT_URL}."
    if any(mark in url for mark in "@?#\\"):
        raise InputError("the daemon's URL cannot hold credentials, a query or a fragment", hint=hint)
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        port = parts.port
    except ValueError as error:
        raise InputError(f"{url!r} is not a URL: {error}", hint=hint) from None
    if parts.scheme not in ("http", "https") or not parts.hostname or len(url.split()) > 1:
        raise InputError(f"{url!r} is not an http or https URL", hint=hint)
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    is_default_port = port in (None, 80 if parts.scheme == "http" else 443)
    return f"{parts.scheme}://{host}{'' if is_default_port else f':{port}'}{parts.path.rstrip('/')}"


def is_loopback(url: str) -> bool:
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def header_value(what: str, value: str | None) -> str | None:
    """`value` without the white space that files and shells add around it; None if that leaves nothing."""
    value = (value or "").removeprefix("\ufeff").strip()
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"the {what} holds a line break or another character that a header cannot carry")
    return value or None
