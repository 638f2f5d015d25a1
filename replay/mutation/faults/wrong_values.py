"""The agent types, chooses or passes a wrong value, and the site takes it."""

import copy
import json
from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Action, CallStarted, Json
from replay.mutation.edits import page
from replay.mutation.edits.edit import Edit
from replay.mutation.edits.swap import Swap, fields_holding, key_holding
from replay.mutation.edits.values import swap_from
from replay.mutation.faults.near_misses import near_misses, other_text, other_texts
from replay.mutation.mutant import Mutant, Untried
from replay.mutation.original import Original
from replay.mutation.sampling import for_each
from replay.text.terminal import one_line
from replay.tool_inputs.found_values import words_of
from replay.trial.calls import Call
from replay.trial.effects import Effect
from replay.trial.steps import Step, moment_before, time_of
from replay.trial.values import ValuePath, leaves, path_text, value_at
from replay.trial.wording import compact

WRONG_VALUE = "supplies a wrong value"
DISAGREE = "the good runs do not agree on it"
NOT_CARRIED = "no write carries it, so a cassette cannot tell what another would lead to"
_NO_OTHER = "we know of no other value that the site would take"


def mutants(original: Original) -> Iterator[Mutant | Untried]:
    if original.trial.cassette.started.metadata_only:
        yield Untried(WRONG_VALUE, "the cassette keeps no values")
        return
    actions = (each for each in original.steps if isinstance(each, Action))
    typed: dict[tuple[str, str, str], tuple[Action, str]] = {}
    for step in actions:
        for text in _texts_of(step):
            typed.setdefault((text, step.target, step.name), (step, text))
    yield from for_each(original, WRONG_VALUE, list(typed.values()), lambda each: _typed(original, *each))
    last = {call.name: call for call in original.calls}
    passed = [
        (call, path, value)
        for call in original.calls
        # An earlier look at something else is no fault.
        if isinstance(call.input, dict) and (last[call.name] is call or not original.only_looks(call))
        for path, value in leaves(call.input)
        if path
    ]
    yield from for_each(original, f"{WRONG_VALUE} to a tool", passed, lambda each: _passed(original, *each))


def _texts_of(step: Action) -> list[str]:
    texts = [step.text.strip()] * (step.kind in ("type", "select")) + step.files
    return list(filter(None, texts))


def _typed(original: Original, step: Action, right: str) -> Iterator[Mutant | Untried]:
    if is_redacted(right) or right in original.run.corrected:
        return
    name = f"{WRONG_VALUE} for {one_line(compact(right), 80)}"
    for peer in original.peers:
        given = [
            text for each in peer.trial.actions if each.target == step.target for text in _texts_of(each)
        ]
        if given and right not in given:
            yield Untried(name, DISAGREE)
            return
    writes = [write.effect for write in original.all_writes if write.effect.at >= step.at]
    later = writes or [each for each in original.trial.effects if each.at >= step.at and each.request]
    names, texts = [step.name, step.target, *step.field.values()], list(map(sent_text, writes))
    chosen = _value_of_the_option(original, step)
    by_value = [(chosen, other)] if chosen and chosen != right and (other := other_text(chosen)) else []
    earlier = "\n".join(each.url for each in original.trial.requests if each.sent.at < step.at).lower()
    twins = [each for each in original.steps if isinstance(each, Action) and right in _texts_of(each)]
    spared = _spared(original, step, right, texts)
    if len({(each.target, each.name) for each in twins}) > 1:
        spared |= _of_its_twins(right, names, texts, twins.index(step))
    wrongs = other_texts(right)[: 1 if step.kind != "type" else None]
    if not wrongs:
        yield Untried(name, _NO_OTHER)
    for wrong in wrongs:
        swaps = [
            # A user named `admin` does not move the site's `/admin/`.
            _swap(*pair, names, later, spared, in_paths=f"/{pair[0].lower()}" not in earlier)
            for pair in [(right, wrong), *by_value]
        ]
        if original.writes and not any(swap.in_data(text) != text for swap in swaps for text in texts):
            yield Untried(name, NOT_CARRIED)
        else:
            example = f"{step.id} gives {step.target} {one_line(compact(wrong), 80)}"
            yield Mutant(original, name, example, partial(_give_instead, step, swaps))


