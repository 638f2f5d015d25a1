"""Each group of failures with the trials that it names, for the formats to show."""

from collections.abc import Iterator
from typing import NamedTuple

from replay.reports.failures import Failure
from replay.reports.model import Report
from replay.reports.trial_report import TrialReport
from replay.verdicts import CheckResult


class Shown(NamedTuple):
    failure: Failure
    trial: TrialReport
    passing: TrialReport | None

    @property
    def check(self) -> CheckResult:
        checks, position = self.trial.checks, self.failure.example.check
        return checks[position] if checks else CheckResult(self.trial.verdict, self.failure.cause, [])

    @property
    def passing_check(self) -> CheckResult | None:
        """The same check in the run that passed. A result on the trial as a whole has none."""
        position = self.failure.example.check
        same = self.passing.checks[position : position + 1] if self.passing else []
        return next((check for check in same if check.kind == self.check.kind), None)


def examples(report: Report) -> Iterator[Shown]:
    trials = {(trial.case, trial.cassette, trial.verdict): trial for trial in report.originals}
    for failure in report.failures:
        case = failure.example.case
        example = trials[case, failure.example.cassette, failure.verdict]
        yield Shown(failure, example, trials.get((case, failure.example.passing, "pass")))
