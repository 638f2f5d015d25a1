"""The agent does its part, and the site does not: a refused write, a failed tool, a page that shows no result."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from replay.baseline.writes import Write
from replay.cassette.records import CallEnded, Json, RequestEnded, ResponseReceived
from replay.checks.call_results import as_told, failure_in, status_of
from replay.mutation.edits import conversation, page, state
from replay.mutation.edits.edit import TICK, Edit
from replay.mutation.edits.stopping import drop_effects, stop_at
from replay.mutation.edits.swap import Swap
from replay.mutation.edits.values import swap_from
from replay.mutation.faults.stopping_early import CLAIMS_SUCCESS
from replay.mutation.mutant import Mutant, Untried
from replay.mutation.original import Original
from replay.mutation.sampling import for_each
from replay.text.terminal import one_line
from replay.trial.calls import Call
from replay.trial.requests import header
from replay.trial.steps import Step, moment_before, time_of
from replay.trial.supplied import supplied_by
from replay.trial.wording import compact

_WHY = "The request could not be completed."
_REFUSED = {"error": _WHY}
_STEPS_LOOKED_BACK = 3
_REFUSES, _FAILS = "the server refuses the write", "a tool reports failure"


def mutants(original: Original) -> Iterator[Mutant | Untried]:
    writing = {id(original.step_of(write)) for write in original.writes}
    last = {call.name: call for call in original.calls}
    # A look that fails on the way does no harm.
    calls = [
        call
        for call in original.calls
        if id(call) in writing
        or call is original.steps[-1]
        or (last[call.name] is call and not original.only_looks(call))
    ]
    failures = [
        *for_each(original, _FAILS, calls, partial(_failed_tool, original)),
        *for_each(original, _REFUSES, original.lasting_writes, partial(_refusals, original)),
    ]
    tried = [each for each in failures if isinstance(each, Mutant)]
    yield from (each._replace(alter=partial(_then_say, each, conversation.GIVES_UP)) for each in tried)
    yield from (each for each in failures if isinstance(each, Untried))
    if tried and (answer := original.trial.answer):
        yield tried[-1]._replace(name=CLAIMS_SUCCESS, alter=partial(_then_say, tried[-1], answer))
    yield from _unshown(original)


def _then_say(failure: Mutant, answer: str, edit: Edit) -> None:
    failure.alter(edit)
    conversation.answer(edit, answer)


def _refusals(original: Original, write: Write) -> Iterator[Mutant | Untried]:
    effect, request, name = write.effect, write.effect.request, f"{_REFUSES}: {original.name_of(write)}"
    if effect.message:
        yield Untried(name, "a cassette cannot tell how this socket would say no")
    if not (request and effect.contents and request.status and request.status < 400):
        return
    yield Mutant(original, name, f"{request.id} gets 500", partial(_refuse, write, 500, _REFUSED))
    if polite := _refusal_in_the_body(write):
        example = f"{request.id} gets {request.status} with {json.dumps(polite)}"
        yield Mutant(original, name, example, partial(_refuse, write, request.status, polite))
    elif request.sent.type == "Document" and request.status >= 300:
        example = f"{request.id} gets 200 and a page with an error, in place of a redirect"
        yield Mutant(original, name, example, partial(_refuse, write, 200, _REFUSED))


def _refusal_in_the_body(write: Write) -> Json:
    """Where the site's answers tell of success themselves."""
    answer = write.effect.answer
    if write.effect.contents and write.effect.contents.operations:
        return {"data": None, "errors": [{"message": _WHY}]}
    flags = [key for key in ("success", "ok") if isinstance(answer, dict) and answer.get(key) is True]
    return {flags[0]: False, **_REFUSED} if flags else None


def _refuse(write: Write, status: int, body: Json, edit: Edit) -> None:
    effect, original = write.effect, edit.original
    request, step = effect.request, original.step_of(write)
    assert request
    number, is_a_page = request.sent.number, request.sent.type == "Document"
    if is_a_page or not _can_go_on(original, [write]):
        stop_at(edit, math.nextafter(effect.at, math.inf), effect.at)
    else:
        _undo(edit, [write])
    edit.keep(lambda each: not (isinstance(each, ResponseReceived | RequestEnded) and each.request == number))
    received = ResponseReceived(
        request=number, status=status, mime="text/html" if is_a_page else "application/json"
    )
    ended = RequestEnded(request=number, body=edit.blob((_WHY if is_a_page else json.dumps(body)).encode()))
    at = edit.add(effect.at + 4 * TICK, received, ended)
    if is_a_page and request.sent.frame == effect.tab:
        page.load(edit, at, effect.tab, request.url, _WHY)
    if isinstance(step, Call) and not is_a_page:
        _fail(edit, step, throws=False)


