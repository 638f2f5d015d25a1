"""The gate's result as Markdown, for a pull request or a job summary."""

from collections.abc import Iterator

import msgspec

from replay.gate import wording
from replay.gate.model import GateResult
from replay.gate.policy import Policy
from replay.reports.markdown_text import MARKS, code, table
from replay.reports.wording import label


def render(result: GateResult) -> str:
    return "\n".join(_lines(result)) + "\n"


def _lines(result: GateResult) -> Iterator[str]:
    yield f"## Regression gate{f' for {code(result.suite)}' if result.suite else ''}: {MARKS[result.status]}\n"
    yield f"{wording.headline(result)}.\n"
    findings = [
        *((f"`{each.code}`", wording.finding(each)) for each in result.regressions),
        *(("unknown", doubt) for doubt in result.doubts),
        *(("note", note) for note in result.notes),
    ]
    if findings:
        yield from table(
            {"rule": [rule for rule, _ in findings], "finding": [code(text) for _, text in findings]}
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
    defaults = msgspec.structs.asdict(Policy())
    given = msgspec.structs.asdict(result.policy).items()
    policy = ", ".join(f"`{name}` {value}" for name, value in given if value != defaults[name])
    yield f"Policy: {policy or 'the default, which allows no regression'}."
