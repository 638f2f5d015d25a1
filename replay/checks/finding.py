"""What a check found. The grader makes a verdict of it."""

import msgspec

from replay.cassette.records import Json
from replay.checks.truth import Truth
from replay.verdicts import Violation


class Finding(msgspec.Struct, gc=False):
    holds: Truth  # if None, the message says why
    message: str
    evidence: list[str] = []
    # It rests only on records that are present, so nothing that a gap hides could turn it round.
    witnessed: bool = False
    in_doubt: str = ""  # the words before a gap's description, if not "MESSAGE, but"
    code: str = ""  # of a failure, where its kind of check can fail in several ways
    subject: str = ""  # of a failure: what went wrong, with none of the trial's values
    actual: Json = None
    score: float | None = None
    critics: dict[str, float] = {}
    warning: bool = False
    reached: bool | None = None
    harms: list[str] = []
    violations: list[Violation] = []
