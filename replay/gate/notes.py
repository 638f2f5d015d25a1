"""What the gate points out without failing."""

from collections.abc import Iterator, Sequence

from replay.gate.measures import HARM
from replay.gate.pairs import Pair
from replay.reports import wording
from replay.reports.gate_result import ComparedCell, Regression
from replay.reports.model import Report
from replay.reports.trial_report import TrialReport

_MOST_CASES = 3


def notes(
    candidate: Report,
    baseline: Report,
    pairs: Sequence[Pair],
    cells: Sequence[ComparedCell],
    tolerated: Sequence[Regression],
) -> Iterator[str]:
    old, new = ([trial.started for trial in each.trials if trial.started] for each in (baseline, candidate))
    if old and new and max(new) < min(old):
        yield "the candidate was recorded before the baseline; are the two reports swapped?"
    for name, report in (("baseline", baseline), ("candidate", candidate)):
        if report.copies:
            yield f"in the {name}, {wording.copies(report.copies)}"
        if again := sum(trial.reused_from is not None for trial in report.trials):
            yield f"in the {name}, {wording.reused(again)}; the times leave out the model's"
    for cell in cells:
        if cell.status == "added" and cell.candidate and cell.candidate.verdicts["fail"]:
            name = wording.label(cell.case, cell.group)
            yield f"{name} passes only {cell.candidate.passed}, but is new, so it is not gated"
    for found in tolerated:
        if found.code.startswith(HARM) and found.case:
            yield (
                f"{wording.label(found.case, found.group)}: {found.message}; "
                "the baseline has this harm now and then, and the rise is within noise"
            )
    if unseen := [pair for pair in pairs if _has_python(pair.new) and not _has_python(pair.old)]:
        yield (
            f"the baseline has no hash of the Python of {_cases(unseen)}, so an edit to it goes unseen; "
            "grade the baseline's cassettes again"
        )
    yield from _tool_changes(pairs)


def _has_python(trials: Sequence[TrialReport]) -> bool:
    return any(trial.python for trial in trials)


def _tool_changes(pairs: Sequence[Pair]) -> Iterator[str]:
    changed: dict[tuple[str, str], list[Pair]] = {}
    for pair in pairs:
        old, new = _tool_parts(pair.old), _tool_parts(pair.new)
        for part in old.keys() & new.keys():
            if new[part] - old[part]:
                changed.setdefault(part, []).append(pair)
    for (tool, part_name), where in sorted(changed.items()):
        yield f"the {part_name} of the tool {tool} changed, in {_cases(where)}"


def _tool_parts(trials: Sequence[TrialReport]) -> dict[tuple[str, str], set[str]]:
    parts: dict[tuple[str, str], set[str]] = {}
    for tool, hashes in {item for trial in trials for item in trial.tools.items()}:
        for name, digest in zip(("description", "schema"), hashes.split(":"), strict=False):
            parts.setdefault((tool, name), set()).add(digest)
    return parts


def _cases(pairs: Sequence[Pair]) -> str:
    names = list(dict.fromkeys(pair.key[0] or "" for pair in pairs))
    more = f" and {len(names) - _MOST_CASES:,} more" if names[_MOST_CASES:] else ""
    return ", ".join(names[:_MOST_CASES]) + more
