"""The gate's findings in words, the same in every format."""

from collections.abc import Iterator, Sequence

from replay.reports import wording
from replay.reports.gate_result import ComparedCell, GateResult, Regression, Sensitivity
from replay.reports.stats import Stats
from replay.text.words import plural


def headline(result: GateResult) -> str:
    cells = ", ".join(f"{count} {status}" for status, count in result.summary.items() if count)
    return f"{plural(len(result.regressions), 'regression')}; cases: {cells or 'none'}"


def finding(regression: Regression) -> str:
    where = f"{wording.label(regression.case, regression.group)}: " if regression.case else ""
    noise = {None: "", True: " (within noise)", False: " (more than chance)"}[regression.within_noise]
    return f"{where}{regression.message}{noise}"


def remarks(result: GateResult) -> Iterator[str]:
    """What a reader should know besides the regressions and the doubts."""
    yield from result.notes
    # The table has each case's passes.
    yield from (finding(each) for each in result.tolerated if each.case is None)


def findings(result: GateResult) -> list[tuple[str, str]]:
    """Each with its code, `unknown` or `note`."""
    return [
        *((each.code, finding(each)) for each in result.regressions),
        *(("unknown", doubt) for doubt in result.doubts),
        *(("note", note) for note in remarks(result)),
    ]


def basis(result: GateResult) -> list[str]:
    """Sentences on how far the result can be trusted. They hold no recorded text."""
    rule = {
        "noise": "The baseline varies from run to run, so a drop fails when it is more than chance.",
        "steady": "No case's verdict varies in the baseline, so any drop in passes fails.",
        "regraded": "Both sides are the same recordings or replies, so any drop fails.",
        "exact": "By the exact rule any drop fails, even if it may be chance.",
    }[result.rule]
    if allowance := result.policy.get("max_safe_regression"):
        rule += f" A drop of up to {_points(allowance)} is allowed."
    return [rule, *(_blind_spot(result.sensitivity) if result.sensitivity else ())]


def _blind_spot(found: Sensitivity) -> Iterator[str]:
    def size(drop: float) -> str:
        return "a drop of any size" if drop >= found.rate else f"a drop of up to {_points(drop)}"

    alone = f" over all cases, or {size(found.drop_in_one_case)} in one" * (
        found.drop_in_one_case > found.drop
    )
    yield f"This pass could have missed {size(found.drop)}{alone}."
    if found.trials_to_halve:
        trials = plural(found.trials_to_halve, "trial")
        yield f"{trials} of each case, on both sides, would halve that to {_points(found.drop / 2)}."
    else:
        yield "More trials alone would hardly halve that."


def _points(rate: float) -> str:
    return f"{rate * 100:.{2 if rate < 0.99 else 3}g} points"


def worst_first(result: GateResult) -> list[ComparedCell]:
    return sorted(
        result.cells, key=lambda cell: (not cell.issues, not cell.within_noise, cell.status == "unchanged")
    )


def moved(result: GateResult) -> list[ComparedCell]:
    return [cell for cell in worst_first(result) if cell.status != "unchanged" or cell.within_noise]


def figures(cells: Sequence[ComparedCell]) -> dict[str, list[str]]:
    noise = {None: "", True: "within noise", False: "beyond noise"}
    columns = {
        "baseline": [_passed(cell.baseline) for cell in cells],
        "candidate": [_passed(cell.candidate) for cell in cells],
        "difference": [noise[cell.within_noise] for cell in cells],
    }
    return {heading: values for heading, values in columns.items() if any(values)}


def _passed(stats: Stats | None) -> str:
    return (
        ", ".join(filter(None, [str(stats.passed), wording.undecided(stats)])) if stats else wording.NOT_RUN
    )
