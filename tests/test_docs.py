"""The manual's examples work, and its links lead somewhere."""

import ast
import importlib
import re
import shlex

import click
import pytest

from cdprecorder import load_suite
from cdprecorder.cli import COMMANDS
from tests.support.node import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_FENCED = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def examples(language):
    found = ((page, block) for page in PAGES for block in _FENCED.finditer(page.read_text("utf-8")))
    return [pytest.param(block[2], id=page.name) for page, block in found if block[1] == language]


def command_of(name):
    return importlib.import_module(f"cdprecorder.cli.{name}").command


def assert_usable(text):
    """Each `cdprecorder` command in the text names only options that exist, with their values."""
    lines = re.findall(r"^\s*(?:\w+=\S+ )?(?:\$ )?cdprecorder (.+)", text.replace("\\\n", " "), re.MULTILINE)
    for name, *arguments in (shlex.split(line, comments=True) for line in lines):
        own = arguments[: arguments.index("--")] if "--" in arguments else arguments
        command = command_of(name)
        command.make_parser(click.Context(command)).parse_args(own)
    return len(lines)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_commands_help_has_a_usable_example(name):
    assert assert_usable(command_of(name).help.partition("Example")[2]) > 0


def test_the_manuals_commands_are_usable():
    assert sum(assert_usable(example.values[0]) for example in examples("sh")) > 20


@pytest.mark.parametrize("text", [each for each in examples("yaml") if "cases:" in each.values[0]])
def test_the_manuals_suites_load(text, tmp_path):
    for file, function in re.findall(r"(\w+\.py):(\w+)", text):
        (tmp_path / file).write_text(f"def {function}(*arguments): ...")
    (tmp_path / "suite.yaml").write_text(text, "utf-8")
    assert load_suite(tmp_path / "suite.yaml").cases


@pytest.mark.parametrize("code", examples("python"))
def test_the_manuals_python_names_only_what_is_exported(code):
    import cdprecorder

    nodes = list(ast.walk(ast.parse(code)))
    used = {
        alias.name for node in nodes if getattr(node, "module", "") == "cdprecorder" for alias in node.names
    }
    used |= {
        node.attr
        for node in nodes
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "cdprecorder"
    }
    assert used <= set(cdprecorder.__all__)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
