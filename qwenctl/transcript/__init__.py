"""From the daemon's wire frames to UI events, transcript blocks and rendered text, without any I/O."""
