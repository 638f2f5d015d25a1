"""Putting steps and writes into a run. Each takes a time, and gives the time of its last record."""

from typing import NamedTuple

from msgspec.structs import replace

from replay.cassette import records as r
from replay.cassette.records import Json, Record, Stack
from replay.mutation.edits.conversation import around_a_call
from replay.mutation.edits.edit import Edit
from replay.text.urls import origin_of
from replay.trial.calls import Call
from replay.trial.effects import Effect
from replay.trial.steps import Step


class Doer(NamedTuple):
    """A step that may still be given requests."""

    at: float
    tab: str
    stack: Stack


def add_call(edit: Edit, at: float, tool: r.ToolAdded, given: Json, output: Json) -> Doer:
    number = edit.next_number(r.CallStarted)
    before, after = around_a_call(edit, tool.name, given, output)
    started = r.CallStarted(number=number, name=tool.name, input=given, tab=tool.tab, frame=tool.frame)
    at = edit.add(at, *before, started, r.CallTraced(call=number))
    edit.add(at + 0.01, r.CallEnded(call=number, status="completed", output=output), *after)
    return Doer(at, tool.tab, Stack(call=number))


def add_action(edit: Edit, at: float, action: r.Action) -> Doer:
    own = replace(action, number=edit.next_number(r.Action), until=None, reached=None, dropped=None)
    return Doer(edit.add(at, own), action.tab, Stack())


def add_again(edit: Edit, at: float, step: Step) -> Doer:
    if isinstance(step, Call):
        tool = step.tool or r.ToolAdded(name=step.name, tab=step.tab, frame=step.tab)
        return add_call(edit, at, tool, step.input, step.output)
    return add_action(edit, at, step)


def add_request(edit: Edit, doer: Doer, method: str, url: str) -> None:
    """To the site, which accepts it."""
    number = edit.next_number(r.RequestSent)
    sent = r.RequestSent(
        number=number, method=method, url=url, type="Fetch", tab=doer.tab, frame=doer.tab, origin=origin_of(url),
        stack=doer.stack,
    )  # fmt: skip
    received = r.ResponseReceived(request=number, status=200, mime="application/json")
    edit.add(doer.at, sent, received, r.RequestEnded(request=number, body=edit.blob(b"{}")))


def send_again(edit: Edit, doer: Doer, effect: Effect, url: str, body: bytes | None) -> None:
    """A request or a socket's message, which gets the answer that the first got."""
    stored = None if body is None else edit.blob(body)
    records: list[Record]
    if effect.message:
        seen = r.EffectSeen(
            number=edit.next_number(r.EffectSeen), kind="network", operation=effect.operation, target=effect.target,
            tab=effect.tab, method=effect.method, stack=doer.stack,
        )  # fmt: skip
        records = [seen, replace(effect.message, body=stored)]
    else:
        request = effect.request
        assert request
        number = edit.next_number(r.RequestSent)
        records = [
            replace(request.sent, number=number, url=url, stack=doer.stack, redirected_from=None),
            r.RequestDetailed(request=number, headers=request.headers, body=stored),
            r.ResponseReceived(
                request=number,
                status=request.status or 200,
                headers=request.response_headers,
                mime=request.mime,
            ),
            r.RequestEnded(request=number, body=request.response_body),
        ]
    edit.add(doer.at, *records)


def body_of(effect: Effect) -> bytes | None:
    number = effect.message.body if effect.message else effect.request.body if effect.request else None
    return effect.read_body(number)
