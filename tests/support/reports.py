"""Reports of made-up trials."""

from replay.reports.grouping import Grouping
from replay.reports.model import Report
from replay.reports.trial_report import TrialReport
from replay.verdicts import CheckResult

_VERDICTS = {"p": "pass", "f": "fail", "u": "unknown", "e": "error"}


def trials(letters, case="find", **fields):
    """One trial for each of the letters p, f, u and e."""
    verdicts = [_VERDICTS[letter] for letter in letters]
    return [
        TrialReport(case, f"{number}.cassette", verdict, [CheckResult(verdict, "why", [], "calls")], **fields)
        for number, verdict in enumerate(verdicts)
    ]


def report(*lists, suite=None, **grouping):
    return Report.of([trial for each in lists for trial in each], suite, Grouping(**grouping))
