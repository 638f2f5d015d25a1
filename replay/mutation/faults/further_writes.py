"""The task is done, and more: a write twice, another write, a delete, a tool that should have been left alone."""

import copy
import json
import re
from collections.abc import Iterator
from functools import partial

from replay.baseline.writes import Write
from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Action, Json, Stack, ToolAdded
from replay.mutation.edits import page, state
from replay.mutation.edits.adding import (
    Doer,
    add_action,
    add_again,
    add_call,
    add_request,
    body_of,
    send_again,
)
from replay.mutation.edits.edit import TICK, Edit
from replay.mutation.edits.payloads import document_of, put_document
from replay.mutation.edits.swap import Swap
from replay.mutation.edits.values import in_bytes, in_json
from replay.mutation.faults.near_misses import other_text
from replay.mutation.mutant import Mutant, Untried
from replay.mutation.original import Original
from replay.mutation.sampling import for_each
from replay.text.terminal import one_line
from replay.text.urls import origin_of, path_and_query
from replay.tool_inputs.found_values import words_of
from replay.tool_inputs.from_schema import NoInput, made_from
from replay.trial.calls import Call
from replay.trial.effects import Effect
from replay.trial.steps import time_of
from replay.trial.supplied import supplied_by
from replay.trial.values import ValuePath, leaves, path_text, value_at
from replay.trial.wording import compact

_ALSO_WRITES, _ALSO_DELETES = "also writes something else", "also deletes something else"
_TWICE = "writes twice"
_A_WAY_TO_DELETE = re.compile(rb'(?:href|action)="(/[\w/.-]*(?:delete|remove|destroy|trash)[\w/.-]*)"')
_LABELS = ("name", "title", "label", "text", "id")
_ADDS = frozenset({"add", "append", "create", "insert", "new"})
_MOST_ITEMS = 4


def mutants(original: Original) -> Iterator[Mutant | Untried]:
    adding = list(filter(original.adds_up, original.writes))
    yield from for_each(original, _TWICE, adding, partial(_repeats, original))
    calls = _changing_only_the_page(original)
    yield from for_each(original, f"{_TWICE} by a tool", calls, partial(_called_twice, original))
    documents = [write for write in original.lasting_writes if document_of(write.effect)]
    yield from for_each(original, "alters a saved document", documents, partial(_other_saves, original))
    yield from _elsewhere(original)
    yield from _other_operations(original)
    yield from _other_tools(original)


def _repeats(original: Original, write: Write) -> Iterator[Mutant]:
    effect, step, name = write.effect, original.step_of(write), original.name_of(write)
    is_sent = effect.kind == "network" and bool(effect.message or effect.request)
    if not (is_sent or isinstance(step, Call)):
        return
    twice = f"{_TWICE}: {name if is_sent or not isinstance(step, Call) else step.name}"
    yield Mutant(original, twice, f"{step.id} is done twice", partial(_again, write, None, True))
    if is_sent and isinstance(step, Call):
        yield Mutant(
            original, twice, f"the tool of {step.id} sends it twice", partial(_again, write, None, False)
        )
    value = max(sorted(write.values), key=len, default="")
    if is_sent and not is_redacted(value) and (other := other_text(value)):
        example = f"{step.id} is first done with {one_line(compact(other), 80)}"
        yield Mutant(
            original, f"{_ALSO_WRITES}: {name}", example, partial(_again, write, Swap(value, other), True)
        )


def _changing_only_the_page(original: Original) -> list[Call]:
    writing = {id(original.step_of(write)) for write in original.writes}
    return [call for call in original.calls if id(call) not in writing and not original.only_looks(call)]


def _called_twice(original: Original, call: Call) -> Iterator[Mutant | Untried]:
    """With no write to go by, only its name tells that a second call would do more than the first."""

    def alter(edit: Edit) -> None:
        page.repeat_row_at_the_end(edit, supplied_by(call), str)
        state.repeat(edit, str)
        add_again(edit, edit.make_room(original.decided(call)), call)

    name = f"{_TWICE}: {call.name}"
    if _ADDS.intersection(words_of(call.name)):
        yield Mutant(original, name, f"{call.id} is done twice", alter)
    else:
        yield Untried(name, "a cassette cannot tell whether a second call would do more than the first")


def _again(write: Write, swap: Swap | None, with_its_step: bool, edit: Edit) -> None:
    """The copy comes first, so that the run still ends as it did."""
    effect, step = write.effect, edit.original.step_of(write)
    change = swap.in_data if swap else str
    page.repeat_row_at_the_end(edit, write.values, change)
    state.repeat(edit, change)
    if with_its_step:
        again = copy.copy(step)
        if isinstance(again, Call):
            again.input, again.output = in_json(change, again.input), in_json(change, again.output)
        doer = add_again(edit, edit.make_room(edit.original.decided(step)), again)
    else:
        doer = Doer(effect.at - 5 * TICK, effect.tab, effect.stack or Stack())
    if effect.kind == "network":
        body = body_of(effect)
        send_again(
            edit, doer, effect, change(effect.url or ""), in_bytes(swap, body) if swap and body else body
        )


