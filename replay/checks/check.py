"""The base of all checks."""

from abc import abstractmethod
from functools import cached_property
from typing import ClassVar

from replay.cassette.records import Json
from replay.cassette.redaction.printing import Printing, in_this_environment
from replay.checks.evidence import Evidence
from replay.checks.finding import Finding
from replay.checks.strict_model import Model
from replay.checks.suite_secrets import without_secrets


class Check(Model):
    """A subclass has a field named after its `kind`, and a line in `replay.checks.kinds`."""

    kind: ClassVar[str]

    @abstractmethod
    def grade(self, evidence: Evidence) -> Finding:
        """May raise `CheckError`. The grader doubts the finding if a gap touches what was read."""

    @cached_property
    def expected(self) -> Json:
        return self.model_dump(exclude_unset=True)[self.kind]

    @property
    def expected_by_name(self) -> Json:
        """Further pairs of a name and a value that it expects, where its own keys do not say what the value is."""
        return None

    @cached_property
    def printing(self) -> Printing:
        """The cassette does not hold a password that the check expects, so its result must not either."""
        return in_this_environment([self.expected, self.expected_by_name])

    @cached_property
    def reported(self) -> Json:
        """What it expects, as a report may show it."""
        return without_secrets(self.printing.written[0])
