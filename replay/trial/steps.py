"""The agent's steps, which are calls and actions alike, and the moments just before and after each."""

import bisect
import math
from collections.abc import Iterable, Sequence

import msgspec

from replay.cassette.records import Action, ActionRevised, Record
from replay.trial.calls import Call

Step = Call | Action


def read_actions(records: Iterable[Record]) -> list[Action]:
    """Each in its last form, in order of time."""
    actions: dict[str, Action] = {}
    for record in records:
        if isinstance(record, Action):
            revised = isinstance(record, ActionRevised)
            actions[record.id] = Action(**msgspec.structs.asdict(record)) if revised else record
    return sorted(actions.values(), key=time_of)


def time_of(step: Step) -> float:
    return step.started if isinstance(step, Call) else step.at


def end_of(step: Step) -> float:
    """Its start, if it never ended."""
    return (step.ended if isinstance(step, Call) else step.until) or time_of(step)


def is_hover(step: Step) -> bool:
    return isinstance(step, Action) and step.kind == "hover"


def moment_before(step: Step) -> float:
    """A page reports what it still owes once the step has been sent, and before the step changes anything."""
    reached = step.entered if isinstance(step, Call) else step.reached and step.reached.at
    return math.nextafter(reached or time_of(step), 0)


def moment_after(step: Step, steps: Sequence[Step]) -> float:
    """The last moment before the next of `steps` could change a page. To hover is not to move on."""
    first = bisect.bisect_left(steps, end_of(step), key=time_of)
    later = (steps[position] for position in range(first, len(steps)))
    return next((moment_before(each) for each in later if each is not step and not is_hover(each)), math.inf)
