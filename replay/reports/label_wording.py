"""Agreement with labels in words, the same in every format. Each format escapes the names."""

from replay.reports import agreement
from replay.reports.labelled import CheckAgreement, Disagreement, Labelled
from replay.text.words import plural

TITLE = "Agreement with the labels"
_MOST_NAMES = 3


def headline(labels: Labelled) -> str:
    verdict = labels.verdict
    agreeing = labels.trials - len(labels.differences)
    undecided = verdict.missed_faults.undecided + verdict.false_alarms.undecided
    parts = [f"{agreeing:,} of {plural(labels.trials, 'labelled trial')} got the same verdict"]
    parts += [f"{undecided:,} undecided"] * bool(undecided)
    parts += [f"{labels.unlabelled:,} more with no label"] * bool(labels.unlabelled)
    return "; ".join(parts)


def names(labels: Labelled) -> list[str]:
    """Of the rows that `figures` has."""
    return ["the whole verdict", *map(_name, labels.checks)]


def figures(labels: Labelled) -> dict[str, list[str]]:
    return agreement.figures([labels.verdict, *(check.agreement for check in labels.checks)])


def differs(labels: Labelled) -> list[str]:
    """For each row, some of the trials that it got wrong. The whole verdict's are listed apart."""
    return ["", *(some(check.differs) for check in labels.checks)]


def mistake(difference: Disagreement) -> str:
    words = {"pass": "missed fault", "fail": "false alarm"}
    return words.get(difference.verdict, f"{difference.verdict}, labelled {difference.label}")


def _name(check: CheckAgreement) -> str:
    if check.check is None:
        return f"all {check.kind} checks"
    return f"{check.case} #{check.check + 1} {check.kind}: {check.expects}".removesuffix(": ")


def some(cassettes: list[str]) -> str:
    more = len(cassettes[_MOST_NAMES:])
    return ", ".join(cassettes[:_MOST_NAMES]) + f" and {more:,} more" * bool(more)
