"""What the verbs share."""

from qwenctl.client.replies import Json
from qwenctl.config.daemons import Record

PROBE_TIMEOUT = 2.0


def public(record: Record) -> Json:
    """All but the token."""
    return {
        "project": record.project,
        "url": record.url,
        "pid": record.pid,
        "program": record.program,
        "idleTimeoutMs": round(record.idle_seconds * 1000),
    }
