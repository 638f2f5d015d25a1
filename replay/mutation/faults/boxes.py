"""The agent leaves a checkbox, a switch or a radio button as it was, or picks another item."""

import copy
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from replay.baseline.writes import Write
from replay.cassette.records import Action, Json
from replay.mutation.edits import page, state
from replay.mutation.edits.edit import Edit
from replay.mutation.edits.payloads import document_of, form_with, put_body, put_document
from replay.mutation.edits.stopping import drop_effects
from replay.mutation.edits.swap import Swap
from replay.mutation.edits.values import swap_from
from replay.mutation.faults.wrong_values import DISAGREE, NOT_CARRIED, WRONG_VALUE, sent_text
from replay.mutation.mutant import Mutant, Untried
from replay.mutation.original import Original
from replay.mutation.sampling import for_each
from replay.text.terminal import one_line
from replay.tool_inputs.found_values import words_of
from replay.trial.dom.tree import Element
from replay.trial.steps import Step, moment_before
from replay.trial.values import ValuePath, leaves, value_at
from replay.trial.wording import compact

_BOXES = ("checkbox", "switch", "menuitemcheckbox", "radio", "menuitemradio")
_Change = Callable[[Edit], None]


def mutants(original: Original) -> Iterator[Mutant | Untried]:
    if original.trial.cassette.started.metadata_only:
        return
    last = {_identity(step): step for step in _clicks_on_boxes(original.steps)}
    yield from _choices(original)
    yield from for_each(
        original, f"{WRONG_VALUE} for a box", list(last.values()), partial(_left_alone, original)
    )


def _choices(original: Original) -> Iterator[Untried]:
    """A click on an option, or one whose write names something that the agent did not type."""
    naming = {
        id(write.step)
        for write in original.lasting_writes
        if write.effect.request and not write.values
        if any(re.search(r"\d", str(each)) for each in (write.path, *write.texts))
    }
    for step in _clicks(original.steps):
        role = step.reached.role if step.reached else ""
        if role == "option" or (id(step) in naming and role not in _BOXES):
            name = f"{WRONG_VALUE} for the choice {one_line(compact(_identity(step)), 80)}"
            yield Untried(name, "a cassette cannot tell what a click on another would send")


def _clicks(steps: Sequence[Step]) -> Iterator[Action]:
    return (step for step in steps if isinstance(step, Action) and step.kind == "click")


def _clicks_on_boxes(steps: Sequence[Step]) -> Iterator[Action]:
    return (step for step in _clicks(steps) if step.reached and step.reached.role in _BOXES)


def _identity(step: Action) -> str:
    return step.text or step.name or step.target


def _left_alone(original: Original, step: Action) -> Iterator[Mutant | Untried]:
    assert step.reached
    name = f"{WRONG_VALUE} for the box {one_line(compact(_identity(step)), 80)}"
    if not all(_identity(step) in map(_identity, _clicks_on_boxes(peer.steps)) for peer in original.peers):
        yield Untried(name, DISAGREE)
        return
    before = original.trial.page(moment_before(step))
    elements = before.document(step.reached.frame).root.elements() if before else []
    box = next((each for each in elements if each.id == step.reached.node), None)
    group = [each for each in elements if box and _are_one_choice(box, each)]
    own = [write for write in original.writes if write.step is step]
    later = [write for write in original.writes if write.effect.at >= step.at and write not in own]
    changes = list(_undoing(original, step, box, group, later)) if box else []
    if not (changes or own):
        yield Untried(name, NOT_CARRIED)
        return

    def alter(edit: Edit) -> None:
        assert step.reached
        edit.keep(lambda each: not (isinstance(each, Action) and each.id == step.id))
        drop_effects(edit, {each.id for each in original.trial.effects_of(step)})
        page.hold(edit, step.reached.frame, {step.reached.node, *(each.id for each in group)}, step.at)
        for change in changes:
            change(edit)

    yield Mutant(original, name, f"it leaves out {step.id}, the click on {step.target}", alter)


def _are_one_choice(box: Element, other: Element) -> bool:
    name = box.attribute("name")
    return bool(name) and box.attribute("type") == "radio" and other.attribute("name") == name


def _undoing(
    original: Original, step: Action, box: Element, group: Sequence[Element], later: Sequence[Write]
) -> Iterator[_Change]:
    field, value = box.attribute("name") or "", box.value or "on"
    was_ticked = box.checked or box.attribute("aria-checked") == "true"
    if earlier := next((each for each in group if each.checked), None):
        swap = Swap(value, earlier.value or "on", keys=[field], in_paths=False)
        if not was_ticked and any(
            swap.in_data(text) != text for text in (sent_text(w.effect) for w in later)
        ):
            yield partial(swap_from, swap=swap, since=step.at)
        return
    for write in later if field else ():
        if (body := form_with(write.effect, field, value, present=was_ticked)) is not None:
            yield partial(put_body, effect=write.effect, data=body)
    names = [field, box.attribute("id") or "", _identity(step)]
    if not (flag := _flag_of(original, step, names, not was_ticked)):
        return
    for write in later:
        document = copy.deepcopy(document_of(write.effect))
        if dict(leaves(document)).get(flag) is not (not was_ticked):
            continue
        value_at(document, flag[:-1])[flag[-1]] = was_ticked
        yield partial(put_document, effect=write.effect, document=document)
        yield partial(state.put, key=str(flag[-1]), value=was_ticked)


def _flag_of(original: Original, step: Action, names: Sequence[str], ticked: bool) -> ValuePath | None:
    """The one field of the next write that is named like the box; else the one that has changed since the last."""
    words = {word for name in names for word in words_of(name)}
    previous: dict[str, dict[ValuePath, Json]] = {}
    for write in original.writes:
        fields = dict(leaves(document_of(write.effect)))
        if write.effect.at < step.at:
            previous[write.path] = fields
            continue
        flags = [path for path, value in fields.items() if path and value is ticked]
        named = [path for path in flags if words.intersection(words_of(str(path[-1])))]
        changed = [path for path in flags if previous.get(write.path, {}).get(path) is (not ticked)]
        if found := next((each for each in (named, changed) if len(each) == 1), None):
            return found[0]
    return None
