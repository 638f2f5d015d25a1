"""The further runs from which a diff may learn what varies."""

import os
from collections.abc import Iterable

from replay.diff.result import Omission
from replay.files.locations import PathName, is_remote, location, require_cassettes
from replay.trial.trial import Trial


def open_runs(given: Iterable[Trial | PathName]) -> list[Trial]:
    """Trials, cassettes and folders of them."""
    if isinstance(given, str | os.PathLike | Trial) or is_remote(given):
        given = [given]  # type: ignore[list-item]
    return [
        trial
        for each in given
        for trial in (
            [each] if isinstance(each, Trial) else map(Trial.open, require_cassettes([location(each)]))
        )
    ]


def good_runs(given: Iterable[Trial | PathName], a: Trial, b: Trial) -> tuple[list[Trial], list[Omission]]:
    """Those that can teach, and why the others cannot."""
    good, unused = [], []
    # A folder may well hold the two runs, and B must not vouch for itself.
    known = {a.cassette.started.identity, b.cassette.started.identity}
    for trial in open_runs(given):
        if (identity := trial.cassette.started.identity) in known:
            continue
        known.add(identity)
        if a.case and trial.case and trial.case != a.case:
            unused.append(Omission(str(trial.cassette.path), "not learned from: it is of another case"))
        elif not trial.finished:
            unused.append(Omission(str(trial.cassette.path), "not learned from: it did not finish"))
        else:
            good.append(trial)
    return good, unused
