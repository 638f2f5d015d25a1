"""How the verdicts compare with a person's labels."""

import json
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec

from replay.reports.agreement import Agreement
from replay.reports.causes import cause_of
from replay.reports.trial_report import Label, TrialReport
from replay.text.words import natural_order
from replay.verdicts import Verdict, overall

_MOST_CHARACTERS = 200
_Key = tuple[str, str | None, int | None]  # a kind, and the case and position of one check


class CheckAgreement(msgspec.Struct):
    """Of one check, or without `case` of all the checks of its kind, taken together in each trial."""

    kind: str
    case: str | None
    check: int | None  # its position, from 0
    expects: str
    agreement: Agreement
    differs: list[str]  # the cassettes that it decided against their label


class Disagreement(msgspec.Struct):
    case: str | None
    cassette: str
    label: Literal["pass", "fail"]
    verdict: Verdict
    cause: str  # of a verdict other than `pass`
    note: str


class Labelled(msgspec.Struct):
    trials: int
    unlabelled: int
    verdict: Agreement
    checks: list[CheckAgreement]
    differences: list[Disagreement]  # missed faults, then false alarms, then the undecided


class _Ruled(NamedTuple):
    trial: TrialReport
    label: Label
    verdict: Verdict

    @property
    def is_wrong(self) -> bool:
        return {self.verdict, self.label.verdict} == {"pass", "fail"}


def against_labels(trials: Sequence[TrialReport]) -> Labelled | None:
    """None if no trial has a label. Copies of one recording count once."""
    if not any(trial.label for trial in trials):
        return None
    recordings: dict[object, TrialReport] = {}
    for trial in sorted(trials, key=lambda trial: not trial.counts):
        if trial.cassette is not None:
            recordings.setdefault((trial.case, trial.recording or trial.cassette), trial)
    ruled = [_Ruled(trial, trial.label, trial.verdict) for trial in recordings.values() if trial.label]
    differing = sorted(
        (each for each in ruled if each.verdict != each.label.verdict),
        key=lambda each: (not each.is_wrong, each.verdict != "pass"),
    )
    return Labelled(
        len(ruled),
        len(recordings) - len(ruled),
        _agreement(ruled),
        list(_checks(ruled)),
        list(map(_disagreement, differing)),
    )


def _agreement(ruled: Sequence[_Ruled]) -> Agreement:
    return Agreement.of(
        on_faulty=(each.verdict for each in ruled if each.label.verdict == "fail"),
        on_good=(each.verdict for each in ruled if each.label.verdict == "pass"),
    )


def _checks(ruled: Sequence[_Ruled]) -> Iterator[CheckAgreement]:
    """First each kind that has several checks, since one case may have too few trials for a rate."""
    by_check: dict[_Key, list[_Ruled]] = {}
    by_kind: dict[str, list[_Ruled]] = {}
    for each in sorted(ruled, key=lambda each: natural_order(each.trial.case or "")):
        verdicts: dict[str, set[Verdict]] = {}
        for at, check in enumerate(each.trial.checks):
            if check.kind != "trial":
                by_check.setdefault((check.kind, each.trial.case, at), []).append(
                    each._replace(verdict=check.verdict)
                )
                verdicts.setdefault(check.kind, set()).add(check.verdict)
        for kind, given in verdicts.items():
            by_kind.setdefault(kind, []).append(each._replace(verdict=overall(given)))
    kinds = [kind for kind, _, _ in by_check]
    pooled: dict[_Key, list[_Ruled]] = {
        (kind, None, None): by_kind[kind] for kind in sorted(by_kind) if kinds.count(kind) > 1
    }
    for (kind, case, position), members in (pooled | by_check).items():
        differs = [each.trial.cassette or "" for each in members if each.is_wrong]
        expects = "" if position is None else _expects(members[0].trial, position)
        yield CheckAgreement(kind, case, position, expects, _agreement(members), differs)


def _expects(trial: TrialReport, position: int) -> str:
    expected = trial.checks[position].expected
    text = expected if isinstance(expected, str) else json.dumps(expected, ensure_ascii=False, default=str)
    return "" if expected is None else text[:_MOST_CHARACTERS] + "…" * (len(text) > _MOST_CHARACTERS)


def _disagreement(ruled: _Ruled) -> Disagreement:
    trial, label, verdict = ruled
    cause = "" if verdict == "pass" else cause_of(trial).words
    return Disagreement(trial.case, trial.cassette or "", label.verdict, verdict, cause, label.note)