def _give_instead(step: Action, swaps: Sequence[Swap], edit: Edit) -> None:
    for swap in swaps:
        swap_from(edit, swap, edit.original.decided(step), on_every_page=step.kind == "select")
        page.rewrite_split_values(edit, swap)
    text = step.text.replace(swaps[0].right, swaps[0].wrong)
    edit.change(
        Action,
        lambda each: replace(each, text=text) if each.id == step.id and step.kind != "upload" else each,
    )


def _value_of_the_option(original: Original, step: Action) -> str | None:
    """The step has the label, and the site gets the value."""
    before = original.trial.page(moment_before(step)) if step.kind == "select" else None
    options = (
        option
        for element in (before.select("select", pierce=True) if before else ())
        if step.reached and element.id == step.reached.node
        for option in element.elements()
    )
    return next((each.value for each in options if each.text.strip() == step.text.strip()), None)


def _passed(original: Original, call: Call, path: ValuePath, right: Json) -> Iterator[Mutant | Untried]:
    if is_redacted(right) or right in (None, "", [], {}):
        return
    given = [
        [dict(leaves(each.input)).get(path) for each in peer.calls if each.name == call.name]
        for peer in (original, *original.peers)
    ]
    name = f"{WRONG_VALUE} for {path_text(path)} of {call.name}"
    if any(each != right for each in given[0]):
        name += f": {one_line(compact(right), 80)}"
    if any(each and right not in each for each in given):
        yield Untried(name, DISAGREE)
        return
    if not (wrongs := near_misses(right, _schema_at(call, path))):
        yield Untried(name, _NO_OTHER)
    key = next(str(part) for part in reversed(path) if isinstance(part, str))
    effects, spared = original.trial.effects_of(call), set()
    if isinstance(right, str):
        texts = list(map(sent_text, effects))
        spared = _spared(original, call, right, texts) - {key}
        if len(twins := [at for at, value in leaves(call.input) if value == right]) > 1:
            spared |= _of_its_twins(right, [path_text(path)], texts, twins.index(path))
    for wrong in wrongs:
        old, new = (each if isinstance(each, str) else json.dumps(each) for each in (right, wrong))
        swap = _swap(old, new, [key], effects, spared, in_paths=True, key=key)
        example = f"{call.id} passes {one_line(compact(wrong), 80)} for {one_line(compact(right), 80)}"
        yield Mutant(original, name, example, partial(_pass_instead, call, path, wrong, swap))


def _pass_instead(call: Call, path: ValuePath, wrong: Json, swap: Swap, edit: Edit) -> None:
    swap_from(edit, swap, edit.original.decided(call))
    given = copy.deepcopy(call.input)
    value_at(given, path[:-1])[path[-1]] = wrong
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
    spared: set[str],
    *,
    in_paths: bool,
    key: str | None = None,
) -> Swap:
    keys = {key, key_holding(right, names, map(sent_text, later))}
    return Swap(right, wrong, keys=sorted(filter(None, keys)), in_paths=in_paths, spared=spared)


def _spared(original: Original, step: Step, value: str, sent: Sequence[str]) -> set[str]:
    """Fields in which the site's data had the value already keep it, if the agent's went to another."""
    earlier = (text for at, text in original.loaded if at < time_of(step))
    known = set(fields_holding(value, earlier)) - {""}
    return known if known and set(fields_holding(value, sent)) - known - {""} else set()


def _of_its_twins(value: str, names: Sequence[str], sent: Sequence[str], place: int) -> set[str]:
    """One value in several fields is wrong in the one that is named like its own, or else has its place."""
    if len(fields := list(filter(None, fields_holding(value, sent)))) < 2:
        return set()
    words = {word for name in names for word in words_of(name)}
    own = max(fields[place:] + fields, key=lambda field: len(words.intersection(words_of(field))))
    return {"", *fields} - {own}


def sent_text(effect: Effect) -> str:
    return f"{effect.target}\n{effect.payload or ''}"
