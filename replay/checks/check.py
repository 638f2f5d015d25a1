"""The base of all checks."""

from abc import abstractmethod
from functools import cached_property
from typing import ClassVar

from replay.cassette.records import Json
from replay.checks.strict_model import Model
from replay.checks.suite_secrets import without_secrets
from replay.trial.trial import Trial
from replay.verdicts import CheckResult


class Check(Model):
    """A subclass has a field named after its `kind`, and a line in `replay.checks.kinds`."""

    kind: ClassVar[str]

    @abstractmethod
    def grade(self, trial: Trial) -> CheckResult:
        """May raise `CheckError`. The grader fills in the result's `kind` and `expected`."""

    @cached_property
    def expected(self) -> Json:
        return self.model_dump(exclude_unset=True)[self.kind]

    @cached_property
    def reported(self) -> Json:
        """What it expects, as a report may show it."""
        return without_secrets(self.expected)
