"""Trials sorted by case and by tag."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from replay.errors import InputError
from replay.reports.pass_rules import PassRule
from replay.reports.trial_report import TrialReport
from replay.text.words import suggestion

CellKey = tuple[str | None, str | None]  # a case and a group


@dataclass(frozen=True)
class Grouping:
    """How several runs are put together."""

    by: Sequence[str] = ()  # tags
    baseline: str | None = None  # the group that the others are compared with
    pass_rule: PassRule = "all"


def group_of(trial: TrialReport, tags: Sequence[str]) -> str | None:
    return " / ".join(trial.tags.get(tag, "(none)") for tag in tags) if tags else None


def by_cell(trials: Iterable[TrialReport], tags: Sequence[str]) -> dict[CellKey, list[TrialReport]]:
    cells: dict[CellKey, list[TrialReport]] = {}
    for trial in trials:
        cells.setdefault((trial.case, group_of(trial, tags)), []).append(trial)
    return cells


def require_tags(trials: Iterable[TrialReport], tags: Sequence[str]) -> None:
    """A misspelt tag would pool what was meant to be kept apart."""
    graded = [trial for trial in trials if trial.case and trial.cassette]
    known = sorted({tag for trial in graded for tag in trial.tags})
    for tag in tags if graded else ():
        if tag not in known:
            hint = suggestion(tag, known) if known else "set one with record --tag"
            raise InputError(f"no trial has the tag {tag!r}; {hint}")
