"""Where each case stands in its suite's file."""

from replay.checks.effects import Contract
from replay.reports.model import Place
from replay.suites.document import Node
from replay.suites.model import Case, Suite
from replay.terminal_text import one_line

_LISTS_OF_CASES = ("cases", "tasks", "tools")


def find_places(suite: Suite) -> dict[str, Place]:
    if suite.source is None:
        return {}
    file = one_line(str(suite.source.file))
    places = {case.id: Place(file, tools=_contract_lines(suite, case)) for case in suite.cases}
    if root := suite.source.document:
        holder = next((root.children[key] for key in _LISTS_OF_CASES if key in root.children), root)
        if len(holder.children) == len(places):
            for place, node in zip(places.values(), holder.children.values(), strict=True):
                place.line, place.checks = node.line, _lines_in(node.children.get("checks"))
    return places


def _lines_in(node: Node | None) -> list[int]:
    return [child.line for child in node.children.values()] if node else []


def _contract_lines(suite: Suite, case: Case) -> dict[str, int]:
    tools = (tool for check in case.checks if isinstance(check, Contract) for tool in check.contract)
    return {tool: line for tool in tools if (line := suite.contract_line(tool))}
