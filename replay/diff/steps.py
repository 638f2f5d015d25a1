"""The steps of a run, and which step of one run goes with which of another."""

import json
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile, zip_longest
from operator import eq

from replay.cassette.records import Action, Json
from replay.diff.values import shown
from replay.trial.calls import Call
from replay.trial.noise import Noise
from replay.trial.steps import Step
from replay.trial.trial import Trial
from replay.trial.wording import describe_action, verb_of

Pair = tuple[Step | None, Step | None]
_VERBS = {"click": "clicks", "type": "types into", "press": "presses a key in", "select": "selects in"}
# Where the agent navigated, hovered or scrolled shows among the effects.
_NOT_COMPARED = ("navigate", "hover", "scroll", "focus", "tab", "setting", "viewport", "script")


def steps_of(trial: Trial) -> list[Step]:
    return [
        step
        for step in trial.steps
        if isinstance(step, Call) or not (step.kind in _NOT_COMPARED or trial.is_setup(step))
    ]


def ids_of(pair: Pair) -> tuple[str | None, str | None]:
    return pair[0].id if pair[0] else None, pair[1].id if pair[1] else None


def describe(step: Step) -> str:
    if isinstance(step, Call):
        return f"calls {step.name} {shown(step.input)}"
    if not (verb := _VERBS.get(verb_of(step))):
        return f"does {describe_action(step)}"
    return f"{verb} {step.target} {shown(step.text) if step.text else ''}".rstrip()


def given_by(action: Action) -> Json:
    return action.files or (
        [action.text, action.arguments] if action.arguments and not action.script else action.text
    )


def name_of(step: Step) -> tuple[str, str]:
    return ("call", step.name) if isinstance(step, Call) else (verb_of(step), step.target)


def align(a: list[Step], b: list[Step], noise: tuple[Noise, Noise]) -> list[Pair]:
    """Steps that agree in full are paired first. Those between them are paired by name, then in order."""

    def in_full(step: Step, side: int) -> tuple[str, ...]:
        given = step.input if isinstance(step, Call) else given_by(step)
        return *name_of(step), noise[side].skeleton(json.dumps(given, sort_keys=True))

    pairs: list[Pair] = []
    for left, right in _stretches(a, b, [in_full(step, 0) for step in a], [in_full(step, 1) for step in b]):
        for alike in _stretches(left, right, list(map(name_of, left)), list(map(name_of, right))):
            pairs += zip_longest(*alike)
    return pairs


def _stretches(
    a: list[Step], b: list[Step], keys_a: Sequence[Hashable], keys_b: Sequence[Hashable]
) -> Iterator[tuple[list[Step], list[Step]]]:
    # What both start with goes together, even where a repeat further on would match at greater length.
    shared = sum(takewhile(bool, map(eq, keys_a, keys_b)))
    yield a[:shared], b[:shared]
    a, b = a[shared:], b[shared:]
    for _, a1, a2, b1, b2 in SequenceMatcher(
        None, keys_a[shared:], keys_b[shared:], autojunk=False
    ).get_opcodes():
        yield a[a1:a2], b[b1:b2]
