"""Which files of the repository are generated, and what they must hold."""

from pathlib import Path

from qwenctl.cli.reference.man import man_pages
from qwenctl.cli.reference.markdown import reference_page
from qwenctl.cli.reference.shells import SHELLS, completion_script
from qwenctl.cli.reference.walk import Command


def outdated(root: Command, checkout: Path) -> dict[Path, str | None]:
    """The files that differ from the tree, each with its right text, or with None if it must go."""
    wanted: dict[Path, str | None] = dict.fromkeys((checkout / "man").glob("*.1"))
    wanted |= {checkout / "man" / name: text for name, text in man_pages(root).items()}
    for name, shell in SHELLS.items():
        wanted[checkout / "completions" / shell.file_name] = completion_script(root, name)
    wanted[checkout / "docs" / "commands.md"] = reference_page(root)
    return {
        path: text for path, text in wanted.items() if not path.exists() or path.read_text("utf-8") != text
    }
