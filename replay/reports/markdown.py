"""The report as Markdown, for a pull request or a job summary."""

from collections.abc import Iterator

from replay.reports import gate_markdown, wording
from replay.reports.markdown_text import MARKS, code, table
from replay.reports.model import Report
from replay.words import plural


def render(report: Report) -> str:
    return "\n".join(_lines(report))


def _lines(report: Report) -> Iterator[str]:
    name = code(report.suite) if report.suite else "Report"
    if report.gate:
        yield gate_markdown.render(report.gate)
    yield "## Trials\n" if report.gate else f"## {name}: {MARKS[report.verdict]}\n"
    counts = "; ".join([wording.counts(report.summary), *wording.left_out(report)])
    yield f"{plural(report.stats.trials, 'trial')}: {counts}. Pass rule: {report.pass_rule}.\n"
    if report.groups:
        names = [
            code(group.name) + " (baseline)" * (group.name == report.baseline) for group in report.groups
        ]
        yield from table({code(" / ".join(report.group_by)): names} | wording.figures(report.groups))
    cells = sorted(report.cases, key=lambda cell: cell.verdict == "pass")
    columns = {
        "verdict": [MARKS[cell.verdict] + " (close)" * cell.warning for cell in cells],
        "case": [code(wording.label(cell.case, cell.group)) for cell in cells],
    }
    yield from table(columns | wording.figures(cells))
    if critics := [(cell, *critic) for cell in cells for critic in cell.stats.critics.items()]:
        yield "### Critics\n"
        yield from table(
            {
                "case": [code(wording.label(cell.case, cell.group)) for cell, _, _ in critics],
                "critic": [code(name) for _, name, _ in critics],
                "score": [wording.score(score) for _, _, score in critics],
            }
        )
    if problems := [(trial, check) for trial in report.originals for check in trial.problems]:
        yield "### What did not pass\n"
        yield from table(
            {
                "verdict": [MARKS[check.verdict] for _, check in problems],
                "case": [code(trial.case or wording.NOT_GRADED) for trial, _ in problems],
                "check": [code(f"{check.kind}: {check.message}") for _, check in problems],
                "evidence": [
                    code(wording.evidence(check)) if check.evidence else "" for _, check in problems
                ],
                "cassette": [code(trial.cassette) if trial.cassette else "" for trial, _ in problems],
            }
        )
