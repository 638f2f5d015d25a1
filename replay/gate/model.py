"""What the gate found. As JSON the result has exactly this shape."""

from typing import Literal

import msgspec

from replay.gate.policy import Policy
from replay.reports.model import EXIT_CODES
from replay.reports.stats import Stats
from replay.verdicts import Verdict

Status = Literal["added", "missing", "regressed", "improved", "unchanged"]


class Regression(msgspec.Struct, omit_defaults=True):
    code: str
    message: str
    case: str | None = None
    group: str | None = None
    within_noise: bool | None = None  # given for rates, when the two sides are different recordings


class ComparedCell(msgspec.Struct):
    case: str | None
    group: str | None
    status: Status
    baseline: Stats | None
    candidate: Stats | None
    within_noise: bool | None  # given if the pass rates differ
    issues: list[str]  # codes


class ChangedVerdict(msgspec.Struct):
    """One recording that both reports graded, with different results."""

    case: str | None
    cassette: str | None
    before: Verdict
    after: Verdict
    reason: str


class GateResult(msgspec.Struct):
    format: int
    suite: str | None
    status: Verdict  # `unknown` if nothing regressed, but the evidence is too thin to pass
    policy: Policy
    summary: dict[Status, int]  # counts cells
    regressions: list[Regression]
    doubts: list[str]  # why it cannot pass
    notes: list[str]
    changed_verdicts: list[ChangedVerdict]
    cells: list[ComparedCell]

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.status]
