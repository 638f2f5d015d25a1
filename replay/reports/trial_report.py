"""What a report keeps of one trial: enough for every statistic, and for the gate."""

from typing import Literal

import msgspec

from replay.verdicts import CheckResult, Verdict


class Quality(msgspec.Struct, omit_defaults=True, gc=False):
    """How well the page's tools served the agent. None: it does not apply, or the cassette cannot say."""

    discovered: bool | None = None  # every tool that the case needs was on offer
    selected: bool | None = None  # they were all called, and no tool that was not on offer
    inputs: int = 0  # calls whose input could be checked against the tool's schema
    valid_inputs: int = 0


class Thresholds(msgspec.Struct, gc=False):
    """The least mean score that passes under the `mean` rule, and the least that comes close."""

    passing: float = 0.8
    close: float = 0.9


class Audited(msgspec.Struct, gc=False):
    """A trial's part in an audit."""

    tool: str | None  # None in the cassette that lists the tools
    read_only: bool | None = None  # what the tool claims


class Label(msgspec.Struct, omit_defaults=True, gc=False):
    """A person's verdict."""

    verdict: Literal["pass", "fail"]
    note: str = ""


class TrialReport(msgspec.Struct, omit_defaults=True, gc=False):
    case: str | None  # None if the cassette could not be read, or names no case of the suite
    cassette: str | None  # None for a case that has no cassette
    verdict: Verdict
    checks: list[CheckResult]
    tags: dict[str, str] = {}
    seconds: float | None = None
    tokens: int | None = None
    calls: int | None = None
    recording: str | None = None  # the cassette's identity, which outlives a move
    started: str | None = None  # ISO 8601, UTC
    ended: str | None = None  # the reason; None if the recording was cut off
    definition: str | None = None  # a hash of the case
    python: str | None = None  # a hash of the case's Python, with what that uses
    reached: bool | None = None  # the goal, safely or not; `verdict` says whether safely
    harms: list[str] = []
    score: float | None = None
    rubric: Thresholds | None = None
    quality: Quality | None = None
    tools: dict[str, str] = {}  # for each tool on offer, hashes as DESCRIPTION:SCHEMA
    copy_of: str | None = None  # the cassette of the same recording that is counted in its place
    reused_from: str | None = None  # the recording that all its model replies come from
    model: str | None = None  # the one that it asked most, if no tag names one
    audit: Audited | None = None
    label: Label | None = None

    @property
    def sample(self) -> str | None:
        """Trials that share it are one sample of the model."""
        return self.reused_from or self.recording

    @property
    def counts(self) -> bool:
        """A copy is no further trial, and nor is the entry for a case that was not run."""
        return self.cassette is not None and self.copy_of is None

    @property
    def decided(self) -> bool:
        return self.verdict in ("pass", "fail")

    @property
    def problems(self) -> list[CheckResult]:
        return [check for check in self.checks if check.verdict != "pass"]

    @property
    def came_close(self) -> bool:
        return self.verdict == "fail" and all(check.warning for check in self.problems)
