"""The gate's findings in words, the same in every format."""

from collections.abc import Sequence

from replay.gate.model import ComparedCell, GateResult, Regression
from replay.reports import wording
from replay.reports.stats import Stats
from replay.words import plural


def headline(result: GateResult) -> str:
    cells = ", ".join(f"{count} {status}" for status, count in result.summary.items() if count)
    return f"{plural(len(result.regressions), 'regression')}; cases: {cells or 'none'}"


def finding(regression: Regression) -> str:
    where = f"{wording.label(regression.case, regression.group)}: " if regression.case else ""
    return f"{where}{regression.message}{' (within noise)' if regression.within_noise else ''}"


def worst_first(result: GateResult) -> list[ComparedCell]:
    return sorted(result.cells, key=lambda cell: (not cell.issues, cell.status == "unchanged"))


def figures(cells: Sequence[ComparedCell]) -> dict[str, list[str]]:
    noise = {None: "", True: "within noise", False: "beyond noise"}
    columns = {
        "baseline": [_passed(cell.baseline) for cell in cells],
        "candidate": [_passed(cell.candidate) for cell in cells],
        "difference": [noise[cell.within_noise] for cell in cells],
    }
    return {heading: values for heading, values in columns.items() if any(values)}


def _passed(stats: Stats | None) -> str:
    return ", ".join(filter(None, [str(stats.passed), wording.undecided(stats)])) if stats else "–"
