"""The `judge` check."""

from replay.checks.check import Check
from replay.checks.evidence import Evidence
from replay.checks.finding import Finding
from replay.checks.matcher import shown
from replay.checks.strict_model import Text
from replay.judge.tally import tally


class Judge(Check):
    """Criteria in plain words, for a model to rule on. With `negate`, they must not be met."""

    kind = "judge"
    judge: Text
    negate: bool = False

    def grade(self, evidence: Evidence) -> Finding:
        """Reads stored replies only."""
        found = tally(evidence, self.judge, self.negate)
        found.subject = f"the judge found this {'met' if self.negate else 'not met'}: {shown(self.reported)}"
        return found
