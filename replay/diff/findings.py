"""One way in which two runs are not known to be equal, before anything is set aside."""

from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Literal

from replay.diff.values import Mismatch

Kind = Literal[
    "tools",
    "description",
    "schema",
    "call",
    "action",
    "argument",
    "result",
    "effect",
    "page",
    "answer",
    "ending",
    "gap",
]


class Weight(IntEnum):
    LEADS = auto()  # the agent's steps and values, or a plain change in the site
    WORK = auto()  # its answer, and writes, which may also differ by timing
    FOLLOWS = auto()
    HOUSEKEEPING = auto()


class Leeway(Enum):
    """How far good runs can show a value to vary."""

    NONE = auto()
    SEEN = auto()  # it is one that a good run had
    IDS = auto()  # or differs in the words with digits that they differ in
    ANY = auto()


@dataclass(slots=True)
class Finding:
    kind: Kind
    step: int
    a: str | None  # evidence ids
    b: str | None
    what: Mismatch | str
    lead_in: str = ""
    weight: Weight = Weight.LEADS
    leeway: Leeway = Leeway.NONE
    spot: tuple[object, ...] = ()  # where it is in A, and so the same whichever run A is compared with
    incidental: bool = False  # part of the page or of housekeeping, which may well differ in a first run
    set_aside: str = ""  # why it is no difference
    unknown: str = ""  # why it could not be compared
    wording: str = ""  # in place of the two values

    @property
    def message(self) -> str:
        return self.wording or f"{self.lead_in}{self.what}"

    @property
    def subject(self) -> str:
        """Without its values."""
        return self.lead_in + (self.what if isinstance(self.what, str) else self.what.path)
