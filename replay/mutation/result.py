"""What `mutate` found. Its JSON has exactly this shape."""

import msgspec

from replay.cassette.records import Json
from replay.reports.agreement import Agreement


class Tried(msgspec.Struct, kw_only=True):
    case: str
    fault: str
    example: str = ""  # what was done to `cassette`
    cassette: str | None = None
    reason: str = ""  # what the check said, or why the suite accepts it, or why it was not tried


class Miss(Tried, kw_only=True):
    suggestion: Json = None  # a check that passes every good run and fails it; None if there is none
    ignore_timers: bool = False  # the suggestion needs `ignore: [timer]` in the suite


class JudgeRates(Agreement, kw_only=True):
    model: str
    case: str | None  # None, like `criteria`, for all of that model's rulings together
    criteria: str | None


class Mutations(msgspec.Struct, kw_only=True):
    """Faults are counted by name. One is missed if any of its mutants passes, in any run."""

    suite: str | None
    runs: int
    mutants: int = 0
    caught: int = 0
    missed: list[Miss] = []
    accepted: list[Tried] = []
    undecided: list[Tried] = []  # they do not pass, but no check fails them
    untried: list[Tried] = []
    harmless: int = 0
    brittle: list[Tried] = []  # harmless changes that do not pass
    judges: list[JudgeRates] = []
    notes: list[str] = []
    incomplete: bool = False  # a case had no run, or a judge gave no verdict
    caught_faults: list[Tried] = []

    @property
    def exit_code(self) -> int:
        return 1 if self.missed else 3 if self.incomplete else 0
