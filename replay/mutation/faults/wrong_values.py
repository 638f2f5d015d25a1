"""The agent types, chooses or passes a wrong value, and the site takes it."""

import copy
import json
from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Action, CallStarted, Json
from replay.mutation.edits.edit import Edit
from replay.mutation.edits.swap import SHORTEST_KNOWN, Swap, key_holding
from replay.mutation.edits.values import swap_from
from replay.mutation.faults.near_misses import near_miss, other_text
from replay.mutation.mutant import Mutant, Untried
from replay.mutation.original import Original
from replay.terminal_text import one_line
from replay.trial.calls import Call
from replay.trial.effects import Effect
from replay.trial.steps import moment_before
from replay.trial.values import ValuePath, leaves, path_text
from replay.trial.wording import compact

_NAME = "supplies a wrong value"
_DISAGREE = "the good runs do not agree on it"


def mutants(original: Original) -> Iterator[Mutant | Untried]:
    seen = set()
    for step in original.steps:
        if _gives_text(step) and isinstance(step, Action) and (key := _identity(step)) not in seen:
            seen.add(key)
            yield from _typed(original, step)
    writing = {original.step_of(write) for write in original.all_writes if write.effect.calls}
    last = {call.name: call for call in original.calls}
    for call in original.calls:
        # An earlier look at something else is no fault.
        if (call in writing or last[call.name] is call) and isinstance(call.input, dict):
            for path, value in leaves(call.input):
                yield from _passed(original, call, path, value)


def _gives_text(step: object) -> bool:
    return isinstance(step, Action) and step.kind in ("type", "select") and bool(step.text.strip())


def _identity(step: Action) -> tuple[str, str]:
    """A long value is one value, however often it is typed."""
    return step.text.strip(), step.target if len(step.text.strip()) < SHORTEST_KNOWN else ""


def _typed(original: Original, step: Action) -> Iterator[Mutant | Untried]:
    right = step.text.strip()
    if is_redacted(right) or right in original.run.corrected or not (wrong := other_text(right)):
        return
    name = f"{_NAME} for {one_line(compact(right), 80)}"
    for peer in original.peers:
        given = [
            each.text.strip()
            for each in peer.trial.actions
            if _gives_text(each) and each.target == step.target
        ]
        if given and right not in given:
            yield Untried(name, _DISAGREE)
            return
    writes = [write.effect for write in original.all_writes if write.effect.at >= step.at]
    later = writes or [each for each in original.trial.effects if each.at >= step.at and each.request]
    names = [step.name, step.target, *step.field.values()]
    pairs = [(right, wrong)]
    if (chosen := _value_of_the_option(original, step)) and chosen != right and (other := other_text(chosen)):
        pairs.append((chosen, other))
    # A user named `admin` does not move the site's `/admin/`.
    earlier = "\n".join(each.url for each in original.trial.requests if each.sent.at < step.at)
    swaps = [
        _swap(*pair, names, later, in_paths=f"/{pair[0].lower()}" not in earlier.lower()) for pair in pairs
    ]
    texts = list(map(_sent, writes))
    if original.writes and not any(swap.in_data(text) != text for swap in swaps for text in texts):
        yield Untried(name, "no write carries it, so a cassette cannot tell what another would lead to")
        return

    def alter(edit: Edit) -> None:
        for swap in swaps:
            swap_from(edit, swap, original.decided(step), on_every_page=step.kind == "select")

    yield Mutant(original, name, f"{step.id} gives {step.target} {one_line(compact(wrong), 80)}", alter)


def _value_of_the_option(original: Original, step: Action) -> str | None:
    """The step has the label, and the site gets the value."""
    page = original.trial.page(moment_before(step)) if step.kind == "select" else None
    options = (
        option
        for element in (page.select("select", pierce=True) if page else ())
        if step.reached and element.id == step.reached.node
        for option in element.elements()
    )
    return next((each.value for each in options if each.text.strip() == step.text.strip()), None)


def _passed(original: Original, call: Call, path: ValuePath, right: Json) -> Iterator[Mutant | Untried]:
    wrong = None if is_redacted(right) else near_miss(right, _schema_at(call, path))
    if wrong is None:
        return
    name = f"{_NAME} for {path_text(path)} of {call.name}"
    for peer in original.peers:
        given = [dict(leaves(each.input)).get(path) for each in peer.calls if each.name == call.name]
        if given and right not in given:
            yield Untried(name, _DISAGREE)
            return
    key = next(str(part) for part in reversed(path) if isinstance(part, str))
    old, new = (each if isinstance(each, str) else json.dumps(each) for each in (right, wrong))
    swap = _swap(old, new, [key], original.trial.effects_of(call), in_paths=True, key=key)
    example = f"{call.id} passes {one_line(compact(wrong), 80)} for {one_line(compact(right), 80)}"
    yield Mutant(original, name, example, partial(_pass_instead, call, path, wrong, swap))


def _pass_instead(call: Call, path: ValuePath, wrong: Json, swap: Swap, edit: Edit) -> None:
    swap_from(edit, swap, edit.original.decided(call))
    holder = given = copy.deepcopy(call.input)
    for part in path[:-1]:
        holder = holder[part]
    holder[path[-1]] = wrong
    edit.change(CallStarted, lambda each: replace(each, input=given) if each.number == call.number else each)


def _schema_at(call: Call, path: ValuePath) -> Json:
    schema = call.tool.input_schema if call.tool else None
    for part in path:
        inner = (
            schema.get("items" if isinstance(part, int) else "properties")
            if isinstance(schema, dict)
            else None
        )
        schema = inner.get(part) if isinstance(part, str) and isinstance(inner, dict) else inner
    return schema


def _swap(
    right: str,
    wrong: str,
    names: Sequence[str],
    later: Sequence[Effect],
    *,
    in_paths: bool,
    key: str | None = None,
) -> Swap:
    keys = {key, key_holding(right, names, map(_sent, later))}
    return Swap(right, wrong, keys=sorted(filter(None, keys)), in_paths=in_paths)


def _sent(effect: Effect) -> str:
    return f"{effect.target}\n{effect.payload or ''}"
