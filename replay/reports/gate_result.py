"""What the gate found. As JSON the result has exactly this shape."""

from typing import Literal

import msgspec

from replay.reports.stats import Stats
from replay.verdicts import Verdict

Status = Literal["added", "missing", "regressed", "improved", "unchanged"]
# How a fall of the pass rate was judged. `steady`: the baseline does not vary, so any fall is real.
Rule = Literal["noise", "steady", "regraded", "exact"]
EXIT_CODES: dict[Verdict, int] = {"pass": 0, "fail": 1, "unknown": 3, "error": 3}


class Regression(msgspec.Struct, omit_defaults=True):
    code: str
    message: str
    case: str | None = None
    group: str | None = None
    within_noise: bool | None = None  # given for a rate that was tested against chance


class ComparedCell(msgspec.Struct):
    case: str | None
    group: str | None
    status: Status
    baseline: Stats | None
    candidate: Stats | None
    within_noise: bool | None  # given if the pass rate fell, and was tested against chance
    issues: list[str]  # codes


class ChangedVerdict(msgspec.Struct):
    """One recording that both reports graded, with different results."""

    case: str | None
    cassette: str | None
    before: Verdict
    after: Verdict
    reason: str


class Sensitivity(msgspec.Struct):
    """The least falls of the pass rate that the gate catches four times in five. Smaller ones may slip by."""

    rate: float  # in the baseline; a drop as large as this means that none is caught so often
    drop: float  # in every case
    drop_in_one_case: float
    trials_to_halve: int | None  # of each case, on both sides; None if an allowance stands in the way


class GateResult(msgspec.Struct):
    format: int
    suite: str | None
    status: Verdict  # `unknown` if nothing regressed, but the evidence is too thin to pass
    rule: Rule
    policy: dict[str, bool | float | None]  # the fields of `Policy`
    summary: dict[Status, int]  # counts cells
    regressions: list[Regression]
    tolerated: list[Regression]  # worse, but within noise
    sensitivity: Sensitivity | None  # of a pass
    doubts: list[str]  # why it cannot pass
    notes: list[str]
    changed_verdicts: list[ChangedVerdict]
    cells: list[ComparedCell]

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.status]

    def blames(self, case: str | None, group: str | None) -> bool:
        """Whether a regression is in this cell of the report, whose groups may be wider than the gate's."""
        found = [each.group for each in self.regressions if case is not None and each.case == case]
        if not found or None in found or group in found:
            return bool(found)
        return not any((cell.case, cell.group) == (case, group) for cell in self.cells)
