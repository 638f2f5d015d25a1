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
        """Chance plays no part when the same recordings are graded twice, or the same replies given again."""
        old, new = ({trial.sample or id(trial) for trial in side} for side in (self.old, self.new))
        return old == new

    def parts(self) -> list["Pair"]:
        """Trials on reused replies are held against their originals, and only the rest are fresh samples."""
        old, new = ({trial.sample for trial in side} for side in (self.old, self.new))
        shared = {trial.reused_from for trial in (*self.old, *self.new) if trial.reused_from} & old & new
        if not shared:
            return [self]
        sides = self.old, self.new
        same = Pair(self.key, *([trial for trial in side if trial.sample in shared] for side in sides))
        before, fresh = ([trial for trial in side if trial.sample not in shared] for side in sides)
        return [same, Pair(self.key, before or self.old, fresh)] if fresh else [same]
