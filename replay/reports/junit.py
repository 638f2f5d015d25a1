"""The report as JUnit XML: one test for each case and group, so that CI agrees with the pass rule."""

from collections.abc import Iterator, Sequence
from xml.etree import ElementTree

from replay.reports import wording
from replay.reports.model import Report
from replay.reports.trial_report import TrialReport
from replay.terminal_text import one_line

# `unknown` is no `skipped`, which CI shows as green.
_ELEMENTS = {"fail": "failure", "unknown": "error", "error": "error"}


def render(report: Report) -> str:
    name = one_line(report.suite or "cdprecorder")
    outcomes = [_ELEMENTS.get(cell.verdict) for cell in report.cases] or ["error"]
    totals = {
        "name": name,
        "tests": str(len(outcomes)),
        "failures": str(outcomes.count("failure")),
        "errors": str(outcomes.count("error")),
        "time": f"{report.stats.seconds.total if report.stats.seconds else 0:.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, skipped="0")
    for cell, trials in report.cells_with_trials():
        test = ElementTree.SubElement(
            suite,
            "testcase",
            classname=name,
            name=one_line(wording.label(cell.case, cell.group)),
            time=f"{cell.stats.seconds.total if cell.stats.seconds else 0:.3f}",
        )
        details = "\n".join(map(one_line, _details(trials)))
        if element := _ELEMENTS.get(cell.verdict):
            checks = (check for trial in trials for check in trial.checks if check.verdict == cell.verdict)
            message = next((check.message for check in checks), cell.verdict)
            ElementTree.SubElement(test, element, type=cell.verdict, message=one_line(message)).text = details
        elif details:
            ElementTree.SubElement(test, "system-out").text = details
    if not report.cases:
        test = ElementTree.SubElement(suite, "testcase", classname=name, name=wording.NOT_GRADED)
        ElementTree.SubElement(test, "error", type="unknown", message="nothing was graded")
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _details(trials: Sequence[TrialReport]) -> Iterator[str]:
    for trial in trials:
        if trial.verdict != "pass":
            yield f"{trial.verdict.upper()} {trial.cassette or ''}"
            for check in trial.problems:
                evidence = f" [{wording.evidence(check)}]" if check.evidence else ""
                yield f"  {check.verdict} {check.kind}: {check.message}{evidence}"
