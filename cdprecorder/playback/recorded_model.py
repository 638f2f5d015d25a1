"""A recording's model replies, given again for as long as the requests mean the same."""

import json
import math
import os
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime

from cdprecorder.capture.conversation import NoReply, Reused
from cdprecorder.playback.meaning import Meaning
from cdprecorder.playback.renaming import Doubtful, Renaming
from replay.cassette.placeholders import PLACEHOLDER
from replay.cassette.records import Json, Message, ModelReplied, ModelRequested, SecretRemoved
from replay.errors import InputError
from replay.models.requests import split_request
from replay.models.wire_format import ARGUMENTS, MALFORMED, Object, Reader, Replayer
from replay.trial.noise import Noise
from replay.trial.steps import time_of
from replay.trial.trial import Trial

FIRST_DIFFERENCE = "difference"

_LINKS = frozenset({"call_id", "tool_call_id", "tool_use_id"})
# These say how a reply is delivered, billed or drawn, and nothing of what is asked.
_INCIDENTAL = frozenset({
    "stream", "stream_options", "store", "user", "metadata", "safety_identifier", "service_tier", "seed",
    "prompt_cache_key", "prompt_cache_retention",
})  # fmt: skip
_SYSTEM = ("system", "developer")
_NEAR_DAYS = 14
_SHORTEST_SECRET = 8  # a shorter one may be in a request by chance


class RecordedModel:
    """With `live_from`, an id or `FIRST_DIFFERENCE`, the real model takes over there, and for good.

    Whoever names an id wants to get there, so a new system prompt, tool or model is then no difference.
    """

    def __init__(
        self, trial: Trial, sites: Mapping[str, str], secrets: Mapping[str, str], live_from: str | None = None
    ) -> None:
        self.reused = 0
        self.live: str | None = None  # why the real model has taken over
        self.problem: str | None = None  # why a request got no reply from either
        self.on_problem: Callable[[], object] = lambda: None
        # Told how far the recording has been followed: from a reply to the request after it.
        self.on_turn: Callable[[float, float], object] = lambda _start, _end: None
        self.pages_are_in_the_past = False  # their clocks show the recording's time
        self.may_go_live = live_from is not None
        self.names = Renaming({old: new for old, new in sites.items() if old and new}, dict(secrets))
        self._trial, self._live_from, self._began = trial, live_from, time.time()
        self._waiting = _answered(trial)
        self._up_to_an_id = live_from not in (None, FIRST_DIFFERENCE)
        self._instructions_changed = False
        if self._up_to_an_id:
            moment = _moment_of(trial, live_from or "")
            self._waiting = [each for each in self._waiting if each[0].at < moment]

    @property
    def unused(self) -> int:
        return len(self._waiting)

    @property
    def next_request(self) -> float:
        return self._waiting[0][0].at if self._waiting else math.inf

    def require_values(self) -> None:
        """Refuse now a reply with a secret that neither a variable nor an earlier request will supply."""
        known = set(self.names.secrets)
        for asked, reply in self._waiting:
            known.update(PLACEHOLDER.findall(json.dumps(self._request(asked))))
            for found in PLACEHOLDER.finditer(json.dumps(self._json(reply.body))):
                if not found[1]:
                    raise InputError(f"the reply of {asked.id} was recorded without its payload")
                if found[1] not in known:
                    raise InputError(
                        f"the reply of {asked.id} needs the value of {found[0]};"
                        f" put it in a variable and pass --value {found[1]}=VARIABLE"
                    )

    def answer(self, wire: Reader, body: bytes) -> Reused | None:
        """None if it is for the real model. Raises `NoReply` if it is for neither."""
        if self.live:
            return None
        if self.problem:
            raise NoReply(self.problem)
        if self._up_to_an_id and not self._waiting:
            though = ", though the instructions, tools or settings have changed" * self._instructions_changed
            self._go_live(f"the recorded replies before {self._live_from} were given{though}")
            return None
        self._recognise_secrets(body)
        try:
            settings, history = split_request(wire, body)
            if settings.get("stream") and not isinstance(wire, Replayer):
                raise InputError(f"a stream of the {wire.api} API cannot be replayed")
            found = self._match(wire, _comparable(settings, [json.loads(bytes(each)) for each in history]))
        except MALFORMED:
            found = "the request is not one of this API"
        except InputError as lacking:
            found = str(lacking)
        if isinstance(found, dict):
            self.reused += 1
            text = (
                wire.stream(found, settings)
                if isinstance(wire, Replayer) and settings.get("stream")
                else json.dumps(found)
            )
            return Reused(text.encode(), self._trial.sample)
        if self._live_from == FIRST_DIFFERENCE:
            self._go_live(found)
            return None
        self.problem = found
        self.on_problem()
        raise NoReply(found)

    def _go_live(self, why: str) -> None:
        self.live = why
        self.on_turn(0, math.inf)

    def _recognise_secrets(self, body: bytes) -> None:
        """A variable's value is put into a reply only once the agent has itself told it to the model."""
        for removed in self._trial.records(SecretRemoved):
            value = os.environ.get(removed.variable, "").strip()
            spellings = (json.dumps(value, ensure_ascii=plain)[1:-1] for plain in (True, False))
            if len(value) >= _SHORTEST_SECRET and any(os.fsencode(each) in body for each in spellings):
                self.names.secrets.setdefault(str(removed.placeholder), value)

    def _match(self, wire: Reader, asked: Object) -> Object | str:
        """The translated reply, or why there is none."""
        past, elapsed = Noise.of(self._trial), time.time() - self._began
        clocks = [(past, Noise(self._began, elapsed, ""))]
        if self.pages_are_in_the_past:
            clocks.append((past, replace(past, duration=past.duration + elapsed)))
        meaning, problems = Meaning(self._trial, clocks), []
        for position, (recorded, reply) in enumerate(self._waiting):
            # Only calls that an agent made side by side may come in another order.
            if position and recorded.at > self._waiting[0][1].at:
                break
            names, then = self.names.copy(), self._request(recorded)
            mismatch = meaning.difference(then, asked, recorded.at, names)
            if mismatch and self._up_to_an_id:
                self._instructions_changed, secrets, names = True, names.secrets, self.names.copy()
                names.secrets |= secrets
                mismatch = meaning.difference(_dialogue(then), _dialogue(asked), recorded.at, names)
            if mismatch:
                problems.append(f"the request no longer matches {recorded.id}: {mismatch}")
                continue
            try:
                translated: Object = names.reply(self._json(reply.body))
                self._require_no_stale_date(then, asked, translated)
                _require_its_tools(wire, then, asked, translated)
            except Doubtful as doubt:
                problems.append(f"the reply of {recorded.id} cannot be given again: {doubt}")
                continue
            del self._waiting[position]
            self.names = names
            self.on_turn(reply.at, self.next_request)
            return translated
        return problems[0] if problems else "the agent asks the model once more than it did in the recording"

    def _require_no_stale_date(self, then: Object, asked: Object, reply: Object) -> None:
        """A model that was told the day may have worked out "tomorrow" from it."""
        recorded_on = datetime.fromtimestamp(self._trial.epoch, UTC).date()
        if recorded_on == datetime.now(UTC).date() or then == asked:
            return
        for written in re.findall(r"\b\d{4}-\d\d-\d\d", json.dumps(reply)):
            with suppress(ValueError):
                near = abs((date.fromisoformat(written) - recorded_on).days) <= _NEAR_DAYS
                if near and written not in json.dumps(asked):
                    raise Doubtful(f"its date {written} may be counted from the day of the recording")

    def _json(self, blob: int | None) -> Json:
        try:
            return json.loads(self._trial.body(blob) or b"")
        except ValueError:
            raise InputError(f"{self._trial.cassette.path} lacks part of its conversation") from None

    def _request(self, recorded: ModelRequested) -> Object:
        settings = {
            name: self._json(value["$blob"]) if isinstance(value, dict) and "$blob" in value else value
            for name, value in (self._json(recorded.body) if recorded.body else {}).items()
        }
        return _comparable(settings, list(map(self._json, recorded.messages)))


