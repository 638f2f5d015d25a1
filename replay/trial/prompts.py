"""Which conversation a reply belongs to. One agent may hold several, such as one with its own judge."""

import json
from typing import NamedTuple

from replay.cassette.reader import Cassette
from replay.cassette.records import Json, Message, ModelReplied, ModelRequested


class Prompt(NamedTuple):
    instructions: str  # the system prompt
    goes_on: bool  # it carries earlier replies of the model
    has_tools: bool


def was_cut(cassette: Cassette, reply: Message) -> bool:
    return any(each.error for each in cassette.of_kind(ModelReplied) if each.model_call == reply.model_call)


def asked_again(cassette: Cassette, first: Message, second: Message) -> bool:
    """Whether both reply to the same messages, as when a client tries again."""
    asked = {request.number: request.messages for request in cassette.of_kind(ModelRequested)}
    return asked.get(first.model_call or 0) == asked.get(second.model_call or 0)


def prompt_of(cassette: Cassette, reply: Message) -> Prompt | None:
    """None if the reply was noted, or its request cannot be read."""
    asked = next((each for each in cassette.of_kind(ModelRequested) if each.number == reply.model_call), None)
    if not asked or not asked.body:
        return None
    # Most commands never come here, and start sooner without these.
    from replay.models.formats import wire_formats
    from replay.models.wire_format import MALFORMED

    def stored(number: int) -> Json:
        return json.loads(cassette.blob(number) or b"")

    try:
        wire, settings = wire_formats()[asked.api], stored(asked.body)
        system = settings.get(wire.system_field)
        instructions = [wire.instructions(stored(system["$blob"])).text] if system else []
        goes_on = bool(wire.continues(settings))
        for said in (said for number in asked.messages for said in wire.turns(stored(number))):
            if said.role == "system":
                instructions.append(said.text)
            elif said.role != "user":
                goes_on = True
                break
    except MALFORMED:
        return None
    return Prompt("\n".join(instructions), goes_on, bool(settings.get("tools") or settings.get("functions")))
