"""The agent's final answer: the part of its last reply that the user gets to see."""

import json

from replay.cassette.reader import Cassette
from replay.cassette.records import Answer, Message
from replay.json_text import parsed


def final_answer(cassette: Cassette) -> str | None:
    if noted := cassette.of_kind(Answer):
        return noted[-1].text
    last = last_words(cassette)
    return said_to_user(last.text) if last else None


def last_words(cassette: Cassette) -> Message | None:
    """The agent's last message that has text."""
    answered = True
    for message in reversed(cassette.of_kind(Message)):
        # Before the last request, text that no model call gave is an example in the prompt.
        if message.role == "assistant" and message.text and (answered or message.model_call):
            return message
        answered = answered and message.role != "user"
    return None


def said_to_user(reply: str) -> str:
    """All of it, unless it is a step of browser-use: private notes, and actions of which `done` is the answer."""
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
