"""The `judge` check."""

from replay.checks.check import Check
from replay.checks.strict_model import Text
from replay.judge.settings import Panel
from replay.judge.tally import tally
from replay.trial.trial import Trial
from replay.verdicts import CheckResult


class Judge(Check):
    """Criteria in plain words, for a model to rule on. With `negate`, they must not be met."""

    kind = "judge"
    judge: Text
    negate: bool = False

    def grade(self, trial: Trial, panel: Panel | None = None) -> CheckResult:
        """Reads stored replies only."""
        return tally(trial, self.judge, panel or Panel(), self.negate)
