"""A diff as lines of text."""

from collections.abc import Iterator, Sequence

from replay.diff.result import Diff, Difference, Omission
from replay.text.terminal import one_line
from replay.text.words import plural

_MOST_LISTED = 100
_MOST_OF_THE_REST = 10  # of the page, of housekeeping, and of what is set aside for one reason


def _where(each: Difference | Omission) -> str:
    ids = [f"{name} {evidence}" for name, evidence in zip("AB", (each.a, each.b), strict=True) if evidence]
    return f"  [{', '.join(ids)}]" if ids else ""


def _line(difference: Difference) -> str:
    return f"  {difference.kind:<12} {one_line(difference.message, 400)}{_where(difference)}"


def _at_most(lines: Sequence[str], most: int, indent: str = "  ") -> Iterator[str]:
    yield from lines[:most]
    if len(lines) > most:
        yield f"{indent}and {len(lines) - most} more; --json lists them all"


def _omissions(title: str, omissions: Sequence[Omission]) -> Iterator[str]:
    reasons: dict[str, list[str]] = {}
    for each in omissions:
        times = f" ×{each.count}" if each.count > 1 else ""
        reasons.setdefault(each.why, []).append(f"    {one_line(each.what, 160)}{times}{_where(each)}")
    if reasons:
        yield f"\n{title}:"
    for why, lines in reasons.items():
        yield f"  {why}"
        yield from _at_most(lines, _MOST_OF_THE_REST, "    ")


def _differences(found: Diff) -> Iterator[str]:
    first, *rest = found.differences
    is_earliest = all(each.step >= first.step for each in rest)
    after = f", after {plural(first.step, 'equal step')}" if first.step > 0 and is_earliest else ""
    yield f"\nFirst difference{after}:"
    yield _line(first)
    # A gap may be the cause of all the rest, so it is never left off the list.
    rest.sort(key=lambda each: each.kind != "gap")
    if others := [each for each in rest if not each.housekeeping]:
        yield "\nOther differences, perhaps because of it:"
        yield from _at_most([_line(each) for each in others if each.kind != "page"], _MOST_LISTED)
        yield from _at_most([_line(each) for each in others if each.kind == "page"], _MOST_OF_THE_REST)
    if chores := [_line(each) for each in rest if each.housekeeping]:
        yield "\nIn what looks like housekeeping:"
        yield from _at_most(chores, _MOST_OF_THE_REST)


def diff_lines(found: Diff, a: str, b: str) -> Iterator[str]:
    yield f"A: {one_line(a)}"
    yield f"B: {one_line(b)}"
    if found.learned_from:
        yield f"What varies was learned from A and {plural(len(found.learned_from), 'further good run')}."
    if found.differences:
        yield from _differences(found)
    yield from _omissions("Set aside", found.set_aside)
    yield from _omissions("Not compared", found.not_compared)
    space, steps = "\n" * bool(found.set_aside or found.not_compared), plural(len(found.steps), "step")
    if found.same:
        yield f"{space}The runs are the same: {steps}, with the same results and effects."
    elif not found.differences:
        unknown = plural(sum(each.count for each in found.not_compared), "value")
        yield f"{space}No difference was found in {steps}, but {unknown} could not be compared."
    elif not found.learned_from and any(each.housekeeping for each in found.differences):
        yield "\nTo set aside what varies from run to run, give further good runs with --noise."
