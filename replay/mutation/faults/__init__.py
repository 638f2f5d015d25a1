"""The faults that real agents and sites make. Each module yields the mutants of one good run."""

from collections.abc import Iterator

from replay.mutation.faults import answers, boxes, failures, further_writes, stopping_early, wrong_values
from replay.mutation.mutant import Mutant, Untried
from replay.mutation.original import Original


def faults_of(original: Original) -> Iterator[Mutant | Untried]:
    for module in (stopping_early, wrong_values, boxes, further_writes, failures, answers):
        yield from module.mutants(original)
