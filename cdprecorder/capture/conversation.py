"""The conversation, from model calls and from notes."""

import asyncio
import hashlib
import json
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Protocol

from cdprecorder.capture.sink import Sink
from replay.cassette.records import Gap, Json, Message, ModelReplied, ModelRequested, Role
from replay.cassette.redaction.media import CONVERSATION_MIME
from replay.models.bodies import BodyCopy, json_bytes
from replay.models.history import Fingerprint, History, fingerprint
from replay.models.replies import Reply, read_reply
from replay.models.requests import split_request
from replay.models.wire_format import MALFORMED, Object, Reader, Turn

logger = logging.getLogger("cdprecorder")


class Reused(NamedTuple):
    body: bytes
    sample: str  # the identity of the cassette in which the model gave it


class NoReply(Exception):
    """The earlier recording has no reply to this request, and the real model must not be asked."""


class EarlierReplies(Protocol):
    may_go_live: bool
    live: str | None  # why the real model has taken over

    def answer(self, wire: Reader, body: bytes) -> Reused | None:
        """None if it is for the real model. Raises `NoReply`."""


@dataclass(eq=False)
class ModelCall:
    """The tap fills it in as the bytes go by."""

    wire: Reader
    at: float
    request: BodyCopy
    reply: BodyCopy = field(default_factory=BodyCopy)
    status: int | None = None
    sent: bool = False
    number: int = 0
    last_turn: Fingerprint | None = None
    reused_from: str | None = None


@dataclass
class _KnownMessage:
    """An item of history. Its content is not kept: it can be a screenshot."""

    turns: list[Fingerprint]
    blob: int = 0


@dataclass
class _ReadRequest:
    settings: Object = field(default_factory=dict)
    history: list[tuple[_KnownMessage, bytes | memoryview]] = field(default_factory=list)
    new_turns: list[Turn] = field(default_factory=list)
    unread: bytes = b""
    flaw: str | None = None


