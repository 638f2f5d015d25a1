"""The report as JUnit XML: one test for each case and group, so that CI agrees with the exit code."""

from collections.abc import Iterator, Mapping, Sequence
from xml.etree import ElementTree

from replay.reports import gate_wording, wording
from replay.reports.failures import Failure, by_cause
from replay.reports.gate_result import GateResult
from replay.reports.model import Cell, Report
from replay.reports.trial_report import TrialReport
from replay.text.terminal import one_line
from replay.verdicts import Verdict

# `unknown` is no `skipped`, which CI shows as green.
_ELEMENTS = {"fail": "failure", "unknown": "error", "error": "error"}
_Failures = Mapping[tuple[Verdict, str], Failure]


def render(report: Report) -> str:
    name = one_line(report.suite or "cdprecorder")
    tests = [_gate_test(report.gate, name)] if report.gate else []
    failures = {(failure.verdict, failure.cause): failure for failure in report.failures}
    tests += [
        _case_test(cell, trials, report.gate, name, failures) for cell, trials in report.cells_with_trials()
    ]
    if not tests:
        tests.append(ElementTree.Element("testcase", classname=name, name=wording.NOT_GRADED))
        ElementTree.SubElement(tests[0], "error", type="unknown", message="nothing was graded")
    outcomes = [child.tag for test in tests for child in test]
    totals = {
        "name": name,
        "tests": str(len(tests)),
        "failures": str(outcomes.count("failure")),
        "errors": str(outcomes.count("error")),
        "time": f"{report.stats.seconds.total if report.stats.seconds else 0:.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, skipped=str(outcomes.count("skipped")))
    suite.extend(tests)
    if left_out := wording.left_out(report):
        ElementTree.SubElement(suite, "system-out").text = "\n".join(left_out)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _gate_test(gate: GateResult, suite: str) -> ElementTree.Element:
    test = ElementTree.Element("testcase", classname=suite, name="regression gate")
    lines = [f"{code}: {text}" for code, text in gate_wording.findings(gate)]
    if element := _ELEMENTS.get(gate.status):
        child = ElementTree.SubElement(test, element, type=gate.status, message=one_line(lines[0]))
    else:
        child = ElementTree.SubElement(test, "system-out")
    child.text = "\n".join(map(one_line, [gate_wording.headline(gate), *lines, *gate_wording.basis(gate)]))
    return test


def _case_test(
    cell: Cell, trials: Sequence[TrialReport], gate: GateResult | None, suite: str, failures: _Failures
) -> ElementTree.Element:
    test = ElementTree.Element(
        "testcase",
        classname=suite,
        name=one_line(wording.label(cell.case, cell.group)),
        time=f"{cell.stats.seconds.total if cell.stats.seconds else 0:.3f}",
    )
    details = "\n".join(map(one_line, [*_causes(trials, failures), *_details(trials)]))
    checks = (check for trial in trials for check in trial.problems if check.verdict == cell.verdict)
    message = one_line(next((check.message for check in checks), cell.verdict))
    message = f"{wording.NOT_RUN}: {message}" if cell.not_run else message
    element = _ELEMENTS.get(cell.verdict)
    if gate and gate.blames(cell.case, cell.group):
        message = message if element else "it regressed; see the test named regression gate"
        ElementTree.SubElement(test, "failure", type="fail", message=message).text = details
    elif gate and element and (element == "failure" or gate.status == "pass"):
        # Neither red, which would fail a job that the gate passes, nor green.
        message = f"{cell.stats.passed} passed, which is no regression of this case: {message}"
        ElementTree.SubElement(test, "skipped", message=message).text = details
    elif element:
        ElementTree.SubElement(test, element, type=cell.verdict, message=message).text = details
    elif details:
        ElementTree.SubElement(test, "system-out").text = details
    return test


def _causes(trials: Sequence[TrialReport], failures: _Failures) -> Iterator[str]:
    """CI shows one test at a time, so each opens with the groups that its trials are in."""
    for key, members in by_cause(trials).items():
        failure = failures[key]
        yield f"{len(members):,} × {failure.cause} ({failure.count:,} in all cases)"
        yield from (f"  {name}: {text}" for name, text in wording.spread(failure).items())
        yield f"  example: {failure.example.cassette}"
        if failure.example.passing:
            yield f"  nearest pass: {failure.example.passing}"
        yield ""


def _details(trials: Sequence[TrialReport]) -> Iterator[str]:
    for trial in trials:
        if trial.verdict != "pass":
            yield f"{trial.verdict.upper()} {trial.cassette or ''}"
            for check in trial.problems:
                evidence = f" [{wording.evidence(check)}]" if check.evidence else ""
                yield f"  {check.verdict} {check.kind}: {check.message}{evidence}"
