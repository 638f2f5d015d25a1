"""The `judge` check."""

from replay.checks.check import Check
from replay.checks.schema import Text
from replay.checks.verdicts import CheckResult
from replay.trial.trial import Trial


class Judge(Check):
    """Criteria in plain words, for a model to rule on."""

    kind = "judge"
    judge: Text

    def grade(self, trial: Trial) -> CheckResult:
        return CheckResult("unknown", "these criteria need a model as judge, which this release lacks", [])
