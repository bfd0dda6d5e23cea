"""The Typer commands. Only this package prints."""
