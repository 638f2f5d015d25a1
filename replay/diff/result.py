"""What a diff says."""

import msgspec

from replay.diff.findings import Kind


class Difference(msgspec.Struct):
    a: str | None  # evidence ids
    b: str | None
    message: str
    kind: Kind
    step: int  # an index into `Diff.steps`: -1 before the first, and their number after the last
    housekeeping: bool = False  # a guess, which only puts it last


class Omission(msgspec.Struct):
    """Something that was set aside, or could not be compared."""

    what: str
    why: str
    a: str | None = None  # the evidence ids of the first
    b: str | None = None
    count: int = 1


class Diff(msgspec.Struct):
    same: bool | None  # None if nothing differs, but something could not be compared
    first_difference: Difference | None
    differences: list[Difference]
    steps: list[tuple[str | None, str | None]]  # the evidence ids of the calls and actions, aligned
    set_aside: list[Omission]
    not_compared: list[Omission]
    learned_from: list[str]  # the further good runs
