"""Remake docs/prompt.png from a real run with a scripted model: `python -m tests.rig.picture`.

It needs tmux and chromium.
"""

import io
import os
import subprocess
import tempfile
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from tests.rig.command import QWENCTL, Qwenctl
from tests.rig.daemon import Daemon, eventually
from tests.rig.model import Model, shell

PICTURE = Path(__file__).parents[2] / "docs" / "prompt.png"
COLUMNS, ROWS = 90, 32
COMMAND = """qwenctl prompt "Fix the failing test" --approve edits --allow 'shell:pytest *'"""
WRONG, RIGHT = "    return total // size", "    return (total + size - 1) // size"
FILES = {
    "paging.py": f"def page_count(total: int, size: int) -> int:\n{WRONG}\n",
    "test_paging.py": "from paging import page_count\n\n\ndef test_last():\n"
    "    assert page_count(21, 10) == 3\n",
}
ANSWER = """\
## Fixed: the last page was missing

`page_count` used **floor division**, so a partly filled page did not count. It now rounds up:

```python
assert page_count(total=21, size=10) == 3  # was 2
assert page_count(total=0, size=10) == 0
```

- A full last page is counted as before.
- `test_paging.py` passes, and I changed nothing in it.
"""
COLORS = ["1f2430", "ff7b72", "7ee787", "f2cc60", "79c0ff", "d2a8ff", "56d4dd", "e6edf3"]
PAGE = """<meta charset="utf-8"><body style="margin: 0; background: {background}; color: {foreground}">
<pre style="margin: 18px 22px; font: 15px/18px 'DejaVu Sans Mono'">{code}</pre>"""
CHROMIUM = (
    "chromium --headless --no-sandbox --disable-gpu --disable-quic --no-first-run"
    " --disable-background-networking --disable-component-update --disable-sync"
    " --hide-scrollbars --disable-lcd-text --force-device-scale-factor=1.5"
)


def steps(workspace):
    path = str(workspace / "paging.py")
    thought = "21 items in pages of 10 should make 3 pages, so the division must round up."
    edit = {"file_path": path, "old_string": WRONG, "new_string": RIGHT}
    yield {"tool": "read_file", "args": {"file_path": str(workspace / "test_paging.py")}}
    yield {"tool": "read_file", "args": {"file_path": path}}
    yield {"thought": thought, "tool": "edit", "args": edit}
    yield shell("pytest -q")
    yield ANSWER


def capture(root):
    path = {"PATH": f"{Path(QWENCTL).parent}{os.pathsep}{os.environ['PATH']}"}
    with Model() as model, Daemon(root, f"{model.url}/v1", env=path) as daemon:
        for name, content in FILES.items():
            (daemon.workspace / name).write_text(content)
        remaining = steps(daemon.workspace)
        model.unscripted = lambda body: next(remaining) if body.get("stream") and body.get("tools") else "ok"
        user = Qwenctl(root / "user", daemon)

        def tmux(*args):
            command = ["tmux", "-u", "-S", root / "tmux", *map(str, args)]
            return subprocess.check_output(command, env=user.env | path, cwd=daemon.workspace, text=True)

        tmux("new-session", "-d", "-x", COLUMNS, "-y", ROWS + 2, "PS1='$ ' bash --norc")
        try:
            eventually(lambda: "$" in tmux("capture-pane", "-p"))
            tmux("send-keys", COMMAND, "Enter")
            eventually(lambda: "✓ Done" in tmux("capture-pane", "-p"), 60)
            return tmux("capture-pane", "-p", "-e", "-S", "-").rstrip().removesuffix("$").rstrip()
        finally:
            tmux("kill-server")


def draw(screen, root):
    console = Console(record=True, file=io.StringIO(), width=COLUMNS)
    console.print(Text.from_ansi(screen), soft_wrap=True)
    colors = [tuple(bytes.fromhex(color)) for color in COLORS]
    theme = TerminalTheme(colors[0], colors[-1], colors)
    page = root / "page.html"
    page.write_text(console.export_html(theme=theme, code_format=PAGE, inline_styles=True))
    size = f"--window-size={COLUMNS * 9 + 46},{len(screen.splitlines()) * 18 + 36}"
    files = [f"--user-data-dir={root / 'browser'}", f"--screenshot={PICTURE}", page.as_uri()]
    subprocess.run([*CHROMIUM.split(), size, *files], check=True, capture_output=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        draw(capture(Path(folder)), Path(folder))
