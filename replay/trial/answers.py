"""The agent's final answer: the part of its last reply that the user gets to see."""

import json
import re

from replay.cassette.reader import Cassette
from replay.cassette.records import Answer, Message
from replay.json_text import parsed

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


def final_answer(cassette: Cassette) -> str | None:
    if noted := cassette.of_kind(Answer):
        return noted[-1].text
    last = last_words(cassette)
    return said_to_user(last.text) if last else None


def last_words(cassette: Cassette) -> Message | None:
    """The agent's last message, if it is text alone. What it says on the way to a call is not its answer."""
    last = last_message(cassette)
    return last if last and last.text and not last.tool_calls else None


def last_message(cassette: Cassette) -> Message | None:
    answered = True
    for message in reversed(cassette.of_kind(Message)):
        # Before the last request, a message that no model call gave is an example in the prompt.
        if message.role == "assistant" and (answered or message.model_call):
            return message
        answered = answered and message.role != "user"
    return None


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


def said_to_user(reply: str) -> str:
    """All but its reasoning. A step of browser-use is private notes and actions, of which `done` is the answer."""
    reply = without_reasoning(reply)
    match parsed(reply):
        case {"memory": _, "action": [*actions]}:
            return next((text for text in map(_done, actions) if text), "")
    return reply


def _done(action: object) -> str:
    match action:
        case {"done": {"data": data}} if data is not None:
            return json.dumps(data, ensure_ascii=False)
        case {"done": {"text": str(text)}}:
            return text
    return ""
