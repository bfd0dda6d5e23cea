"""The environment variables that qwenctl reads. A test compares this list with the source."""

ENVIRONMENT = {
    ("QWEN_DAEMON_URL",): "The daemon's address, unless `--url` or `--profile` gives one.",
    ("QWEN_SERVER_TOKEN", "QWEN_DAEMON_TOKEN"): (
        "The daemon's bearer token, unless `--token` gives one. The first that is set counts."
    ),
    ("QWEN_WORKSPACE_CWD",): "Stands for `--workspace`.",
    ("QWENCTL_PROFILE",): "The profile to use in place of the current one.",
    ("QWENCTL_SESSION",): "Stands for `--session` in `qwenctl prompt`.",
    ("QWENCTL_DEFAULT_URL",): (
        "Where to look for a daemon when nothing names one, in place of `http://127.0.0.1:4170`."
    ),
    ("QWENCTL_IDLE_TIMEOUT",): "How long a managed daemon may be idle before it stops, such as `10m`.",
    ("QWENCTL_COMPLETION_TOKEN",): (
        "Set by the completion scripts, to pass on a typed `--token` without showing it to `ps`."
    ),
    ("XDG_CONFIG_HOME",): "Profiles are in `qwenctl/config.toml` below it. By default `~/.config`.",
    ("XDG_STATE_HOME",): (
        "The records and logs of managed daemons are in `qwenctl` below it. By default `~/.local/state`."
    ),
    ("XDG_DATA_HOME",): (
        "`qwenctl daemon install` installs into `qwenctl` below it. By default `~/.local/share`."
    ),
    ("APPDATA", "LOCALAPPDATA"): (
        "On Windows, the default for the first of those three folders, and for the other two."
        " On macOS all three default to `~/Library/Application Support`."
    ),
    ("PATH",): "Searched for `qwen` to start a managed daemon, and for `npm` to install one.",
    ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"): (
        "The proxy for a daemon on another host; also read in lower case. Loopback never uses one."
    ),
    ("REQUESTS_CA_BUNDLE",): "The CA certificates to trust, unless `--ca-cert` or the profile names some.",
    ("PYTHON_KEYRING_BACKEND",): "The keyring for saved tokens, in place of the system's.",
    ("NO_COLOR",): "If not empty, no colour without `--color always`.",
    ("TERM",): "`dumb` turns colour off too.",
    ("COLUMNS",): "The width for tables and help, in place of the terminal's.",
    ("BROWSER",): "The program that opens the link of `qwenctl auth login`.",
    ("DISPLAY", "WAYLAND_DISPLAY", "SSH_CONNECTION"): (
        "Without `BROWSER`, a login opens a browser only on a desktop, and never over SSH."
    ),
}
