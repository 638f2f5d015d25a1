"""One way in which a good run could have gone otherwise."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from replay.cassette.records import Json
from replay.mutation.edits.edit import Edit
from replay.mutation.original import Original
from replay.trial.trial import Trial


class Mutant(NamedTuple):
    """It is made anew each time, since a few hundred trials would fill the memory."""

    original: Original
    name: str  # of the fault or the harmless change. It holds no id, so that a suite can accept it.
    example: str  # what was done to this run
    alter: Callable[[Edit], None]
    remedies: Sequence[Json] = ()  # checks that are worth trying on it first

    def trial(self) -> Trial:
        self.alter(edit := Edit(self.original))
        return edit.trial()


class Untried(NamedTuple):
    name: str
    reason: str
