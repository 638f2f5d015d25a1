"""The report as Markdown, for a pull request or a job summary."""

from collections.abc import Iterator, Sequence

from replay.reports import gate_markdown, label_wording, wording
from replay.reports.audited_tools import AuditedTool
from replay.reports.comparisons import comparisons
from replay.reports.examples import examples
from replay.reports.labelled import Labelled
from replay.reports.markdown_text import MARKS, MOST_ROWS, code, table
from replay.reports.model import Report
from replay.text.words import plural


def render(report: Report) -> str:
    return "\n".join(_lines(report))


def _optional(text: str | None) -> str:
    return code(text) if text else ""


def _causes(report: Report) -> Iterator[str]:
    shown = list(examples(report))
    columns = {
        "trials": [f"{each.failure.count:,}" for each in shown],
        "verdict": [MARKS[each.failure.verdict] for each in shown],
        "cause": [code(each.failure.cause) for each in shown],
        "cases": [_optional(wording.tally(each.failure.cases)) for each in shown],
        "models": [_optional(wording.tally(each.failure.models)) for each in shown],
        "example": [f"{code(each.failure.example.cassette)}: {code(each.check.message)}" for each in shown],
        "nearest pass": [_optional(each.failure.example.passing) for each in shown],
    }
    yield "### Failures by cause\n"
    yield from table({heading: values for heading, values in columns.items() if any(values)})


def _agreement(labels: Labelled) -> Iterator[str]:
    yield from (f"### {label_wording.TITLE}\n", f"{label_wording.headline(labels)}.\n")
    yield from table(
        {"check": list(map(code, label_wording.names(labels)))}
        | label_wording.figures(labels)
        | {"differs on": list(map(_optional, label_wording.differs(labels)))}
    )
    if differences := labels.differences:
        yield from table(
            {
                "difference": list(map(label_wording.mistake, differences)),
                "case": [code(each.case or wording.NOT_GRADED) for each in differences],
                "cassette": [code(each.cassette) for each in differences],
                "cause": [_optional(each.cause) for each in differences],
                "note": [_optional(each.note) for each in differences],
            }
        )


def _tools(report: Report, tools: Sequence[AuditedTool]) -> Iterator[str]:
    yield from table(
        {
            "verdict": [MARKS[tool.verdict] if tool.verdict else "" for tool in tools],
            "tool": [code(tool.name) for tool in tools],
            "claims": [wording.claim(tool) for tool in tools],
            "did": [code(", ".join(wording.deeds(tool))) for tool in tools],
            "problem": [_optional("; ".join(tool.problems)) for tool in tools],
            "cassette": [_optional(next(iter(tool.cassettes), None)) for tool in tools],
        }
    )
    yield from (f"{code(message)}\n" for message in wording.coverage(report)[:MOST_ROWS])


def _lines(report: Report) -> Iterator[str]:
    name = code(report.suite) if report.suite else "Report"
    if report.gate:
        yield gate_markdown.render(report.gate)
    yield "## Trials\n" if report.gate else f"## {name}: {MARKS[report.verdict]}\n"
    counts = "; ".join([wording.counts(report.summary), *wording.left_out(report)])
    yield f"{plural(report.stats.trials, 'trial')}: {counts}. Pass rule: {report.pass_rule}.\n"
    if report.labels:
        yield from _agreement(report.labels)
    if report.audit is not None:
        yield from _tools(report, report.audit)
        if not report.groups:
            return
    elif report.failures:
        yield from _causes(report)
    if report.labels or (report.failures and report.audit is None):
        yield "### Figures\n"
    if report.groups:
        names = [
            code(group.name) + " (baseline)" * (group.name == report.baseline) for group in report.groups
        ]
        yield from table({code(" / ".join(report.group_by)): names} | wording.figures(report.groups))
        for each in comparisons(report)[:MOST_ROWS]:
            yield f"{code(each.pair[0])} against {code(each.pair[1])}: {each.words}\n"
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
