"""Taking one reply of a model apart: its reasoning, its words, and the moves that it asks for."""

import json
import re
from typing import NamedTuple

from replay.cassette.records import Json, Message
from replay.text.json_text import parsed

_NAMES = "think|thinking|thought|reasoning|scratchpad"
_REASONING_TAGS = [
    (re.compile(opening, re.IGNORECASE), re.compile(closing, re.IGNORECASE))
    for opening, closing in [
        (rf"<(?:\w{{1,20}}:)?(?:{_NAMES})>", rf"</(?:\w{{1,20}}:)?(?:{_NAMES})>"),
        (r"\[THINK\]", r"\[/THINK\]"),
        ("◁think▷", "◁/think▷"),
        (r"<\|(?:begin_of_thought|START_THINKING)\|>", r"<\|(?:end_of_thought|END_THINKING)\|>"),
    ]
]
_ANY_CHANNEL, _FINAL_CHANNEL = "<|channel|>", "<|channel|>final<|message|>"  # of gpt-oss
_FENCED = re.compile(r"```(?:json)?\s*(.*?)\s*```", re.DOTALL)
_LISTS_OF_MOVES = ("action", "actions")
_ENDINGS = ("done", "finish", "final_answer")
_ANSWER_FIELDS = ("data", "output", "answer", "text")


class Move(NamedTuple):
    """A call, or one item of a step: an object with notes to itself and a list of `{name: arguments}`."""

    name: str
    input: Json

    @property
    def answer(self) -> str | None:
        """What it hands to the user, if it is the end of the task and says which field is for them."""
        if self.name in _ENDINGS and isinstance(self.input, dict):
            for value in map(self.input.get, _ANSWER_FIELDS):
                if value is not None:
                    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        return None


def data_in(message: Message) -> Json:
    """The JSON object or list that is all of its text, or None."""
    text = without_reasoning(message.text).strip()
    value = parsed(fenced[1] if (fenced := _FENCED.fullmatch(text)) else text)
    return value if isinstance(value, dict | list) else None


def step_in(value: Json) -> list[Move]:
    for listed in map(value.get, _LISTS_OF_MOVES) if isinstance(value, dict) else ():
        if isinstance(listed, list) and listed and all(isinstance(item, dict) for item in listed):
            # Held to a schema, a model may write every other move as null.
            named = [[Move(*pair) for pair in item.items() if pair[1] is not None] for item in listed]
            if all(len(each) == 1 and isinstance(each[0].input, dict) for each in named):
                return [each[0] for each in named]
    return []


def moves_of(message: Message) -> list[Move]:
    """A step comes as the text, or as the arguments of a call that only carries it."""
    moves = step_in(data_in(message))
    for call in message.tool_calls:
        moves += step_in(call.get("input")) or [Move(str(call.get("name")), call.get("input"))]
    return moves


def without_reasoning(reply: str) -> str:
    """Servers that do not know a model's tags leave its reasoning in the text."""
    *before, final = reply.split(_FINAL_CHANNEL)
    if before or _ANY_CHANNEL in reply:
        return final.partition("<|")[0] if before else ""
    for opening, closing in _REASONING_TAGS:
        kept, position = [], 0
        while closed := closing.search(reply, position):
            # A chat template may have written the first opening tag itself.
            opened = opening.search(reply, position, closed.start())
            kept.append(reply[position : opened.start()] if opened else "")
            position = closed.end()
        rest = reply[position:]
        never_closed = opening.match(rest.lstrip())
        reply = (
            "".join(kept) if never_closed else "".join([*kept, rest.lstrip() if kept[:1] == [""] else rest])
        )
    return reply
