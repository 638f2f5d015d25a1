"""Copies of one recording, and runs on nothing but its replies, which are one trial."""

from collections.abc import Sequence

import msgspec

from replay.reports.trial_report import TrialReport
from replay.verdicts import overall


def mark_copies(trials: Sequence[TrialReport]) -> list[TrialReport]:
    """Where copies disagree, as when one is cut short, the worst is the one that counts."""
    counted: dict[tuple[str | None, str], int] = {}
    for position, trial in enumerate(trials):
        if trial.sample:
            kept = trials[counted.setdefault((trial.case, trial.sample), position)]
            if overall({kept.verdict, trial.verdict}) != kept.verdict:
                counted[trial.case, trial.sample] = position
    marked = []
    for position, trial in enumerate(trials):
        original = counted.get((trial.case, trial.sample or ""), position)
        copy_of = None if original == position else trials[original].cassette
        marked.append(trial if copy_of == trial.copy_of else msgspec.structs.replace(trial, copy_of=copy_of))
    return marked
