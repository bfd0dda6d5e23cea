"""The help that the reference is made of, and the files made from it."""

import ast
import re
import shlex
from itertools import groupby
from pathlib import Path

import pytest
import typer

from qwenctl.cli.context import App
from qwenctl.cli.reference.environment import ENVIRONMENT
from qwenctl.cli.reference.generated import outdated
from qwenctl.cli.reference.walk import read_tree
from qwenctl.cli.tree import root_command
from qwenctl.errors import QwenctlError

CHECKOUT = Path(__file__).parents[2]
READ_BY_LIBRARIES = {"PATH", "COLUMNS", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}
HTTP_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}


@pytest.fixture(scope="module")
def root():
    return read_tree()


def test_generated_files_are_current(root):
    stale = [str(path.relative_to(CHECKOUT)) for path in outdated(root, CHECKOUT)]
    assert not stale, f"run `make generate`: {', '.join(stale)} no longer match the commands"


def test_a_changed_missing_or_surplus_file_counts_as_stale(root, tmp_path):
    for path, text in outdated(root, tmp_path).items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
    (tmp_path / "man/qwenctl.1").write_text("edited")
    (tmp_path / "man/qwenctl-gone.1").write_text("surplus")
    (tmp_path / "completions/_qwenctl").unlink()
    is_wanted = {path.name: text is not None for path, text in outdated(root, tmp_path).items()}
    assert is_wanted == {"qwenctl.1": True, "qwenctl-gone.1": False, "_qwenctl": True}


def test_every_command_and_parameter_has_help(root):
    faults = []
    for command in [root, *root.descendants()]:
        if not command.summary.endswith("."):
            faults.append(f"{command.name}: the summary is no sentence")
        for parameter in command.arguments + command.options + command.inherited:
            if not parameter.help:
                faults.append(f"{command.name} {' '.join(parameter.flags) or parameter.metavar}: no help")
    assert not faults


def invocations(example):
    """The arguments of each qwenctl in a line of shell, without redirections."""
    for inner in re.findall(r"\$\((.*?)\)", example):
        yield from invocations(inner)
    lexer = shlex.shlex(re.sub(r"\$\(.*?\)", "OUTPUT", example), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    for _, group in groupby(lexer, lambda word: word in ("|", "||", "&&", "&", ";", "<", ">", ">>")):
        words = list(group)
        if "qwenctl" in words:
            start = words.index("qwenctl")
            yield words[start + 1 :] + ["INPUT"] * ("xargs" in words[:start])


def parsed_command(args):
    """The name of the command that `args` would run."""
    ctx = root_command().make_context("qwenctl", args, obj=App())
    while hasattr(ctx.command, "commands") and (rest := [*ctx._protected_args, *ctx.args]):
        name, command, rest = ctx.command.resolve_command(ctx, rest)
        ctx = command.make_context(name, rest, parent=ctx)
    return ctx.command_path


def test_every_command_has_an_example_and_every_example_parses(root):
    faults = []
    for command in [root, *root.descendants()]:
        shown = set()
        for example in command.examples:
            try:
                shown.update(map(parsed_command, invocations(example)))
            except (typer.TyperException, QwenctlError) as error:
                faults.append(f"{example}: {error!r}")
        if not command.children and command.name not in shown:
            faults.append(f"{command.name}: no example runs it")
    assert not faults


def variables_in(source):
    """The upper-case strings of a file that touches the environment: a name may reach it by any path."""
    nodes = list(ast.walk(ast.parse(source)))
    if not {"environ", "getenv", "envvar"} & {
        getattr(node, field, None) for node in nodes for field in ("attr", "id", "arg")
    }:
        return set()
    metavars = [node.value for node in nodes if isinstance(node, ast.keyword) and node.arg == "metavar"]
    texts = (str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in metavars)
    return {text for text in texts if re.fullmatch("[A-Z][A-Z0-9_]+", text)} - HTTP_METHODS


def test_the_manual_lists_exactly_the_variables_that_are_read():
    sources = (path.read_text("utf-8") for path in (CHECKOUT / "qwenctl").rglob("*.py"))
    read = READ_BY_LIBRARIES.union(*map(variables_in, sources))
    listed = {name for names in ENVIRONMENT for name in names}
    assert read == listed, "update qwenctl/cli/reference/environment.py"
