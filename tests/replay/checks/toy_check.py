"""A kind of check that the product lacks, in one file."""

from replay.checks.check import Check
from replay.checks.finding import Finding


class FirstCall(Check):
    """The agent began with this tool."""

    kind = "first_call"
    first_call: str

    def grade(self, evidence):
        first = evidence.agent_calls[0]
        return Finding(first.name == self.first_call, f"began with {first.name}", [first.id])
