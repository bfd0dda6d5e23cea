"""Which daemon and workspace a command talks to, and with which token."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from qwenctl.cli.context import App
from qwenctl.cli.options import parse_duration
from qwenctl.client.address import TOKEN_VARIABLES, default_url, is_loopback, normalize_url
from qwenctl.client.connection import Connection
from qwenctl.client.paths import workspace_root
from qwenctl.config import daemons, profiles, tokens
from qwenctl.config.daemons import Record, Slot
from qwenctl.config.profiles import Profile
from qwenctl.errors import AuthError, InputError, NotFound, ProtocolError, Unreachable, Unsupported
from qwenctl.flows import workspaces
from qwenctl.flows.project_files import guard_settings


class Target(NamedTuple):
    url: str
    source: str  # "--url", "QWEN_DAEMON_URL", "profile", "managed" or "default"
    profile: Profile | None = None
    managed: Record | None = None

    @property
    def is_configured(self) -> bool:
        return self.source not in ("managed", "default")

    @property
    def origin(self) -> str:
        """Where the URL came from, in words."""
        if self.managed:
            return f"the managed daemon of {self.managed.project}"
        if self.profile:
            return f"profile {self.profile.name}"
        return f"from {self.source}" if self.is_configured else "the default address"


class Token(NamedTuple):
    value: str | None = None
    source: str | None = None  # "--token", a variable, "keyring" or "managed"

    def __repr__(self) -> str:
        return f"Token(source={self.source!r})"

    @property
    def origin(self) -> str:
        places = {"keyring": "the keyring", "managed": "the managed daemon's record"}
        return f"the token is from {places.get(str(self.source), self.source)}"

    @property
    def acceptance(self) -> str:
        """In words, once the daemon has answered."""
        return f"accepted; {self.origin}" if self.value else "none needed"

    def named_in(self, rejection: AuthError) -> AuthError:
        if self.value:
            rejection.message += f"; {self.origin}"
        return rejection


def connect(app: App, *, start: bool) -> Connection:
    target, conn = whole_daemon(app)
    if start and not target.is_configured and not _will_do(app, target, conn):
        if app.options.no_start:
            raise Unreachable(
                f"no daemon at {target.url} serves {project(app)}",
                hint="Start one with `qwenctl daemon start`, or name another with --url.",
            )
        record, is_new = start_managed(app)
        if is_new:
            app.out.notice(f"Started a daemon for {record.project}; `qwenctl daemon stop` stops it.")
        target = managed_target(record)
        conn = connection(app, target, token_for(app, target))
    return in_workspace(app, target, conn)


def whole_daemon(app: App) -> tuple[Target, Connection]:
    """For what belongs to no workspace. Sends nothing."""
    target = choose(app)
    return target, connection(app, target, token_for(app, target))


def choose(app: App) -> Target:
    """The daemon that the options, the environment and the config point at. Sends nothing."""
    if target := configured(app):
        slot = daemons.slot_at(target.url) if is_loopback(target.url) else None
        return target._replace(managed=slot.claim() if slot else None)
    # The daemon of the current directory may also serve the workspace that was named.
    for directory in dict.fromkeys([_directory(app), "."]):
        if record := Slot.of(daemons.project_of(directory)).claim():
            return managed_target(record)
    return default_target()


def configured(app: App) -> Target | None:
    """The daemon that the user has named, if any."""
    options = app.options
    if options.profile:
        target = _profile_target(profiles.load().profile(options.profile))
        if not options.url or normalize_url(options.url) == target.url:
            return target
    if options.url:
        return Target(normalize_url(options.url), "--url")
    if url := os.environ.get("QWEN_DAEMON_URL"):
        return Target(_url_in("QWEN_DAEMON_URL", url), "QWEN_DAEMON_URL")
    config = profiles.load()
    name = os.environ.get("QWENCTL_PROFILE") or config.current
    return _profile_target(config.profile(name)) if name else None


def default_target() -> Target:
    return Target(_url_in("QWENCTL_DEFAULT_URL", default_url()), "default")


def managed_target(record: Record) -> Target:
    return Target(record.url, "managed", managed=record)


def _profile_target(profile: Profile) -> Target:
    return Target(_url_in(f"profile {profile.name}", profile.url), "profile", profile)


def _url_in(place: str, url: str) -> str:
    try:
        return normalize_url(url)
    except InputError as error:
        raise InputError(f"{place}: {error.message}", hint=error.hint) from None


def token_for(app: App, target: Target) -> Token:
    options = app.options
    if options.token and target.source != "managed":
        return Token(options.token, "--token")
    if target.managed:
        return Token(target.managed.token, "managed")
    inherited = inherited_token()
    if not options.profile:
        return inherited or _saved_token(app, target.url) or Token()
    # A profile named by flag outranks the environment, whose token may be meant for another daemon.
    is_for_this = _url_in("QWEN_DAEMON_URL", os.environ.get("QWEN_DAEMON_URL") or target.url) == target.url
    return _saved_token(app, target.url) or (inherited if is_for_this else None) or Token()


def inherited_token() -> Token | None:
    return next((Token(os.environ[name], name) for name in TOKEN_VARIABLES if os.environ.get(name)), None)


def _saved_token(app: App, url: str) -> Token | None:
    try:
        value = tokens.read(
            url, timeout=min(app.options.timeout or tokens.USUAL_TIMEOUT, tokens.USUAL_TIMEOUT)
        )
    except tokens.NoKeyring as error:
        app.out.notice(f"Going on without the token saved for {url}: {error.message}")
        return None
    return Token(value, "keyring") if value else None


def connection(app: App, target: Target, token: Token) -> Connection:
    """To the daemon's primary workspace. Sends nothing."""
    options, profile = app.options, target.profile or Profile("", target.url)
    ca_cert = options.ca_cert or (profile.ca_cert and os.path.expanduser(profile.ca_cert))
    if ca_cert and not os.path.exists(ca_cert):
        place = "--ca-cert" if options.ca_cert else f"ca_cert of profile {profile.name}"
        raise InputError(f"{place}: there is no file {ca_cert}")
    return Connection(
        target.url,
        token=token.value,
        timeout=options.timeout,
        ca_cert=ca_cert,
        host_header=options.host_header or profile.host_header,
        notify=app.out.notice,
        log=app.out.log,
        guard=guard_settings,
    )


