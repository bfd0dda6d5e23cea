"""Completion scripts, man pages and the command reference, all written from the command tree."""
