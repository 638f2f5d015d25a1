"""What the agent typed, chose or passed, and the effects that carry it."""

import json
from collections.abc import Iterator, Sequence
from urllib.parse import unquote_plus

from replay.cassette.placeholders import OMITTED
from replay.cassette.records import Action, Json
from replay.trial.effects import Effect
from replay.trial.steps import Step, time_of

_SHORTEST_VALUE = 4


class Supplied:
    def __init__(self, steps: Sequence[Step]) -> None:
        self._values = [(step, value) for step in steps for value in supplied_by(step)]

    def __bool__(self) -> bool:
        return bool(self._values)

    def carried_by(self, effect: Effect) -> Iterator[tuple[Step, str]]:
        """The latest first."""
        text = decoded(effect.carried)
        return (each for each in reversed(self._values) if each[1] in text and time_of(each[0]) <= effect.at)


def supplied_by(step: Step) -> list[str]:
    """The texts that it gave the page, where they are long enough to be known again."""
    if isinstance(step, Action):
        texts = [step.text] * (step.kind in ("type", "select")) + step.files
    else:
        texts = list(_texts_in(step.input))
    return [text for text in map(str.strip, texts) if len(text) >= _SHORTEST_VALUE and OMITTED not in text]


def _texts_in(value: Json) -> Iterator[str]:
    for item in (pending := [value]):
        if isinstance(item, dict | list):
            pending += item.values() if isinstance(item, dict) else item
        elif isinstance(item, str):
            yield item


def decoded(text: str) -> str:
    """With its escapes undone, as forms and JSON have them."""
    return f"{text}\n{unquote_plus(text)}\n{_unescaped(text)}"


def _unescaped(text: str) -> str:
    try:
        return "\n".join(_texts_in(json.loads(text))) if "\\" in text else ""
    except (ValueError, RecursionError):
        return ""
