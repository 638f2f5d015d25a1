"""Whether an effect says what an earlier one said, but for values that are the clock's time or a counter's next."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

from replay.cassette.placeholders import OMITTED
from replay.trial.effects import Effect

_VALUE = re.compile(
    r"\[redacted:\d+\]"  # equal secrets share a number, but no number is a secret's next
    r"|(\d{4}-\d\d-\d\dT\d\d(?::|%3A)\d\d(?::|%3A)\d\d(?:\.\d+)?Z|(?<![\d.])\d{1,17}(?:\.\d+)?(?!\d))"
)
_CLOCK_SECONDS = 5.0
_LATEST_TURNS = 4  # several tabs can each be counting

_Rule = Callable[[float, float], bool]  # of a value's change, and of the seconds that it took
_RULES: list[_Rule] = [
    lambda change, _: change == 1,
    lambda change, seconds: change > 0 and abs(change - seconds * 1000) <= 25 + seconds * 100,
    lambda change, seconds: abs(change - seconds) < (1 if change.is_integer() else 0.1),
]


class _Turn(NamedTuple):
    at: float
    shape: tuple[str, ...]  # the text around its values
    values: tuple[str, ...]


def _read(effect: Effect) -> _Turn | None:
    if (text := effect.said) is None or OMITTED in text:
        return None
    spans = [found.span(1) for found in _VALUE.finditer(text) if found[1]]
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    shape = tuple(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return _Turn(effect.at, shape, tuple(text[start:end] for start, end in spans))


def _number(value: str) -> float:
    with suppress(ValueError):
        return (
            datetime.fromisoformat(value.replace("%3A", ":")).astimezone(UTC).timestamp()
            if "T" in value
            else float(value)
        )
    return -1


class Repeats:
    """Of one kind of effect to one address."""

    def __init__(
        self, own: Sequence[Effect], later: Sequence[Effect], epoch: float, steps: float, leap: float
    ) -> None:
        """`own` are the page's beyond doubt. `epoch` is when the recording began; an audit's clock may `leap`."""
        self._epoch, self._leaps = epoch, {0, leap}
        self.unchanged: set[Effect] = set()
        by_shape: dict[tuple[str, ...], list[_Turn]] = {}
        for turn in filter(None, map(_read, own)):
            by_shape.setdefault(turn.shape, []).append(turn)
        turns = [(effect, read) for effect in later if (read := _read(effect)) and read.shape in by_shape]
        later_by_shape: dict[tuple[str, ...], list[_Turn]] = {}
        for _, turn in turns:
            later_by_shape.setdefault(turn.shape, []).append(turn)
        rules = {shape: _rules(by_shape[shape], alike, steps) for shape, alike in later_by_shape.items()}
        known = {turn[1:] for proven in by_shape.values() for turn in proven}
        for effect, turn in turns:
            accepted = by_shape[turn.shape]
            earlier = [accepted[0], *accepted[-_LATEST_TURNS:]]
            if turn[1:] in known or any(self._follows(each, turn, rules[turn.shape]) for each in earlier):
                accepted.append(turn)
                self.unchanged.add(effect)

    def _follows(self, before: _Turn, turn: _Turn, rules: dict[int, _Rule]) -> bool:
        return all(
            old == new
            or (self._is_the_time(old, before.at) and self._is_the_time(new, turn.at))
            or (
                place in rules
                and any(
                    rules[place](_number(new) - _number(old), turn.at - before.at + leap)
                    for leap in self._leaps
                )
            )
            for place, (old, new) in enumerate(zip(before.values, turn.values, strict=True))
        )

    def _is_the_time(self, value: str, at: float) -> bool:
        number = _number(value)
        return any(
            abs(number / per_second - self._epoch - at - leap) <= _CLOCK_SECONDS
            for per_second in (1, 1000)
            for leap in self._leaps
        )


def _rules(proven: Sequence[_Turn], later: Sequence[_Turn], steps: float) -> dict[int, _Rule]:
    """How each value is seen to run by itself: before the first step, or more often than there were steps."""
    turns = proven if proven[1:] else [*proven, *later] if len(later) > steps else []
    rules = {}
    for place in range(len(proven[0].values) if turns else 0):
        changes = [
            (_number(b.values[place]) - _number(a.values[place]), b.at - a.at) for a, b in pairwise(turns)
        ]
        fitting = (rule for rule in _RULES if all(rule(*change) for change in changes))
        if any(change for change, _ in changes) and (rule := next(fitting, None)):
            rules[place] = rule
    return rules
