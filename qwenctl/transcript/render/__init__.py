"""Renderers: terminal text, plain text, Markdown and HTML. Content stays text in each of them."""
