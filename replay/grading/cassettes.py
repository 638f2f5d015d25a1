"""Grading files and folders. Each process holds one cassette at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from replay.errors import InputError
from replay.files.locations import PathName, is_folder, locations, require_cassettes
from replay.grading.batches import Job, on_a_cluster, on_this_machine
from replay.grading.places import find_places
from replay.grading.trial import ungraded
from replay.judge.settings import Judging
from replay.labels.matching import attach, match
from replay.labels.sheet import read_rows
from replay.reports.grouping import Grouping, group_of
from replay.reports.model import Report
from replay.reports.sharing import SharedValues
from replay.reports.trial_report import TrialReport
from replay.suites.model import Case, Suite
from replay.text.terminal import one_line
from replay.trial.trial import Trial


def grade(
    suite: Suite,
    paths: PathName | Iterable[PathName],
    *,
    case: str | None = None,
    grouping: Grouping | None = None,
    judging: Judging | None = None,
    labels: PathName | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Callable[[Iterable[TrialReport], int], Iterable[TrialReport]] = lambda trials, total: trials,
) -> Report:
    """Grade cassettes, and folders and packs of them. `case` overrides the case that each one names.

    `labels` is a CSV of a person's verdicts, with which the report compares its own.
    A lone cassette that cannot be graded raises `InputError`; among several, it is one `error`.
    A large job uses `jobs` processes, by default one for each core, or the Dask scheduler at `cluster`.
    """
    given = locations(paths)
    chosen = None if case is None else suite.case(case)
    cassettes = require_cassettes(given)
    if grouping and grouping.by:
        _require_groups(suite, cassettes, chosen, grouping)
    # Before a judge is paid.
    labelled = match(read_rows(Path(labels)), [one_line(str(path)) for path in cassettes]) if labels else {}
    has_folder = any(is_folder(path) for path in set(given).difference(cassettes))
    job = Job(suite, case, judging=judging, lone=len(cassettes) == 1 and not has_folder)
    graded = (
        on_this_machine(job, cassettes, jobs) if cluster is None else on_a_cluster(job, cassettes, cluster)
    )
    trials = list(map(SharedValues().compacted, progress(graded, len(cassettes))))
    attach(labelled, trials)
    if has_folder:
        trials += list(_missing([chosen] if chosen else suite.cases, trials, grouping.by if grouping else ()))
    report = Report.of(trials, suite.name, grouping)
    report.places = find_places(suite)
    return report


def _require_groups(suite: Suite, cassettes: Sequence[Path], chosen: Case | None, grouping: Grouping) -> None:
    """Refuse a misspelt tag or group before a judge is paid. It reads only until it has seen them all."""
    seen, tags, has_baseline = [], set(grouping.by), grouping.baseline is None
    for path in cassettes:
        with suppress(InputError):  # grading reports it
            trial = Trial.open(path)
            case = chosen or suite.case(trial.case)
            seen.append(TrialReport(case.id, str(path), "unknown", [], tags=case.tags | trial.tags))
            tags -= seen[-1].tags.keys()
            has_baseline = has_baseline or group_of(seen[-1], grouping.by) == grouping.baseline
        if has_baseline and not tags:
            return
    Report.of(seen, grouping=grouping)


def _missing(
    cases: Sequence[Case], trials: Sequence[TrialReport], by: Sequence[str]
) -> Iterator[TrialReport]:
    """An `unknown` for each case that a group has no cassette for."""
    own = {case.id: case.tags for case in cases}
    runs = [(trial.case, trial.tags) for trial in trials if trial.case]
    # A tag that only cases set divides the cases; it asks for no more runs.
    recorded = [tag for tag in by if any(tags.get(tag) != own[case].get(tag) for case, tags in runs)]
    present = {(case, tuple(tags.get(tag, "") for tag in recorded)) for case, tags in runs}
    groups = sorted({values for _, values in present if all(values)}) if recorded else []
    graded = {case for case, _ in runs}
    for case in cases:
        absent = [values for values in groups if (case.id, values) not in present]
        for values in absent if groups or case.id in graded else [()]:
            where = f" in {' / '.join(values)}" if values else ""
            trial = ungraded(case, None, "unknown", f"there is no cassette for this case{where}")
            trial.tags = case.tags | dict(zip(recorded, values, strict=False))
            yield trial
