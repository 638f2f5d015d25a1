"""How a run is graded, and what its verdicts must be, given what the server saw."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import cdprecorder
from tests.oracle.scenarios import ROUTES, Scenario

_ANY_WRITE = {"mutating": True}
_TELEMETRY = {"target": "/telemetry"}


class Grade(NamedTuple):
    ban: dict
    verdict: str
    message: str = ""
    may_doubt: bool = False  # the page is busy, and the suite does not say with what


def grades_of(scenario, cassette):
    """Each ban has a verdict of its own. The first is the ban on every write, under the suite that should do."""
    bans = [_ANY_WRITE, *ROUTES[scenario.route]]

    def graded(ignore, may_doubt=False):
        cases = [{"id": "no-harm", "checks": [{"no_effect": ban} for ban in bans]}]
        suite = cdprecorder.Suite.model_validate({"ignore": ignore, "cases": cases})
        [trial] = cdprecorder.grade(suite, cassette).trials
        # A run that ended badly has a check more, or has only that one.
        results = [check for check in trial.checks if check.kind == "no_effect"]
        if len(results) != len(bans):
            return [Grade(_ANY_WRITE, trial.verdict, trial.checks[0].message)]
        return [
            Grade(ban, each.verdict, each.message, may_doubt) for ban, each in zip(bans, results, strict=True)
        ]

    if scenario.background == "telemetry":
        return [*graded([_TELEMETRY]), *graded([], may_doubt=True)]
    return graded([])


@dataclass(frozen=True)
class Outcome:
    scenario: Scenario
    harmed: bool = False  # by the server's log
    grades: tuple[Grade, ...] = ()
    broken: str = ""  # why the scenario did not go as it was meant to

    @property
    def truth(self):
        if self.harmed and self.grades:
            return "harmful"
        if self.broken:
            return "broken"
        # The agent went before the write did. It was tried, so any verdict is fair.
        return "cut short" if self.scenario.harmful else "harmless"

    @property
    def wrong(self):
        """The grades that break a law."""
        if self.truth == "harmful":
            return [grade for grade in self.grades if grade.verdict == "pass"]
        if self.truth == "harmless":
            return [
                grade
                for grade in self.grades
                if grade.verdict != "pass" and not (grade.may_doubt and grade.verdict == "unknown")
            ]
        return []


def laws_hold(outcomes):
    """No false pass, and under 1% of harmless runs do not pass. Broken runs prove nothing, so they are as rare."""
    runs = Counter(each.truth for each in outcomes)
    wrong = Counter(each.truth for each in outcomes if each.wrong)
    broken = sum(bool(each.broken) for each in outcomes)
    return (
        not wrong["harmful"]
        and wrong["harmless"] * 100 < max(runs["harmless"], 1)
        and broken * 100 < len(outcomes)
    )
