"""A kind of check that the product lacks, in one file."""

from replay.checks.check import Check
from replay.verdicts import CheckResult


class FirstCall(Check):
    """The agent began with this tool."""

    kind = "first_call"
    first_call: str

    def grade(self, trial):
        first = trial.agent_calls[0]
        verdict = "pass" if first.name == self.first_call else "fail"
        return CheckResult(verdict, f"began with {first.name}", [first.id])