def in_workspace(app: App, target: Target, conn: Connection) -> Connection:
    conn = workspaces.enter(conn, _workspace_name(app, target.profile))
    if not conn.workspace and (repository := daemons.git_root(".")):
        app.out.notice(f"The daemon does not serve {repository}; using {workspace_root(conn)}.")
    return conn


def _workspace_name(app: App, profile: Profile | None = None) -> str | None:
    saved = profile.workspace if profile else None
    by_flag = app.options.workspace or (saved if app.options.profile else None)
    return by_flag or os.environ.get("QWEN_WORKSPACE_CWD") or saved


def _directory(app: App) -> str:
    named = os.path.expanduser(_workspace_name(app) or ".")
    return named if os.path.isdir(named) else "."


def project(app: App) -> Path:
    """The project whose managed daemon is meant: that of the named workspace, else of this directory."""
    name = _workspace_name(app)
    if name and not os.path.isdir(os.path.expanduser(name)):
        raise NotFound(f"there is no directory {name}", code="workspace_not_found")
    return daemons.project_of(_directory(app))


def _will_do(app: App, target: Target, conn: Connection) -> bool:
    """Whether a daemon that nobody named answers, and would not put the work into another project."""
    try:
        conn.capabilities()
    except (Unreachable, ProtocolError, Unsupported, NotFound):  # nothing there, or no daemon
        return False
    if name := _workspace_name(app):
        with suppress(NotFound):
            return bool(workspaces.named(conn, name))
        return not os.path.isdir(os.path.expanduser(name))  # else the daemon's answer is the better error
    return bool(target.managed or workspaces.holding(conn, ".") or not daemons.git_root("."))


def start_managed(app: App, *, idle: str | None = None) -> tuple[Record, bool]:
    """This project's managed daemon, and whether it had to be started."""
    from qwenctl.flows import managed

    idle = idle or os.environ.get("QWENCTL_IDLE_TIMEOUT")
    seconds = parse_duration(idle) if idle else managed.IDLE_SECONDS
    timeout = timeout_or(app, managed.START_TIMEOUT)
    with app.out.spinner("Starting a daemon"):
        return managed.start(project(app), idle_seconds=seconds, timeout=timeout, notify=app.out.notice)


def timeout_or(app: App, usual: float) -> float:
    """The seconds that --timeout gave, where 0 means no limit, or else `usual`."""
    return usual if app.options.timeout is None else app.options.timeout
