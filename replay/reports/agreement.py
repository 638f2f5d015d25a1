"""How often a check, a judge or a whole suite is wrong about trials whose truth is known."""

from collections.abc import Iterable, Sequence
from typing import Self

import msgspec

from replay.reports.estimates import percent, wilson
from replay.verdicts import Verdict


class Mistakes(msgspec.Struct, gc=False):
    """Among trials of one truth. Undecided ones are in no rate, so doubting everything earns no score."""

    count: int
    of: int  # the trials that it passed or failed
    undecided: int  # `unknown` or `error`
    rate: float | None
    interval: tuple[float, float] | None  # 95%

    @classmethod
    def among(cls, verdicts: Sequence[Verdict], wrong: Verdict) -> Self:
        count, of = verdicts.count(wrong), verdicts.count("pass") + verdicts.count("fail")
        return cls(count, of, len(verdicts) - of, *((count / of, wilson(count, of)) if of else (None, None)))

    def __str__(self) -> str:
        """The count and rate, without the undecided."""
        if self.rate is None or self.interval is None:
            return "0/0"
        low, high = map(percent, self.interval)
        return f"{self.count}/{self.of}, {percent(self.rate)} ({low}–{high})"


class Agreement(msgspec.Struct, gc=False):
    missed_faults: Mistakes  # faulty trials that it passed
    false_alarms: Mistakes  # good trials that it failed

    @classmethod
    def of(cls, *, on_faulty: Iterable[Verdict], on_good: Iterable[Verdict]) -> Self:
        """From the verdicts that it gave to faulty trials, and to good ones."""
        return cls(Mistakes.among(list(on_faulty), "pass"), Mistakes.among(list(on_good), "fail"))


def figures(rows: Sequence[Agreement]) -> dict[str, list[str]]:
    """Columns by heading, for a table in any format. They hold no recorded text."""
    columns = {
        "missed faults (95%)": [str(row.missed_faults) for row in rows],
        "false alarms (95%)": [str(row.false_alarms) for row in rows],
    }
    undecided = list(map(_undecided, rows))
    return columns | ({"undecided": undecided} if any(undecided) else {})


def _undecided(row: Agreement) -> str:
    counts = {"faulty": row.missed_faults.undecided, "good": row.false_alarms.undecided}
    return ", ".join(f"{count} {truth}" for truth, count in counts.items() if count)
