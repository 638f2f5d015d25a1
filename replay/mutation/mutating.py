"""From a suite and good runs to the faults that it would miss."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from replay.checks.budget import Budget
from replay.checks.check import Check
from replay.checks.effects.globs import glob_matches
from replay.checks.evidence import Settings
from replay.checks.judge import Judge
from replay.files.locations import PathName, locations, require_cassettes
from replay.grading.trial import run_check, settings_for
from replay.judge.settings import Judging, Panel
from replay.mutation.faults import faults_of
from replay.mutation.good_runs import good_runs
from replay.mutation.harmless import harmless_changes
from replay.mutation.judges import Scores, ask_about, judges_of
from replay.mutation.mutant import Mutant, Untried
from replay.mutation.original import Original
from replay.mutation.remedies import Remedies
from replay.mutation.result import Miss, Mutations, Tried
from replay.suites.model import Case, Suite
from replay.text.words import plural
from replay.trial.trial import Trial
from replay.verdicts import CheckResult

_EFFORT, _EFFORT_OF_A_FIRST_LOOK = 10_000, 1_000


class _Scope(NamedTuple):
    most_runs: int | None
    effort: int | None
    faults_only: bool = False  # no suggestions, and no harmless changes


class _Plan(NamedTuple):
    scope: _Scope
    case: Case
    originals: list[Original]
    faults: list[Mutant]
    harmless: list[Mutant]
    untried: list[Untried]

    def trials(self) -> Iterator[tuple[Case, Callable[[], Trial]]]:
        yield from ((self.case, partial(getattr, each, "trial")) for each in self.originals)
        yield from ((self.case, each.trial) for each in (*self.faults, *self.harmless))


def mutate(
    suite: Suite,
    paths: PathName | Iterable[PathName],
    *,
    case: str | None = None,
    judging: Judging | None = None,
    most_runs: int | None = None,
    everywhere: bool = False,
) -> Mutations:
    """Alter each good run in memory, grade it again, and give the faults that still pass.

    A run that does not pass raises `InputError`. Without `judging`, judges catch nothing. `most_runs` bounds how
    many runs of each case are altered; a suggestion must still pass them all. In a long run only some values and
    writes are tried, unless `everywhere`.
    """
    return _mutate(suite, paths, case, judging, _Scope(most_runs, None if everywhere else _EFFORT))


def first_look(suite: Suite, paths: Iterable[PathName], case: str | None = None) -> Mutations:
    """Quick enough for the end of another command: one run of each case, and its faults only."""
    return _mutate(suite, paths, case, None, _Scope(1, _EFFORT_OF_A_FIRST_LOOK, faults_only=True))


def _mutate(
    suite: Suite,
    paths: PathName | Iterable[PathName],
    case: str | None,
    judging: Judging | None,
    scope: _Scope,
) -> Mutations:
    given, chosen = locations(paths), None if case is None else suite.case(case)
    cassettes, judging = require_cassettes(given), judging if judging and judging.models else None
    by_case = good_runs(suite, cassettes, chosen, judged=judging is not None)
    plans = [_plan(each, by_case[each.id], scope) for each in suite.cases if each.id in by_case]
    panel = Panel.of(suite.judge, judging)
    if judging:
        ask_about((each for plan in plans for each in plan.trials()), panel, judging)
    found, scores = Mutations(suite=suite.name, runs=len(cassettes)), Scores()
    for plan in plans:
        accepted = suite.accepted_misses | plan.case.accepted_misses
        _Grading(plan, settings_for(suite, plan.case, panel), scores if judging else None, found).run(
            accepted
        )
    found.judges = scores.rates
    if scores.errors:
        found.notes.append(f"{plural(len(scores.errors), 'ruling')} could not be had: {scores.errors[0]}")
    absent = [each.id for each in suite.cases if each.id not in by_case and not chosen]
    if absent:
        found.notes.append(f"no run was given for {', '.join(absent)}")
    found.incomplete = bool(scores.errors or (absent and set(given) != set(cassettes)))
    found.notes += _needless(suite, [plan.case for plan in plans], found, whole=not (absent or chosen))
    return found


def _plan(case: Case, originals: list[Original], scope: _Scope) -> _Plan:
    for original in (altered := originals[: scope.most_runs]):
        original.effort = scope.effort
    tried = [each for original in altered for each in faults_of(original)]
    harmless = [each for original in altered if not scope.faults_only for each in harmless_changes(original)]
    faults = [each for each in tried if isinstance(each, Mutant)]
    untried = [each for each in tried if isinstance(each, Untried)]
    return _Plan(scope, case, originals, faults, harmless, untried)


class _Grading:
    def __init__(self, plan: _Plan, settings: Settings, scores: Scores | None, found: Mutations) -> None:
        self._plan, self._case, self._settings, self._scores, self._found = (
            plan,
            plan.case,
            settings,
            scores,
            found,
        )
        self._remedies = Remedies(plan.originals, settings)
        self._checks = {original: self._checks_for(original) for original in plan.originals}

    def _checks_for(self, original: Original) -> list[Check]:
        """A judge that does not pass the good run would fail its mutants too, whatever their fault."""
        case, judges = self._case, judges_of(self._case)
        exact = [check for check in case.checks if not isinstance(check, Judge)]
        if not self._scores:
            return exact
        self._scores.count(case, original.trial, self._settings, is_good=True)
        fair = [each for each in judges if run_check(each, original.trial, self._settings).verdict == "pass"]
        if len(fair) < len(judges):
            path = original.trial.cassette.path
            self._found.notes.append(f"a judge does not pass {path}, so it catches none of that run's faults")
        return [*exact, *fair]

    def run(self, accepted: dict[str, str]) -> None:
        found, plan = self._found, self._plan
        found.mutants += len(plan.faults) + len(plan.harmless)
        if judges_of(self._case) and not self._scores:
            found.notes.append(
                f"the judges of {self._case.id} were not asked, so they catch nothing; use --judge-model"
            )
        tried = _by_name(plan.faults)
        for name, mutants in tried.items():
            results = [(each, self._objection(each, is_good=False)) for each in mutants]
            passing = [each for each, result in results if not result]
            mutant, result = next(((a, b) for a, b in results if b and b.verdict != "fail"), results[0])
            if passing and (
                reason := next((why for key, why in accepted.items() if _accepts(key, name)), None)
            ):
                found.accepted.append(self._tried(passing[0], reason))
            elif passing:
                found.missed.append(self._miss(passing))
            elif result:
                found.caught += result.verdict == "fail"
                (found.caught_faults if result.verdict == "fail" else found.undecided).append(
                    self._objected(mutant, result)
                )
        for mutants in _by_name(plan.harmless).values():
            results = [(each, self._objection(each, is_good=True)) for each in mutants]
            found.harmless += 1
            found.brittle += [self._objected(mutant, result) for mutant, result in results if result][:1]
        untried = {each.name: each.reason for each in plan.untried if each.name not in tried}
        found.untried += [Tried(case=self._case.id, fault=name, reason=why) for name, why in untried.items()]

    def _objection(self, mutant: Mutant, *, is_good: bool) -> CheckResult | None:
        """The first failure, else the first doubt. None if the mutant passes."""
        trial, doubt = mutant.trial(), None
        if self._scores:
            self._scores.count(self._case, trial, self._settings, is_good=is_good)
        for check in self._checks[mutant.original]:
            if not (is_good and isinstance(check, Budget)):  # to limit pauses and reads is its purpose
                result = run_check(check, trial, self._settings)
                if result.verdict == "fail":
                    return result
                doubt = doubt or (result if result.verdict != "pass" else None)
        return doubt

    def _tried(self, mutant: Mutant, reason: str) -> Tried:
        path = str(mutant.original.trial.cassette.path)
        return Tried(
            case=self._case.id, fault=mutant.name, example=mutant.example, cassette=path, reason=reason
        )

    def _objected(self, mutant: Mutant, result: CheckResult) -> Tried:
        return self._tried(mutant, f"{result.kind} gives {result.verdict}: {result.message}")

    def _miss(self, passing: Sequence[Mutant]) -> Miss:
        first = passing[0]
        remedy = None if self._plan.scope.faults_only else self._remedies.against(passing)
        return Miss(
            case=self._case.id,
            fault=first.name,
            example=first.example,
            cassette=str(first.original.trial.cassette.path),
            suggestion=remedy.check if remedy else None,
            ignore_timers=bool(remedy and remedy.ignores_timers),
        )


def _by_name(mutants: Iterable[Mutant]) -> dict[str, list[Mutant]]:
    named: dict[str, list[Mutant]] = {}
    for mutant in mutants:
        named.setdefault(mutant.name, []).append(mutant)
    return named


def _accepts(written: str, fault: str) -> bool:
    """A fault's name, a glob for it, or the words before its colon."""
    written = " ".join(written.split())
    return written == fault.partition(":")[0] or written == fault or bool(glob_matches(written, fault))


def _needless(suite: Suite, cases: Sequence[Case], found: Mutations, *, whole: bool) -> Iterator[str]:
    """A misspelt name accepts nothing, and should say so."""
    written = [(case.id, key) for case in cases for key in case.accepted_misses]
    for case, key in [*written, *((None, key) for key in suite.accepted_misses if whole)]:
        if not any(case in (None, each.case) and _accepts(key, each.fault) for each in found.accepted):
            yield f"`accepted_misses` has {key!r}, but no such fault is missed"
