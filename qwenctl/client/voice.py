"""Dictation: speech to text."""

from qwenctl.client.connection import Connection
from qwenctl.client.paths import twin
from qwenctl.client.replies import Json


def status(conn: Connection) -> Json:
    """The voice settings, and the models that can transcribe."""
    return conn.call("GET", twin(conn, "/workspace/voice"))


def configure(
    conn: Connection,
    *,
    enabled: bool | None = None,
    mode: str | None = None,
    language: str | None = None,
    model: str | None = None,
) -> Json:
    """Change the given settings and keep the others. Enabling needs a voice model."""
    body = {"enabled": enabled, "mode": mode, "language": language, "voiceModel": model}
    return conn.call("POST", twin(conn, "/workspace/voice"), body=body, idempotent=True)


def transcribe(conn: Connection, *, audio: bytes, mime_type: str, model: str | None = None) -> Json:
    """The daemon sends the audio on to the voice model's provider."""
    return conn.call(
        "POST",
        twin(conn, "/workspace/voice/transcribe"),
        query={"voiceModel": model},
        content=audio,
        headers={"Content-Type": mime_type},
        usual_timeout=65,
    )
