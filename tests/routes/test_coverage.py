"""Every function runs on the real daemon, unless the docs say why it cannot."""

import ast
import re
import subprocess
import sys
from pathlib import Path

from tests.routes.recording import route_functions

HERE = Path(__file__).parent
DOC = (HERE.parents[1] / "docs" / "routes.md").read_text()


def called_on_the_real_daemon():
    trees = [ast.parse(path.read_text()) for path in HERE.glob("test_real_*.py")]
    trees.append(ast.parse((HERE / "real.py").read_text()))
    calls = {
        ast.unparse(node.func) for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)
    }
    return calls & route_functions()


def test_each_function_runs_on_the_real_daemon_or_is_listed():
    listed = set(re.findall(r"`(\w+\.\w+)`", DOC.partition("### Checked only against the SDK")[2]))
    assert listed == route_functions() - called_on_the_real_daemon()


def test_the_docs_name_every_module():
    modules = {name.partition(".")[0] for name in route_functions()}
    assert {name for name in modules if f"`{name}`" not in DOC} == set()


def test_only_events_loads_the_stream_parser_and_none_loads_the_types():
    modules = {name.partition(".")[0] for name in route_functions()} - {"events"}
    code = f"import sys; from qwenctl.client import {', '.join(modules)}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"sseclient", "qwenctl.client.types"}.isdisjoint(loaded)
