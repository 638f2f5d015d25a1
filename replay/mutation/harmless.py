"""Changes that leave a run as good as it was. A suite that fails one is brittle."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import islice, pairwise

from replay.cassette import records as r
from replay.cassette.placeholders import is_redacted
from replay.mutation.edits.adding import add_action, add_again, add_request
from replay.mutation.edits.edit import Edit, retimed
from replay.mutation.edits.swap import Swap
from replay.mutation.edits.values import swap_from
from replay.mutation.faults.near_misses import near_miss
from replay.mutation.mutant import Mutant
from replay.mutation.original import Original, lines_of
from replay.tool_inputs.found_values import words_of
from replay.trial.calls import Call
from replay.trial.steps import Step, end_of, time_of
from replay.trial.supplied import supplied_by
from replay.trial.values import leaves

_PAUSE_SECONDS = 2
_IDS = ("id", "uuid", "pk", "reference")
_MOST_ORDERS_TRIED = 3
_MOST_ANSWERS_READ = 20


def harmless_changes(original: Original) -> Iterator[Mutant]:
    if original.steps:
        last = original.steps[-1]
        yield Mutant(
            original, "a pause", f"it waits {_PAUSE_SECONDS} s before {last.id}", partial(_pause, last)
        )
        yield from _one_more_read(original)
        yield from _another_order(original)
        yield from _new_id(original)


def _pause(step: Step, edit: Edit) -> None:
    edit.make_room(edit.original.decided(step), _PAUSE_SECONDS)


def _one_more_read(original: Original) -> Iterator[Mutant]:
    def look_twice(call: Call, edit: Edit) -> None:
        add_again(edit, edit.make_room(original.decided(call)), call)

    def load_again(url: str, edit: Edit) -> None:
        step = original.steps[-1]
        scroll = r.Action(number=0, kind="scroll", tab=step.tab, distance=(0, 400))
        add_request(edit, add_action(edit, edit.make_room(original.decided(step)), scroll), "GET", url)

    trial, name = original.trial, "one more read"
    looks = (
        each
        for each in original.calls
        if each.read_only and not any(e.writes for e in trial.effects_of(each))
    )
    reads = (each for each in reversed(trial.effects) if each.method == "GET" and each.writes is False)
    if call := next(looks, None):
        yield Mutant(original, name, f"{call.id} {call.name} is made twice", partial(look_twice, call))
    elif not original.only_calls and (
        read := next((e for e in reads if e.source in ("fetch", "xhr", "document")), None)
    ):
        yield Mutant(
            original,
            name,
            f"a scroll loads {read.target.partition('?')[0]}",
            partial(load_again, read.url or ""),
        )


def _another_order(original: Original) -> Iterator[Mutant]:
    """Only if the run still ends on the same page."""
    pairs = (pair for pair in pairwise(original.steps) if _are_independent(original, *pair))
    for first, second in islice(pairs, _MOST_ORDERS_TRIED):
        name, example = "another order of independent steps", f"{second.id} comes before {first.id}"
        mutant = Mutant(original, name, example, partial(_exchange, first, second))
        page = (trial := mutant.trial()).page()
        if lines_of(trial) == original.lines and not (page and page.gaps):
            yield mutant
            return


def _are_independent(original: Original, first: Step, second: Step) -> bool:
    trial = original.trial
    start, middle, end = original.decided(first), original.decided(second), original.after(second)
    if end_of(first) >= middle or any(start <= page.at < end for page in trial.navigations):
        return False
    for request in (each for each in trial.requests if start <= each.sent.at < end):
        if (request.ended or end) >= (middle if request.sent.at < middle else end):
            return False
    if isinstance(first, Call) and isinstance(second, Call):
        told = json.dumps(first.output, ensure_ascii=False)
        is_led = any(value in told for value in supplied_by(second))
        return first.read_only and second.read_only and first.name != second.name and not is_led
    are_fields = all(isinstance(each, r.Action) and each.kind == "type" for each in (first, second))
    is_quiet = not any(
        each.writes for each in trial.effects if start <= each.at < end and each.kind == "network"
    )
    return are_fields and is_quiet and getattr(first, "target", "") != getattr(second, "target", "")


def _exchange(first: Step, second: Step, edit: Edit) -> None:
    original = edit.original
    start, middle, end = original.decided(first), original.decided(second), original.after(second)

    def moved(moment: float) -> float:
        if not start <= moment < end:
            return moment
        return moment + end - middle if moment < middle else moment - (middle - start)

    for stream in r.Stream:
        places = [
            at for at, each in enumerate(edit.records) if each.stream is stream and start <= each.at < end
        ]
        records = sorted((edit.records[at] for at in places), key=lambda each: each.at < middle)
        for at, record in zip(places, records, strict=True):
            edit.records[at] = record
    edit.change(r.Record, lambda record: retimed(record, moved))
    edit.steps_moved = True


def _new_id(original: Original) -> Iterator[Mutant]:
    """One that the site made in answer to a write, and that the run had not met before."""
    for write in original.writes[-_MOST_ANSWERS_READ:]:
        effect, step = write.effect, original.step_of(write)
        met = " ".join(
            [
                effect.payload or "",
                *(each.url for each in original.trial.requests if each.sent.at <= effect.at),
            ]
        )
        sent = [(path[-1:], value) for path, value in leaves(effect.data)]
        answers = [effect.answer, step.output if isinstance(step, Call) else None]
        for path, value in sorted(leaves(answers), key=lambda each: len(each[0])):
            is_an_id = (
                isinstance(path[-1], str) and "".join(words_of(path[-1])[-1:]) in _IDS and len(path) <= 3
            )
            is_new = type(value) in (int, str) and not is_redacted(value) and f"/{value}" not in met
            is_new = is_new and (path[-1:], value) not in sent
            if (
                is_an_id
                and is_new
                and (len(str(value)) < 4 or str(value) not in met)
                and (other := near_miss(value))
            ):
                swap = Swap(str(value), str(other), keys=[str(path[-1])])
                example = f"the site answers {effect.id} with the {path[-1]} {other}"
                yield Mutant(
                    original, "a new id", example, partial(swap_from, swap=swap, since=time_of(step))
                )
                return