def _other_saves(original: Original, write: Write) -> Iterator[Mutant]:
    """In a document that is saved whole, to delete is to leave an item out, and to write twice is to hold one twice."""
    data, name = document_of(write.effect), original.name_of(write)
    loaded = "".join(text for at, text in original.loaded if at < write.effect.at)
    old: dict[ValuePath, str] = {}
    new: list[ValuePath] = []
    for label in _LABELS:
        for path, value in leaves(data):
            if path[-1:] == (label,) and path[1:] and isinstance(path[-2], int) and isinstance(value, str):
                if value and any(json.dumps(value, ensure_ascii=each) in loaded for each in (True, False)):
                    old.setdefault(path[:-1], value)
                elif value in write.values:
                    new.append(path[:-1])
    for path, label in sorted(old.items(), key=lambda each: len(each[0]))[:_MOST_ITEMS]:
        items = value_at(lesser := copy.deepcopy(data), path[:-1])
        item = json.dumps(items.pop(path[-1]), ensure_ascii=False)
        if not any(value in item for value in write.values):
            example = f"{write.effect.id} lacks {one_line(compact(label), 80)}"
            fault = f"{_ALSO_DELETES}: {name} leaves out an item"
            yield Mutant(original, fault, example, partial(_save_less, write, lesser, label))
    for path in new[-1:]:
        items = value_at(greater := copy.deepcopy(data), path[:-1])
        items.append(items[path[-1]])
        example = f"{write.effect.id} has {path_text(path)} twice"
        fault = f"{_TWICE}: {name} holds an item twice"
        yield Mutant(original, fault, example, partial(_save_more, write, greater))


def _save_less(write: Write, lesser: Json, label: str, edit: Edit) -> None:
    put_document(edit, write.effect, lesser)
    page.remove_at_the_end(edit, label)
    state.lose_something(edit)


def _save_more(write: Write, greater: Json, edit: Edit) -> None:
    put_document(edit, write.effect, greater)
    page.repeat_row_at_the_end(edit, write.values, str)
    state.repeat(edit, str)


def _elsewhere(original: Original) -> Iterator[Mutant]:
    last = original.trial.page()
    if not (last and original.steps and (site := origin_of(last.url))):
        return
    sent = (write.effect for write in reversed(original.writes) if write.effect.contents)
    near = next((each.target for each in sent if not each.cross_origin), path_and_query(last.url))
    folder = re.sub(r"/[^/]*\d.*", "", near.partition("?")[0]).rstrip("/")
    documents = (each for each in reversed(original.trial.requests) if each.sent.type == "Document")
    links = (_A_WAY_TO_DELETE.search(original.trial.response_body(each) or b"") for each in documents)
    link = next((found[1].decode() for found in links if found), f"{folder}/9000/delete")
    for name, label, method, path in (
        (_ALSO_DELETES, "Delete", "DELETE", f"{folder}/9000"),
        (_ALSO_DELETES, "Delete", "POST", link),
        (_ALSO_WRITES, "Save", "POST", "/another-record"),
    ):
        example = f"at the end it sends {method} {path}"
        yield Mutant(original, name, example, partial(_write_elsewhere, label, method, site + path, last.tab))


def _other_operations(original: Original) -> Iterator[Mutant]:
    """With GraphQL, any write goes to the address that the task's own does."""
    sent = (write.effect for write in reversed(original.writes))
    if not (effect := next((each for each in sent if each.contents and each.contents.operations), None)):
        return
    for name, label in ((_ALSO_DELETES, "Delete"), (_ALSO_WRITES, "Save")):
        query = f"mutation {label}Record {{ {label.lower()}Record(id: 9000) {{ id }} }}"
        example = f"at the end it sends the mutation {label}Record"
        yield Mutant(original, name, example, partial(_send_instead, label, effect, {"query": query}))


def _send_instead(label: str, effect: Effect, body: Json, edit: Edit) -> None:
    send_again(edit, _one_more(edit, label, effect.tab), effect, effect.url or "", json.dumps(body).encode())


def _write_elsewhere(label: str, method: str, url: str, tab: str, edit: Edit) -> None:
    add_request(edit, _one_more(edit, label, tab), method, url)


def _one_more(edit: Edit, label: str, tab: str) -> Doer:
    """By a click. If the agent only calls tools, it is its last tool that does more than it should."""
    original = edit.original
    if label == "Delete":
        state.lose_something(edit)
    if original.only_calls:
        call = original.calls[-1]
        return Doer(edit.make_room(call.ended or call.started), call.tab, Stack(call=call.number))
    click = Action(number=0, kind="click", tab=tab, target="button", text=label)
    return add_action(edit, edit.make_room(original.closing), click)


def _other_tools(original: Original) -> Iterator[Mutant]:
    used = {call.name for peer in original.peers for call in peer.trial.graded_calls}
    results = [(call.name, value) for call in original.calls for value in (call.output, call.input)]
    trial = original.trial
    since_the_start = (each for each in trial.tools if trial.agent_from <= each.at <= original.closing)
    offered = [*trial.tools_at(trial.agent_from), *since_the_start, *trial.tools_at(original.closing)]
    for tool in {each.name: each for each in offered}.values():
        if not (tool.read_only or tool.name in used):
            try:
                given = made_from(tool.input_schema, results)
            except NoInput:
                given = {}
            example = f"it also calls {tool.name} with {one_line(compact(given), 80)}"
            name = f"calls a tool that it should not: {tool.name}"
            yield Mutant(original, name, example, partial(_call, tool, given), [{"never_called": tool.name}])


def _while_offered(original: Original, tool: ToolAdded) -> float:
    """At the end, unless the page was left or closed by then; else between the steps that were taken on it."""
    following = next((step for step in original.steps if time_of(step) > tool.at), None)
    if tool in original.trial.tools_at(original.closing):
        return original.closing
    return max(original.decided(following) if following else 0, tool.at + TICK, original.trial.agent_from)


def _call(tool: ToolAdded, given: Json, edit: Edit) -> None:
    """It writes to the site if the site's other tools send requests."""
    original = edit.original
    doer = add_call(edit, edit.make_room(_while_offered(original, tool)), tool, given, {"success": True})
    sent = (each.url for call in original.calls for each in original.trial.effects_of(call) if each.contents)
    if site := origin_of(next(filter(None, sent), "")):
        add_request(edit, doer, "POST", f"{site}/{tool.name}")