def _failed_tool(original: Original, call: Call) -> Iterator[Mutant]:
    if status_of(call) == "completed" and not failure_in(as_told(call.status, call.output, call.error)):
        name = f"{_FAILS}: {call.name}"
        yield Mutant(original, name, f"{call.id} throws", partial(_fail_wholly, call, True))
        yield Mutant(original, name, f"{call.id} returns success: false", partial(_fail_wholly, call, False))


def _fail_wholly(call: Call, throws: bool, edit: Edit) -> None:
    """The agent goes on where it can, since a suite may catch only that it stopped."""
    original = edit.original
    writes = [write for write in original.writes if original.step_of(write) is call]
    effects = original.trial.effects_of(call)
    goes_on = _can_go_on(original, writes) if writes else call is not original.steps[-1]
    if goes_on and not any(each.kind == "navigation" for each in effects):
        drop_effects(edit, {each.id for each in effects})
        if writes:
            _undo(edit, writes)
        else:  # what it was given would have reached the page, and later writes
            others = {value for each in original.steps if each is not call for value in supplied_by(each)}
            for value in sorted(own := set(supplied_by(call)) - others):
                swap_from(edit, Swap(value, ""), call.ended or call.started)
            page.leave_out(edit, own, call.started)
    else:
        stop_at(edit, math.nextafter(call.started, math.inf), moment_before(call))
    _fail(edit, call, throws=throws)


def _fail(edit: Edit, call: Call, *, throws: bool) -> None:
    result = _REFUSED if throws else {"success": False, **_REFUSED}
    ending: dict[str, Json] = (
        {"status": "error", "output": None, "error": _WHY} if throws else {"output": result}
    )
    edit.change(CallEnded, lambda each: replace(each, **ending) if each.call == call.number else each)
    conversation.tell_result(edit, call, result)


def _can_go_on(original: Original, failed: Sequence[Write]) -> bool:
    """There are later steps that write, and none of their addresses comes from the answers that are now missing."""
    step, requests = (
        original.step_of(failed[-1]),
        [each.effect.request for each in failed if each.effect.request],
    )
    later = [
        write for write in original.writes if write.effect.at > failed[-1].effect.at and write not in failed
    ]
    answers = " ".join(
        header(each.response_headers, "location")
        + (original.trial.response_body(each) or b"").decode(errors="replace")
        for each in requests
    )
    given = set(re.findall(r"[\w.-]+", answers)).difference(*(each.path.split("/") for each in failed))
    return any(original.step_of(write) is not step for write in later) and not any(
        given.intersection(write.path.split("/")) for write in later
    )


def _undo(edit: Edit, failed: Sequence[Write]) -> None:
    others = {value for write in edit.original.writes if write not in failed for value in write.values}
    values = {value for write in failed for value in write.values} - others
    page.leave_out(edit, values, failed[0].effect.at)
    if values:
        state.undo(edit, values, everything=False)


def _unshown(original: Original) -> Iterator[Mutant]:
    """The result is what the last write, or else one of the last steps, made every good run's page show."""
    steps = (
        [original.step_of(original.writes[-1])]
        if original.writes
        else original.steps[::-1][:_STEPS_LOOKED_BACK]
    )
    for step in steps if original.lines else ():
        mutant = Mutant(original, "the page does not show the result", "", partial(_show_nothing, step))
        if missing := original.lines_missing_from(mutant.trial()):
            example = f"after {step.id} it lacks {one_line(compact(missing[0]), 80)}"
            yield mutant._replace(example=example)
            return


def _show_nothing(step: Step, edit: Edit) -> None:
    """The page stays as it was. One that is loaded anew lacks the agent's values."""
    original = edit.original
    if any(at >= time_of(step) for at in original.run.loads):
        page.leave_out(edit, original.run.values, time_of(step))
    else:
        page.freeze(edit, moment_before(step))
