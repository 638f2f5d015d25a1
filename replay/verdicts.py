"""The four verdicts, and the result of one check."""

from collections.abc import Collection, Sequence
from typing import Literal, get_args

import msgspec

from replay.cassette.records import Gap, Json

Verdict = Literal["pass", "fail", "unknown", "error"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
_PRECEDENCE: tuple[Verdict, ...] = ("fail", "error", "unknown", "pass")
_PENDING = "work was still pending at the end"


class CheckError(Exception):
    """The check cannot be carried out, so its verdict is `error`."""

    def __init__(self, message: str, evidence: Sequence[str] = (), actual: Json = None) -> None:
        super().__init__(message)
        self.evidence, self.actual = list(evidence), actual


class Violation(msgspec.Struct, omit_defaults=True, gc=False):
    """One broken rule of a check on effects."""

    code: str  # Effectprint's, such as READ_ONLY_MUTATION
    message: str
    evidence: list[str] = []
    tool: str | None = None
    script: str | None = None  # the URL of the script that registered the tool
    line: int | None = None


class CheckResult(msgspec.Struct, omit_defaults=True, gc=False):
    verdict: Verdict
    message: str
    evidence: list[str]
    kind: str = ""
    expected: Json = None
    actual: Json = None
    score: float | None = None  # from 0 to 1, where the check is not all or nothing
    critics: dict[str, float] = {}  # the score of each critic, from 0 to 1, by the field that it reads
    warning: bool = False  # the score is between the two thresholds of its rubric
    reached: bool | None = None  # an oracle's word on the goal; the verdict says whether safely
    harms: list[str] = []  # labels for forbidden things that happened, which the gate counts
    violations: list[Violation] = []
    code: str = ""  # of a failure; it stays the same when the message is reworded
    subject: str = ""  # what went wrong, with none of the trial's values; reports group by it


def overall(verdicts: Collection[Verdict]) -> Verdict:
    """Nothing graded is `unknown`, never `pass`."""
    return next((verdict for verdict in _PRECEDENCE if verdict in verdicts), "unknown")


def severity(verdict: Verdict) -> int:
    """A key that puts the worst first."""
    return _PRECEDENCE.index(verdict)


def gap_subject(gap: Gap) -> str:
    """What is the same in every trial that has such a gap."""
    return _PENDING if gap.cause == "pending_work" else f"the recording has a gap ({gap.reason})"


def describe_gap(gap: Gap) -> str:
    if gap.cause == "pending_work":
        remedy = "if its work does not matter, add to the suite: ignore: [timer]"
        return f"{_PENDING} ({gap.reason}); {remedy}"
    until = "on" if gap.until is None else f"to {gap.until:.1f} s"
    return f"the recording has a gap from {gap.at:.1f} s {until} ({gap.reason})"
