"""The names of the fields that the task's requests have, and that their rules leave free."""

from collections.abc import Sequence

from replay.baseline.writes import Write
from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Json
from replay.checks.effects.surplus import surplus
from replay.trial.noise import noisy_words
from replay.trial.values import ValuePath

_MOST_NAMED_IN_ONE = 6


def free_names(body: Json, writes: Sequence[Write]) -> list[str] | None:
    """An object stands for its fields if they are many, or named at random. None if no object can."""
    inside: dict[ValuePath, list[dict[str, None]]] = {}
    for at, write in enumerate(writes):
        for path, _ in surplus(body, write.effect, write.from_drafts):
            inside.setdefault(path[:-1], [{} for _ in writes])[at][str(path[-1])] = None
    found: list[str] = []
    for path, each in inside.items():
        names = list(dict.fromkeys(name for own in each for name in own))
        shared = set(names).intersection(*each)
        is_random = any(is_redacted(name) or noisy_words(name) for name in set(names) - shared) or all(
            own.keys() - shared for own in each
        )
        is_random = is_random or any(is_redacted(name) for name in names)
        parent = [part for part in path if isinstance(part, str)][-1:]
        if is_random and not parent:
            return None
        found += parent if parent and (is_random or names[_MOST_NAMED_IN_ONE:]) else names
    return found
