"""Where each case stands in its suite's file. Only SARIF needs it, so the file is read again on demand."""

from pathlib import Path

from replay.reports.model import Place
from replay.suites.document import Node, SuiteError, read_document
from replay.suites.model import Suite
from replay.terminal_text import one_line

_LISTS_OF_CASES = ("cases", "tasks", "tools")


def find_places(suite: Suite, file: Path) -> dict[str, Place]:
    name = one_line(str(file))
    nodes = _case_nodes(file)
    if len(nodes) != len(suite.cases):
        return {case.id: Place(name) for case in suite.cases}
    places = {}
    for case, node in zip(suite.cases, nodes, strict=True):
        checks = node.children["checks"].children.values() if "checks" in node.children else ()
        places[case.id] = Place(name, node.line, [check.line for check in checks])
    return places


def _case_nodes(file: Path) -> list[Node]:
    try:
        root = read_document(file)
    except SuiteError:  # a suite in Python, or one that came through a pipe
        return []
    holder = next((root.children[key] for key in _LISTS_OF_CASES if key in root.children), root)
    return list(holder.children.values())
