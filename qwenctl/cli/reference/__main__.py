"""Rewrite the generated files of the checkout that this package is in."""

import sys
from pathlib import Path

import qwenctl
from qwenctl.cli.reference.generated import outdated
from qwenctl.cli.reference.walk import read_tree


def main() -> None:
    checkout = Path(qwenctl.__file__).parent.parent
    if not (checkout / "pyproject.toml").exists():
        sys.exit(f"{checkout} is not a checkout of qwenctl; run `make generate` in one.")
    for path, text in outdated(read_tree(), checkout).items():
        if text is None:
            path.unlink()
        else:
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, encoding="utf-8", newline="\n")
        print("removed" if text is None else "wrote", path.relative_to(checkout))


if __name__ == "__main__":
    main()