def _moment_of(trial: Trial, identity: str) -> float:
    """Replies that were asked for before it are given again."""
    moments = {step.id: time_of(step) for step in trial.steps}
    moments |= {each.id: each.at for each in (*trial.records(ModelRequested), *trial.records(Message))}
    if identity not in moments:
        raise InputError(
            f"{trial.cassette.path} has no {identity}; --live-from takes `{FIRST_DIFFERENCE}`,"
            " or the id of a step, a message or a model request, such as call:3 or model:2"
        )
    return moments[identity]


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


def _comparable(settings: Object, messages: list[Json]) -> Object:
    kept = {name: value for name, value in settings.items() if name not in _INCIDENTAL}
    return {
        **{name: value for name, value in kept.items() if value not in (None, [], "")},
        "messages": _without_ids(messages, {}),
    }


def _dialogue(request: Object) -> Object:
    """What the user, the model and the site said, without how the model is set up."""
    said = request["messages"]
    return {
        "messages": [each for each in said if not isinstance(each, dict) or each.get("role") not in _SYSTEM]
    }


def _require_its_tools(wire: Reader, then: Object, asked: Object, reply: Object) -> None:
    before, now = (json.dumps(request.get("tools")) for request in (then, asked))
    for call in (call for turn in wire.reply_turns(reply) for call in turn.tool_calls):
        if (name := json.dumps(call["name"])) in before and name not in now:
            raise Doubtful(f"it calls {name}, which is no longer on offer")


def _without_ids(value: Json, places: dict[str, int]) -> Json:
    """A result still says which call it answers, by that call's place among the ids."""
    if isinstance(value, list):
        return [_without_ids(item, places) for item in value]
    if not isinstance(value, dict):
        return value
    kept: Object = {}
    for name, item in value.items():
        if name == "id" or name in _LINKS:
            place = places.setdefault(str(item), len(places))
            kept |= {name: f"call {place}"} if name in _LINKS else {}
        elif name != "cache_control" and item is not None:
            # In a call's own arguments and in its result, an id is data.
            kept[name] = item if name in (*ARGUMENTS, "response") else _without_ids(item, places)
    return kept
