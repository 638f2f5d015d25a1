"""What each model call newly showed the model, what it replied, and the steps that followed."""

import bisect
import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from replay.cassette.records import ModelReplied, ModelRequested
from replay.models.formats import wire_formats
from replay.models.wire_format import MALFORMED, Reader, Turn
from replay.trial.steps import time_of
from replay.trial.trial import Trial
from replay.viewer.rows import cut, pretty

# A PNG, JPEG, GIF or WebP file, as every API embeds one in JSON.
_IMAGE = re.compile(rb'[",]((?:iVBORw0KGg|/9j/|R0lGOD|UklGR)[A-Za-z0-9+/]+=*)"')
_MOST_IMAGE_BYTES = 32 << 20


class Said(msgspec.Struct):
    role: str
    text: str
    calls: list[str]


class ModelTurn(msgspec.Struct):
    id: str
    steps: list[str]
    shown: list[Said] = []
    images: list[str] = []  # in base64
    replied: list[Said] = []


def model_turns(trial: Trial) -> Iterator[ModelTurn]:
    requests, steps = trial.records(ModelRequested), trial.agent_steps
    replies = {reply.model_call: reply for reply in trial.records(ModelReplied)}
    wires = wire_formats() if requests else {}
    starts = [
        bisect.bisect(steps, moment, key=time_of) for moment in (*(each.at for each in requests), math.inf)
    ]
    room = _MOST_IMAGE_BYTES
    for asked, first, last in zip(requests, starts, starts[1:], strict=False):
        turn = ModelTurn(asked.id, [step.id for step in steps[first:last]])
        if wire := wires.get(asked.api):
            for data, turns in _news(trial, asked, wire):
                turn.shown[:0] = [_said(each) for each in turns if each.role != "system"]
                images = [each.decode() for each in _IMAGE.findall(data)]
                room -= sum(map(len, images))
                turn.images[:0] = images if room >= 0 else []
            with suppress(*MALFORMED):
                reply = json.loads(trial.body(replies[asked.number].body) or b"")
                turn.replied = list(map(_said, wire.reply_turns(reply)))
        yield turn


def _news(trial: Trial, asked: ModelRequested, wire: Reader) -> Iterator[tuple[bytes, list[Turn]]]:
    """The messages since the model last spoke, the latest first."""
    for number in reversed(asked.messages):
        data = trial.body(number) or b""
        with suppress(*MALFORMED):
            turns = wire.turns(json.loads(data))
            if any(each.role == "assistant" for each in turns):
                return
            yield data, turns


def _said(turn: Turn) -> Said:
    text = " ".join([turn.text, *(f"[{kind}]" for kind in turn.attachments if f"[{kind}]" not in turn.text)])
    calls = [f"{call.get('name')} {pretty(call.get('input'))}" for call in turn.tool_calls]
    return Said(turn.role, cut(text.strip()), calls)
