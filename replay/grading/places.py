"""Where each case stands in its suite's file."""

from replay.checks.effects.checks import Contract
from replay.reports.model import Place
from replay.suites.model import Case, Suite
from replay.suites.tree import Node
from replay.text.terminal import one_line

_LISTS_OF_CASES = ("cases", "tasks", "tools")


def find_places(suite: Suite) -> dict[str, Place]:
    if suite.source is None:
        return {}
    file = one_line(str(suite.source.file))
    places = {case.id: Place(file) for case in suite.cases}
    if root := suite.source.document:
        for position, case in enumerate(suite.cases):
            places[case.id].tools = _contract_lines(root, position, case)
        holder = next((root.children[key] for key in _LISTS_OF_CASES if key in root.children), root)
        if len(holder.children) == len(places):
            for place, node in zip(places.values(), holder.children.values(), strict=True):
                place.line, place.checks = node.line, _lines_in(node.children.get("checks"))
    return places


def _lines_in(node: Node | None) -> list[int]:
    return [child.line for child in node.children.values()] if node else []


def _contract_lines(document: Node, position: int, case: Case) -> dict[str, int]:
    """The line on which each tool's contract starts."""
    lines: dict[str, int] = {}
    for index, check in enumerate(case.checks):
        if isinstance(check, Contract):
            ours = "cases" in document.children
            within = ("cases", position, "checks", index, "contract") if ours else ("tools",)
            lines = {tool: document.line_of((*within, tool)) for tool in check.contract} | lines
    return lines