class Conversation:
    """Bodies are read in another thread, one at a time and in order, so that no chunk waits for that."""

    def __init__(self, writer: Sink) -> None:
        self._writer = writer
        self.goes_on = False  # the model has asked for a tool, so another call is to be expected
        self.earlier: EarlierReplies | None = None  # asked before the model is
        self._history = History()
        self._known: dict[tuple[str, bytes], _KnownMessage] = {}
        self._only_noted: Counter[Fingerprint] = Counter()
        self._only_tapped: Counter[Fingerprint] = Counter()
        self._open: dict[ModelCall, None] = {}
        self._missed: set[str] = set()
        self._last_step: asyncio.Task[None] | None = None

    def noted(self, role: Role, text: str) -> None:
        said, at = Turn(role, text), self._writer.now()

        async def in_order() -> None:
            self._write_once(said, at, self._only_noted, self._only_tapped)

        if self._last_step and not self._last_step.done():
            self._then(in_order)
        else:
            self._write_once(said, at, self._only_noted, self._only_tapped)

    def missed(self, reason: str) -> None:
        """From now on, there is talk with a model that this cassette does not hold."""
        if reason not in self._missed:
            self._missed.add(reason)
            self._writer.write(Gap(at=self._writer.now(), subjects=["conversation"], reason=reason))

    def call_started(self, wire: Reader, content_encoding: str = "") -> ModelCall:
        call = ModelCall(wire, self._writer.now(), BodyCopy(content_encoding))
        self._open[call] = None
        return call

    def call_sent(self, call: ModelCall) -> None:
        if not call.sent:
            call.sent = True
            self._then(partial(self._write_request, call))

    def call_ended(self, call: ModelCall, error: str | None = None, *, refused: bool = False) -> None:
        """`error` says why it ended early. If the call was `refused`, there was no reply to lose."""
        if call in self._open:
            del self._open[call]
            self.call_sent(call)
            self._then(partial(self._write_reply, call, self._writer.now(), error, refused))

    async def close(self) -> None:
        """Write what has arrived of the calls that are still open."""
        for call in list(self._open):
            self.call_ended(call, "the recording ended first")
        if self._last_step:
            await self._last_step

    def _then(self, step: Callable[[], Awaitable[None]]) -> None:
        async def run(previous: asyncio.Task[None] | None) -> None:
            if previous:
                await previous
            try:
                await step()
            except Exception as error:
                logger.debug("could not record a model call", exc_info=True)
                self.missed(f"could not record a model call ({type(error).__name__})")

        self._last_step = asyncio.create_task(run(self._last_step))

    async def _write_request(self, call: ModelCall) -> None:
        call.number = self._writer.next_number(ModelRequested)
        read = await asyncio.to_thread(self._read_request, call)
        for known, data in read.history:
            known.blob = known.blob or self._store(bytes(data))
        settings = dict(read.settings)
        for name in ("tools", "functions", call.wire.system_field):
            if name and settings.get(name):
                settings[name] = {"$blob": self._store(json_bytes(settings[name]))}
        body = read.unread or json_bytes(settings)
        self._writer.write(
            ModelRequested(
                at=call.at,
                number=call.number,
                api=call.wire.api,
                model=str(settings.get("model") or ""),
                body=self._store(body) if read.unread or settings else None,
                messages=[known.blob for known, _ in read.history],
                streamed=bool(settings.get("stream")),
            )
        )
        for said in read.new_turns:
            self._write_once(said, call.at, self._only_tapped, self._only_noted)
        if read.flaw:
            self._gap(call, call.at, f"the request of model:{call.number} {read.flaw}")

    def _read_request(self, call: ModelCall) -> _ReadRequest:
        wire, read = call.wire, _ReadRequest()
        body, read.flaw = call.request.take()
        try:
            read.settings, history = split_request(wire, body)
            system: Json = read.settings.get(wire.system_field or "")
            opening = [wire.instructions(system)] if system else []
        except MALFORMED:
            return _ReadRequest(unread=body, flaw=read.flaw or "could not be read")
        fingerprints = [fingerprint(said) for said in opening]
        places: list[tuple[bytes | memoryview, int]] = []
        for data in history:
            key = wire.api, hashlib.sha256(data).digest()
            if key not in self._known:
                self._known[key] = _KnownMessage([])
                try:
                    self._known[key].turns += map(fingerprint, wire.turns(json.loads(bytes(data))))
                except MALFORMED:
                    read.flaw = "has a message that could not be read"
            known = self._known[key]
            read.history.append((known, data))
            fingerprints += known.turns
            places += [(data, index) for index in range(len(known.turns))]
        continues = wire.continues(read.settings)
        for position in self._history.requested(fingerprints, str(continues) if continues else None):
            if position < len(opening):
                read.new_turns += opening
            else:
                data, index = places[position - len(opening)]
                read.new_turns.append(wire.turns(json.loads(bytes(data)))[index])
        call.last_turn = fingerprints[-1] if fingerprints else None
        return read

    async def _write_reply(self, call: ModelCall, at: float, error: str | None, refused: bool) -> None:
        reply = await asyncio.to_thread(_read_reply, call)
        # An error status is a whole answer, in which the model said nothing.
        failed = refused or (call.status or 0) >= 300
        if reply.flaw and not failed:
            flaw = f"was cut off: {error}" if error else reply.flaw
            reply.error = reply.error or f"the reply {flaw}"
            self._gap(call, at, f"the reply to model:{call.number} {flaw}")
        self._writer.write(
            ModelReplied(
                at=at,
                model_call=call.number,
                status=call.status,
                body=self._store(reply.body, outgoing=False) if reply.body else None,
                events=reply.events,
                input_tokens=reply.usage.input_tokens,
                output_tokens=reply.usage.output_tokens,
                error=reply.error or (error or f"HTTP {call.status}" if failed else reply.stopped_early),
                reused_from=call.reused_from,
            )
        )
        if not failed:
            turns = [said for said in reply.turns if said.text or said.tool_calls or not reply.flaw]
            fingerprints = [fingerprint(said) for said in turns]
            self._history.replied(None if reply.flaw or reply.stopped_early else call.last_turn, fingerprints)
            self._only_tapped.update(fingerprints)
            for said in turns:
                self._write(said, at, call.number)

    def _write_once(
        self, said: Turn, at: float, unmatched: Counter[Fingerprint], others: Counter[Fingerprint]
    ) -> None:
        """A message that is both noted and sent to a model is one message, whichever comes first."""
        key = fingerprint(said)
        if others[key]:
            others[key] -= 1
        else:
            unmatched[key] += 1
            self._write(said, at)

    def _write(self, said: Turn, at: float, model_call: int | None = None) -> None:
        text = "\n".join(filter(None, [said.text, *(f"[{kind}]" for kind in said.attachments)]))
        number = self._writer.next_number(Message)
        self.goes_on = bool(said.tool_calls)
        self._writer.write(
            Message(
                at=at,
                number=number,
                role=said.role,
                text=text,
                tool_calls=said.tool_calls,
                model_call=model_call,
            )
        )

    def _store(self, data: bytes, *, outgoing: bool = True) -> int:
        return self._writer.store(data, CONVERSATION_MIME, outgoing=outgoing)

    def _gap(self, call: ModelCall, until: float, reason: str) -> None:
        self._writer.write(Gap(at=call.at, until=until, subjects=["conversation"], reason=reason))


def _read_reply(call: ModelCall) -> Reply:
    data, flaw = call.reply.take()
    reply = read_reply(call.wire, data)
    reply.flaw = flaw or reply.flaw
    return reply
