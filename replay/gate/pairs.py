"""One case in one group, as both reports have it."""

from collections.abc import Sequence
from functools import cached_property

from replay.reports.grouping import CellKey
from replay.reports.stats import Stats
from replay.reports.trial_report import TrialReport


class Pair:
    def __init__(self, key: CellKey, old: Sequence[TrialReport], new: Sequence[TrialReport]) -> None:
        self.key, self.old, self.new = key, old, new
        self.before, self.after = Stats.of(old), Stats.of(new)

    @cached_property
    def regraded(self) -> bool:
        """Chance plays no part when the same recordings are graded twice."""
        old, new = ({trial.recording or id(trial) for trial in side} for side in (self.old, self.new))
        return old == new
