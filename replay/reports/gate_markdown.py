"""The gate's result as Markdown, for a pull request or a job summary."""

from collections.abc import Iterator

from replay.reports import gate_wording as wording
from replay.reports.gate_result import GateResult
from replay.reports.markdown_text import MARKS, code, table
from replay.reports.wording import label


def render(result: GateResult) -> str:
    return "\n".join(_lines(result)) + "\n"


def _lines(result: GateResult) -> Iterator[str]:
    yield f"## Regression gate{f' for {code(result.suite)}' if result.suite else ''}: {MARKS[result.status]}\n"
    yield f"{wording.headline(result)}. {' '.join(wording.basis(result))}\n"
    if findings := wording.findings(result):
        yield from table(
            {"rule": [code(rule) for rule, _ in findings], "finding": [code(text) for _, text in findings]}
        )
    if cells := wording.worst_first(result):
        columns: dict[str, list[str]] = {
            "status": [cell.status for cell in cells],
            "case": [code(label(cell.case, cell.group)) for cell in cells],
        }
        yield from table(columns | wording.figures(cells))
    if changes := result.changed_verdicts:
        yield "### Verdicts that changed on the same recording\n"
        yield from table(
            {
                "verdict": [f"{change.before} → {change.after}" for change in changes],
                "case": [code(change.case or "") for change in changes],
                "cassette": [code(change.cassette or "") for change in changes],
                "why": [code(change.reason) for change in changes],
            }
        )
    # An allowance of 0 says something only where it overrides the safe one.
    given = [
        f"`{name}` {value}"
        for name, value in result.policy.items()
        if value or (value is not None and name.startswith("max_") and name != "max_safe_regression")
    ]
    yield f"Policy: {', '.join(given) or 'the default'}."
