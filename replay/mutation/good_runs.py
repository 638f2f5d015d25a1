"""The runs that are given to `mutate`, by case, once it is sure that they pass."""

from collections.abc import Sequence
from pathlib import Path

from replay.errors import InputError
from replay.grading.trial import grade_trial
from replay.mutation.original import Original
from replay.suites.model import Case, Suite
from replay.trial.trial import Trial


def good_runs(
    suite: Suite, cassettes: Sequence[Path], chosen: Case | None, *, judged: bool
) -> dict[str, list[Original]]:
    """A judge that is about to be measured may fail a good run. That is a false alarm, and no error."""
    by_case: dict[str, list[Trial]] = {}
    for path in cassettes:
        trial = Trial.open(path)
        try:
            case = chosen or suite.case(trial.case)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        for result in grade_trial(suite, case, trial).checks:
            is_excused = result.kind == "judge" and (judged or result.verdict != "fail")
            if result.verdict != "pass" and not is_excused:
                raise InputError(
                    f"{path} does not pass case {case.id!r}, and only good runs can be altered; leave it out."
                    f" Its verdict is {result.verdict}: {result.message}"
                )
        by_case.setdefault(case.id, []).append(trial.starting_at(suite.start_url(case)))
    return {name: Original.all_of(trials) for name, trials in by_case.items()}
