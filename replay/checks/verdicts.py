"""The four verdicts, and what one check found."""

from collections.abc import Collection
from typing import Literal, get_args

import msgspec

from replay.cassette.records import Gap, Json

Verdict = Literal["pass", "fail", "unknown", "error"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
_PRECEDENCE: tuple[Verdict, ...] = ("fail", "error", "unknown", "pass")


class CheckError(Exception):
    """The check cannot be carried out, so its verdict is `error`."""


class CheckResult(msgspec.Struct, omit_defaults=True, gc=False):
    verdict: Verdict
    message: str
    evidence: list[str]
    kind: str = ""
    expected: Json = None
    actual: Json = None


def overall(verdicts: Collection[Verdict]) -> Verdict:
    """Nothing graded is `unknown`, never `pass`."""
    return next((verdict for verdict in _PRECEDENCE if verdict in verdicts), "unknown")


def describe_gap(gap: Gap) -> str:
    until = "on" if gap.until is None else f"to {gap.until:.1f} s"
    return f"the recording has a gap from {gap.at:.1f} s {until} ({gap.reason})"
