"""The differences between two runs, with what the agent did first and with noise set aside."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from replay.diff.comparison import Comparison
from replay.diff.findings import Finding, Weight
from replay.diff.good_runs import good_runs
from replay.diff.result import Diff, Difference, Omission
from replay.diff.routines import Routines
from replay.diff.run import Run
from replay.diff.steps import ids_of
from replay.diff.values import Mismatch
from replay.diff.variation import Variation
from replay.files.locations import PathName, location
from replay.trial.noise import Noise
from replay.trial.trial import Trial

if TYPE_CHECKING:
    from replay.suites.model import Suite

_ORDER = {
    kind: rank
    for rank, kind in enumerate(("tools", "description", "schema", "call", "action", "argument", "result"))
}
_BY_ITS_LOOK = "a time, a port or an id of the run's own"
_WORD = re.compile(r"\w+(?:[.-]\w+)*")


def diff(
    a: Trial | PathName,
    b: Trial | PathName,
    *,
    noise: Iterable[Trial | PathName] = (),
    suite: "Suite | None" = None,
    until: float = math.inf,
) -> Diff:
    """How run B differs from run A.

    `noise` are further good runs, or folders of them: they and A show what varies. What `suite` ignores is
    left out. With `until`, only what A did before that moment counts, and the endings are not compared.
    """
    a, b = (each if isinstance(each, Trial) else Trial.open(location(each)) for each in (a, b))
    good, unused = good_runs(noise, a, b)
    first, second, *further = _runs(a, b, good, suite)
    routines, variation = Routines([first, *further]), Variation(first)
    for run in further:
        variation.learn(run, list(Comparison(first, run, routines, Variation(first), until).findings()))
    comparison = Comparison(first, second, routines, variation, until)
    findings = list(comparison.findings())
    for finding in findings:
        excuse = finding.what.excuse if isinstance(finding.what, Mismatch) else None
        if excuse == "unknown":
            finding.unknown = "redacted"
        elif not (finding.set_aside or finding.unknown):
            finding.set_aside = _BY_ITS_LOOK if excuse else variation.excuse(finding, second)
    found = [
        Difference(each.a, each.b, each.message, each.kind, each.step, each.weight is Weight.HOUSEKEEPING)
        for each in _in_order([each for each in findings if not (each.set_aside or each.unknown)])
    ]
    # What was learned, or is the agent's, is what a person most needs to see.
    findings.sort(key=lambda each: (each.set_aside == _BY_ITS_LOOK, each.kind != "argument", each.weight))
    unknown = _omissions((each, each.unknown) for each in findings)
    return Diff(
        same=False if found else None if unknown else True,
        first_difference=found[0] if found else None,
        differences=found,
        steps=list(map(ids_of, comparison.pairs)),
        set_aside=unused + _omissions((each, each.set_aside) for each in findings),
        not_compared=unknown,
        learned_from=[str(trial.cassette.path) for trial in good],
    )


def _runs(a: Trial, b: Trial, good: Sequence[Trial], suite: "Suite | None") -> list[Run]:
    # What looks random is data if both runs came across it, or if every good run did.
    lasting = Noise.among([a, b])[0].lasting | (Noise.among([a, *good])[0].lasting if good else frozenset())
    trials = [a, b, *good]
    offline = any(trial.cassette.started.provenance.get("offline") for trial in trials)
    return [Run(trial, replace(Noise.of(trial), lasting=lasting), suite, offline) for trial in trials]


def _in_order(found: list[Finding]) -> list[Finding]:
    """By weight, then as they came about. A number in a result leads if it turns up in what the agent did."""
    found.sort(key=lambda each: (each.step, _ORDER.get(each.kind, len(_ORDER))))
    later: set[str] = set()
    for each in reversed(found):
        words = _differing_words(each)
        if each.kind == "result" and words & later:
            each.weight = Weight.LEADS
        if each.weight <= Weight.WORK:
            later |= words
    return sorted(found, key=lambda each: each.weight)


def _differing_words(finding: Finding) -> set[str]:
    if isinstance(what := finding.what, str):
        return set(_WORD.findall(what))
    return set(_WORD.findall(str(what.a))) ^ set(_WORD.findall(str(what.b)))


def _omissions(reasons: Iterable[tuple[Finding, str]]) -> list[Omission]:
    """One for each thing, however many items of a list or repeats of a write it stands for."""
    merged: dict[tuple[str, str], Omission] = {}
    for finding, why in reasons:
        if why:
            what = re.sub(r"\[\d+\]", "[]", finding.subject)
            merged.setdefault((what, why), Omission(what, why, finding.a, finding.b, 0)).count += 1
    return list(merged.values())
