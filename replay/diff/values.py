"""Comparing two recorded values, field by field, with the noise of their runs left out."""

import json
from collections.abc import Iterator
from typing import Literal, NamedTuple

from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Json
from replay.diff.ids import IdMap
from replay.text.terminal import told_apart
from replay.trial.noise import Noise, fits_redacted, has_digit, move_origin, noisy_words, ports_in
from replay.trial.values import opened

_SHOWN = 80
_DEEPEST = 64

Excuse = Literal["noise", "unknown"]


class _Missing:
    def __init__(self, words: str) -> None:
        self.words = words


ABSENT, LOST = _Missing("absent"), _Missing("not recorded")


class Mismatch(NamedTuple):
    path: str
    a: Json
    b: Json
    excuse: Excuse | None = None  # why it is no difference; `unknown` if a value was redacted

    def __str__(self) -> str:
        if isinstance(self.a, _Missing) or isinstance(self.b, _Missing):
            a, b = shown(self.a), shown(self.b)
        else:
            a, b = told_apart(self.a, self.b, _SHOWN)
        return f"{self.path} is {a} in A and {b} in B"


def shown(value: Json) -> str:
    if isinstance(value, _Missing):
        return value.words
    text = json.dumps(value, ensure_ascii=False, default=shown)
    return text if len(text) <= _SHOWN else text[:_SHOWN] + "…"


def is_number(value: Json) -> bool:
    return type(value) in (int, float)


def _in_key_order(text: str) -> str:
    """With its JSON object sorted, as Chrome sorts the input of a call that comes over CDP."""
    start, end = text.find("{"), text.rfind("}") + 1
    try:
        ordered = json.dumps(json.loads(text[start:end]), sort_keys=True, ensure_ascii=False)
    except (ValueError, RecursionError):
        return text
    return text[:start] + ordered + text[end:]


class Comparer:
    def __init__(self, a: Noise, b: Noise) -> None:
        self.a, self.b = a, b
        self.ids = IdMap()
        self.returned: tuple[set[str], set[str]] = set(), set()  # noise that calls have handed the agents

    def mismatch(self, a: Json, b: Json, path: str) -> Mismatch | None:
        """The first place where they differ."""
        return next((each for each in self.mismatches(a, b, path) if not each.excuse), None)

    def mismatches(self, a: Json, b: Json, path: str, *, exact: bool = False) -> Iterator[Mismatch]:
        """Every place where they are not known to be equal. `exact` is for what the agents supplied."""
        pending = [(a, b, path, "", 0)]
        while pending:
            a, b, path, key, depth = pending.pop()
            if not exact and depth < _DEEPEST and isinstance(a, str) and isinstance(b, str):
                x, y = opened(a), opened(b)
                a, b = (a, b) if isinstance(x, str) or isinstance(y, str) else (x, y)
            if isinstance(a, dict) and isinstance(b, dict):
                renamed = {} if exact else _renamed_keys(a, b)
                for old, new in renamed.items():
                    yield from self._leaf(old, new, f"{path}.{old} (the name)", "id", exact)
                taken = set(renamed.values())
                inner = [
                    (a.get(name, ABSENT), b.get(renamed.get(name, name), ABSENT), f"{path}.{name}", name)
                    for name in a | b
                    if name not in taken
                ]
            elif isinstance(a, list) and isinstance(b, list):
                padded = (side + [ABSENT] * (max(len(a), len(b)) - len(side)) for side in (a, b))
                inner = [
                    (x, y, f"{path}[{n}]", key.removesuffix("s"))
                    for n, (x, y) in enumerate(zip(*padded, strict=True))
                ]
            else:
                yield from self._leaf(a, b, path, key, exact)
                continue
            pending += [(*each, depth + 1) for each in reversed(inner)]

    def _leaf(self, a: Json, b: Json, path: str, key: str, exact: bool) -> Iterator[Mismatch]:
        if isinstance(a, _Missing) or isinstance(b, _Missing) or isinstance(a, bool) != isinstance(b, bool):
            yield Mismatch(path, a, b)
        elif a != b or is_redacted(a):
            fits = a == b or self._fit(self.ids.carry(a, key), b, exact)
            hidden = is_redacted(a) or is_redacted(b)
            yield Mismatch(path, a, b, None if not fits else "unknown" if hidden else "noise")

    def _fit(self, a: Json, b: Json, exact: bool) -> bool:
        if a == b or fits_redacted(a, b) or fits_redacted(b, a):
            return True
        if not ((is_number(a) and is_number(b)) or (type(a) is str and type(b) is str)):
            return False
        a, b = str(a), str(b)
        if not exact:
            a, b = _in_key_order(a), _in_key_order(b)
        elif not self._only_passes_on(a, b):
            return False
        a, b = self.a.skeleton(a), self.b.skeleton(b)
        return a == b or fits_redacted(a, b) or fits_redacted(b, a)

    def _only_passes_on(self, a: str, b: str) -> bool:
        """Whether all that looks like noise in them, and differs, came from the site."""
        a, b = move_origin(a, self.a.site, ""), move_origin(b, self.b.site, "")
        old, new = noisy_words(a), noisy_words(b)
        return ports_in(a) == ports_in(b) and old - new <= self.returned[0] and new - old <= self.returned[1]


def _renamed_keys(a: dict[str, Json], b: dict[str, Json]) -> dict[str, str]:
    """Objects are often kept under their ids."""
    old, new = (
        [name for name in one if name not in other and has_digit(name)] for one, other in ((a, b), (b, a))
    )
    return dict(zip(old, new, strict=True)) if len(old) == len(new) else {}
