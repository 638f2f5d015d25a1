"""From a suite and cassettes to a report. Cassettes are read one at a time."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from replay.cassette.records import Json
from replay.checks.check import Check
from replay.checks.judge import Judge
from replay.checks.verdicts import CheckError, CheckResult, Verdict
from replay.errors import CdprecorderError, InputError
from replay.judge.convening import convene
from replay.judge.settings import Judging, Panel
from replay.reports.grouping import Grouping, group_of
from replay.reports.measures import report_on
from replay.reports.model import Report, TrialReport
from replay.reports.places import find_places
from replay.suites.model import Case, Suite
from replay.terminal_text import one_line
from replay.trial.trial import Trial

PathName = str | os.PathLike[str]

_NO_CLIENT = "no client connected, so nothing was recorded; the agent must connect to CDP_URL"
_MOST_ACTUAL_BYTES = 20_000
_MOST_ITEMS = 50
_MOST_CHARACTERS = 500


def grade(
    suite: Suite,
    paths: PathName | Iterable[PathName],
    *,
    case: str | None = None,
    grouping: Grouping | None = None,
    judging: Judging | None = None,
    progress: Callable[[Sequence[Path]], Iterable[Path]] = iter,
) -> Report:
    """Grade cassettes, and folders of them. `case` overrides the case that each one names.

    A lone cassette that cannot be graded raises `InputError`; among several, it is one `error`.
    """
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
    chosen = None if case is None else suite.case(case)
    cassettes = find_cassettes(given)
    if grouping and grouping.by:
        _require_groups(suite, cassettes, chosen, grouping)
    panel = convene(suite, cassettes, chosen, judging)
    has_folder = any(path.is_dir() for path in given)
    trials = []
    for path in progress(cassettes):
        try:
            trials.append(grade_cassette(suite, path, chosen, panel))
        except InputError as error:
            if len(cassettes) == 1 and not has_folder:
                raise
            trials.append(_ungraded(chosen, one_line(str(path)), "error", one_line(str(error))))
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
            trial = _ungraded(case, None, "unknown", f"there is no cassette for this case{where}")
            trial.tags = case.tags | dict(zip(recorded, values, strict=False))
            yield trial


def find_cassettes(paths: Iterable[Path]) -> list[Path]:
    """The files that are named, and the cassettes at any depth in the folders, each once."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110 - unlike `Path.exists`, it never raises
            raise InputError(f"{path}: no such file or folder")
        real = path.resolve()
        if path.is_dir():
            for folder, subfolders, names in os.walk(path, onerror=_refuse_folder):
                subfolders.sort()
                real_folder = Path(folder).resolve()
                for name in sorted(name for name in names if _is_cassette(name)):
                    found.setdefault(real_folder / name, Path(folder, name))
        else:
            found.setdefault(real, path)
    return list(found.values())


def _is_cassette(name: str) -> bool:
    return name.endswith(".cassette") and not name.startswith("._")  # macOS leaves these in archives


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"cannot read {error.filename}: {error.strerror}")


def grade_cassette(
    suite: Suite, path: Path, case: Case | None = None, panel: Panel | None = None
) -> TrialReport:
    trial = Trial.open(path)
    named = trial.case
    try:
        case = case or suite.case(named)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return grade_trial(suite, case, trial, panel)


def grade_trial(suite: Suite, case: Case, trial: Trial, panel: Panel | None = None) -> TrialReport:
    panel = panel or Panel.of(suite.judge)
    results = [_run(check, trial, panel) for check in case.checks]
    if not results:
        results.append(CheckResult("unknown", "this case has no checks", [], "trial"))
    if ending := _ending(suite, case, trial):
        results.append(ending)
    return report_on(case, trial, results)


def _run(check: Check, trial: Trial, panel: Panel) -> CheckResult:
    try:
        if trial.connected:
            result = check.grade(trial, panel) if isinstance(check, Judge) else check.grade(trial)
        else:
            result = CheckResult("unknown", _unconnected(trial), [])
        if result.verdict == "pass" and not trial.reached_a_site:
            result = CheckResult(
                "unknown", "no page loaded and no tool was offered, so this holds of nothing", []
            )
        result.actual = _bounded(result.actual)
    except (CheckError, CdprecorderError) as error:
        result = CheckResult("error", str(error), [])
    except Exception as error:  # one broken check must not cost the other verdicts
        result = CheckResult("error", f"the check broke: {error!r}", [])
    result.kind, result.expected = check.kind, check.expected
    return result


def _unconnected(trial: Trial) -> str:
    return _NO_CLIENT if trial.ended else "the recording was cut off before a client connected to CDP_URL"


def _ending(suite: Suite, case: Case, trial: Trial) -> CheckResult | None:
    ended = trial.ended
    if ended is None or ended.reason not in ("agent_failed", "environment_failed", "call_failed", "budget"):
        return None
    evidence = [call.id for call in trial.calls[-1:]]
    detail = f": {ended.detail}" if ended.detail else ""
    if ended.reason == "agent_failed":
        code = f" with exit code {ended.exit_code}" if ended.exit_code else ""
        return CheckResult("error", f"the agent failed{code}{detail}", evidence, "trial")
    if ended.reason == "environment_failed":
        return CheckResult("error", ended.detail, evidence, "trial")
    if ended.reason == "call_failed":
        return CheckResult("fail", f"a call failed{detail}", evidence, "trial")
    if suite.limits_of(case).running_out == "fail":
        return CheckResult("fail", f"a limit stopped the trial{detail}", evidence, "trial")
    return None


def _ungraded(case: Case | None, cassette: str | None, verdict: Verdict, message: str) -> TrialReport:
    return TrialReport(
        case.id if case else None, cassette, verdict, [CheckResult(verdict, message, [], "trial")]
    )


def _bounded(actual: Json) -> Json:
    """A report outlives its cassettes, so it must not hold on to their large values."""
    return actual if len(msgspec.json.encode(actual)) <= _MOST_ACTUAL_BYTES else _shortened(actual, depth=5)


def _shortened(value: Json, depth: int) -> Json:
    if isinstance(value, str) and len(value) > _MOST_CHARACTERS:
        return f"{value[:_MOST_CHARACTERS]}… ({len(value) - _MOST_CHARACTERS:,} more characters)"
    if not isinstance(value, list | dict):
        return value
    kept = _MOST_ITEMS if depth else 0
    more = [f"… ({len(value) - kept:,} more items)"] if len(value) > kept else []
    if isinstance(value, list):
        return [_shortened(item, depth - 1) for item in value[:kept]] + more
    return {key: _shortened(value[key], depth - 1) for key in list(value)[:kept]} | dict.fromkeys(more)
