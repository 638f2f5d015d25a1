"""What the agent typed, chose or passed, and the effects that carry it."""

import bisect
import json
from collections.abc import Iterator, Sequence
from urllib.parse import unquote_plus

from replay.cassette.placeholders import OMITTED
from replay.cassette.records import Action, Json
from replay.trial.effects import Effect
from replay.trial.steps import Step, time_of

SHORTEST_KNOWN = 4  # characters. A shorter value is known again only by its field, or as a whole word.
_FEW_VALUES = 100  # with more, one walk through a text is quicker than a search for each


class Supplied:
    def __init__(self, steps: Sequence[Step]) -> None:
        """`steps` are in order of time."""
        self._steps: dict[str, list[Step]] = {}
        self._lengths: dict[str, set[int]] = {}  # of the values that start so
        for step in steps:
            for value in supplied_by(step):
                self._steps.setdefault(value, []).append(step)
                self._lengths.setdefault(value[:SHORTEST_KNOWN], set()).add(len(value))

    def __bool__(self) -> bool:
        return bool(self._steps)

    def carried_by(self, effect: Effect) -> list[tuple[Step, str]]:
        """Each value with the step that last supplied it, the latest first."""
        found = [
            (self._steps[value][earlier - 1], value)
            for value in self._values_in(decoded(effect.carried))
            if (earlier := bisect.bisect(self._steps[value], effect.at, key=time_of))
        ]
        return sorted(found, key=lambda each: time_of(each[0]), reverse=True)

    def _values_in(self, text: str) -> list[str]:
        if len(self._steps) <= _FEW_VALUES:
            return [value for value in self._steps if value in text]
        parts = (
            text[start : start + length]
            for start in range(len(text))
            for length in self._lengths.get(text[start : start + SHORTEST_KNOWN], ())
        )
        return list(dict.fromkeys(part for part in parts if part in self._steps))


def supplied_by(step: Step) -> list[str]:
    """The texts that it gave the page, where they are long enough to be known again."""
    if isinstance(step, Action):
        texts = [step.text] * (step.kind in ("type", "select")) + step.files
    else:
        texts = list(_texts_in(step.input))
    return [text for text in map(str.strip, texts) if len(text) >= SHORTEST_KNOWN and OMITTED not in text]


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
