"""The report. As JSON it has exactly this shape, which other people's scripts rely on."""

from collections import Counter
from typing import Self

import msgspec

from replay.checks.verdicts import VERDICTS, CheckResult, Verdict, overall

FORMAT = 1
_EXIT_CODES: dict[Verdict, int] = {"pass": 0, "fail": 1, "unknown": 3, "error": 3}


class TrialReport(msgspec.Struct, omit_defaults=True, gc=False):
    case: str | None  # None if the cassette could not be read, or names no case of the suite
    cassette: str | None  # None for a case that has no cassette
    verdict: Verdict
    checks: list[CheckResult]
    tags: dict[str, str] = {}
    seconds: float | None = None
    tokens: int | None = None


class Report(msgspec.Struct):
    format: int
    suite: str | None
    summary: dict[Verdict, int]  # counts trials
    trials: list[TrialReport]

    @classmethod
    def of(cls, trials: list[TrialReport], suite: str | None = None) -> Self:
        counts = Counter(trial.verdict for trial in trials)
        return cls(FORMAT, suite, {verdict: counts[verdict] for verdict in VERDICTS}, trials)

    @property
    def verdict(self) -> Verdict:
        return overall({trial.verdict for trial in self.trials})

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self.verdict]
