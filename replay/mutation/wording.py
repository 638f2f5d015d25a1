"""What `mutate` found, in the words that every format shares."""

from collections.abc import Iterator, Sequence

from replay.mutation.result import Miss, Mutations, Tried
from replay.reports.agreement import figures
from replay.suites.yaml_writing import in_brackets
from replay.text.words import plural

NO_REMEDY = "no check that we tried passes every good run and fails this; write one, or accept the miss"
_MOST_IN_BRIEF = 8


def summary(found: Mutations) -> str:
    others = {"undecided": found.undecided, "accepted": found.accepted}
    counts = [f"{found.caught} caught", f"{len(found.missed)} missed"]
    counts += [f"{len(listed)} {name}" for name, listed in others.items() if listed]
    total = found.caught + len(found.missed) + len(found.undecided) + len(found.accepted)
    untried = f"; {len(found.untried)} more not tried" * bool(found.untried)
    return (
        f"{plural(total, 'fault')}: {', '.join(counts)}{untried}. {plural(found.harmless, 'harmless change')}:"
        f" {len(found.brittle)} not passed. From {plural(found.mutants, 'mutant')} of {plural(found.runs, 'good run')}."
    )


def other_findings(found: Mutations) -> dict[str, list[Tried]]:
    """By their label."""
    listed = {
        "brittle": found.brittle,
        "undecided": found.undecided,
        "accepted": found.accepted,
        "not tried": found.untried,
    }
    return {label: each for label, each in listed.items() if each}


def remedy(miss: Miss) -> str:
    """An item for the case's `checks`."""
    written = in_brackets(miss.suggestion)
    bare = written if len(miss.suggestion) > 1 else written[1:-1]
    return f"- {bare}" + "  # needs `ignore: [timer]` in the suite" * miss.ignore_timers


def judges(found: Mutations) -> dict[str, list[str]]:
    """The first two columns hold the suite's text."""
    names = {
        "judge": [row.model for row in found.judges],
        "criteria": [f"{row.case}: {row.criteria}" if row.case else "all" for row in found.judges],
    }
    return names | figures(found.judges)


def in_brief(found: Mutations, command: str | None = None) -> Iterator[str]:
    """For the end of another command."""
    total = found.caught + len(found.missed) + len(found.undecided)
    if found.missed:
        yield f"The suite would miss {len(found.missed)} of {plural(total, 'fault')}:"
        yield from _some(found.missed)
    else:
        yield f"The suite passes none of the {plural(total, 'fault')} that `mutate` tried."
    if found.untried:
        yield "Not tried, or not everywhere:"
        yield from _some(found.untried)
    if command and found.missed:
        yield f"To add the checks that catch them: {command}"


def _some(faults: Sequence[Tried]) -> Iterator[str]:
    yield from (f"  {each.case}: {each.fault}" for each in faults[:_MOST_IN_BRIEF])
    if more := len(faults[_MOST_IN_BRIEF:]):
        yield f"  … and {more} more"
