"""The package's public names."""

import ast
from pathlib import Path

import cdprecorder
from replay.checks.kinds import KINDS


def test_every_check_is_public():
    assert [getattr(cdprecorder, kind.__name__) for kind in KINDS] == list(KINDS)


def test_type_checkers_see_the_names_that_are_imported_on_first_use():
    tree = ast.parse(Path(cdprecorder.__file__).read_text("utf-8"))
    [block] = [node for node in tree.body if isinstance(node, ast.If)]
    typed = {(line.module, name.name, name.asname) for line in block.body for name in line.names}
    lazy = {(module, name, name) for module, names in cdprecorder._EXPORTS.items() for name in names}
    assert typed == lazy | {("replay.checks.kinds", "*", None)}


def test_every_public_name_can_be_imported():
    assert [name for name in cdprecorder.__all__ if not hasattr(cdprecorder, name)] == []
