"""A model server that gives a recording's replies, for as long as it gets that recording's requests."""

import asyncio
import json
from contextlib import AbstractAsyncContextManager

from aiohttp import web

from cdprecorder.local_server import local_server
from cdprecorder.replaying.values import Translator
from replay.cassette.records import Json, ModelReplied, ModelRequested
from replay.diff.values import Comparer
from replay.errors import InputError
from replay.models.formats import wire_format_at
from replay.models.requests import split_request
from replay.models.wire_format import MALFORMED, Object, WireFormat
from replay.trial.noise import Noise
from replay.trial.trial import Trial

_MAX_REQUEST_BYTES = 1 << 30
_GENERATED_KEYS = frozenset({"id", "call_id", "tool_call_id", "tool_use_id"})


class RecordedModel:
    def __init__(self, trial: Trial, translator: Translator, now: Noise) -> None:
        self.diverged: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._trial, self._translator = trial, translator
        self._comparer = Comparer(Noise.of(trial), now)
        self._comparer.ids = translator.ids
        self._waiting = _answered(trial)
        if not self._waiting:
            raise InputError(f"{trial.cassette.path} holds no model reply to give to an agent")
        for asked, reply in self._waiting:
            translator.check(self._json(reply.body), f"the reply of {asked.id}")

    def serving(self) -> AbstractAsyncContextManager[str]:
        return local_server(self._answer)

    async def _answer(self, request: web.BaseRequest) -> web.Response:
        if not (wire := wire_format_at(request.method, request.path)):
            return _refusal(f"{request.method} {request.path} is not a model call, and was not recorded")
        try:
            settings, history = split_request(
                wire, await request.clone(client_max_size=_MAX_REQUEST_BYTES).read()
            )
            asked = _comparable(wire, settings, [json.loads(bytes(message)) for message in history])
        except MALFORMED:
            return _refusal("the request is not one of this API")
        problem = "the agent asks the model once more than it did in the recording"
        # Calls that an agent makes side by side may come in another order.
        for position, (recorded, reply) in enumerate(self._waiting):
            then = self._request(wire, recorded)
            if position == 0:
                for messages in zip(then["messages"], asked["messages"], strict=False):
                    self._translator.learn(*messages)
            if not (mismatch := self._comparer.mismatch(then, asked, "request")):
                del self._waiting[position]
                whole = self._translator.translate(self._json(reply.body))
                if not settings.get("stream"):
                    return web.json_response(whole)
                return web.Response(text=wire.stream(whole, settings), content_type="text/event-stream")
            if position == 0:
                shown = mismatch._replace(b=self._translator.hide(mismatch.b))
                problem = f"the request no longer matches {recorded.id}: {shown}"
        if not self.diverged.done():
            self.diverged.set_result(problem)
        return _refusal(problem)

    def _json(self, blob: int | None) -> Json:
        try:
            return json.loads(self._trial.body(blob) or b"")
        except ValueError:
            raise InputError(f"{self._trial.cassette.path} lacks part of its conversation") from None

    def _request(self, wire: WireFormat, recorded: ModelRequested) -> Object:
        settings = {
            name: self._json(value["$blob"]) if isinstance(value, dict) and "$blob" in value else value
            for name, value in (self._json(recorded.body) if recorded.body else {}).items()
        }
        return _comparable(wire, settings, list(map(self._json, recorded.messages)))


def _answered(trial: Trial) -> list[tuple[ModelRequested, ModelReplied]]:
    """An outage, or a reply that broke off and was asked for again, is not part of the conversation."""
    requests = trial.records(ModelRequested)
    replies = {reply.model_call: reply for reply in trial.records(ModelReplied)}
    latest = {(asked.body, *asked.messages): asked for asked in requests}
    return [
        (asked, reply)
        for asked in requests
        if (reply := replies.get(asked.number)) and reply.status == 200 and reply.body
        if not reply.error or latest[asked.body, *asked.messages] is asked
    ]


def _comparable(wire: WireFormat, settings: Object, messages: list[Json]) -> Object:
    return {
        **{name: settings[name] for name in ("tools", wire.system_field) if name and settings.get(name)},
        "messages": _without_ids(messages),
    }


def _without_ids(value: Json) -> Json:
    if isinstance(value, list):
        return list(map(_without_ids, value))
    if not isinstance(value, dict):
        return value
    # `input` is a call's own arguments, where an id is data.
    kept = ((name, item) for name, item in value.items() if name not in _GENERATED_KEYS and item is not None)
    return {name: item if name == "input" else _without_ids(item) for name, item in kept}


def _refusal(problem: str) -> web.Response:
    error = {"type": "invalid_request_error", "message": f"cdprecorder replay: {problem}"}
    return web.json_response(
        {"type": "error", "error": error}, status=400, headers={"x-should-retry": "false"}
    )
