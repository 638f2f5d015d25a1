"""Comparing two recorded values, with the noise of their runs left out."""

import json
import os
from typing import NamedTuple

from replay.cassette.records import Json
from replay.diff.ids import IdMap
from replay.trial.noise import Noise, fits_redacted

_SHOWN = 80


class _Absent:
    pass


ABSENT, LOST = _Absent(), _Absent()


class Mismatch(NamedTuple):
    path: str
    a: Json
    b: Json

    def __str__(self) -> str:
        a, b = self.a, self.b
        if isinstance(a, str) and isinstance(b, str) and max(len(a), len(b)) > _SHOWN:
            # Start near the place where they part.
            start = max(0, len(os.path.commonprefix([a, b])) - _SHOWN // 4)  # noqa: RUF071 (these are not paths)
            a, b = ("…" * bool(start) + text[start:] for text in (a, b))
        return f"{self.path} is {shown(a)} in A and {shown(b)} in B"


def shown(value: Json) -> str:
    text = (
        "absent"
        if value is ABSENT
        else "not recorded"
        if value is LOST
        else json.dumps(value, ensure_ascii=False, default=shown)
    )
    return text if len(text) <= _SHOWN else text[:_SHOWN] + "…"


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

    def mismatch(self, a: Json, b: Json, path: str, key: str = "") -> Mismatch | None:
        """The first place where they differ."""
        if isinstance(a, dict) and isinstance(b, dict):
            inner = ((a.get(name, ABSENT), b.get(name, ABSENT), f"{path}.{name}", name) for name in a | b)
        elif isinstance(a, list) and isinstance(b, list):
            padded = (side + [ABSENT] * (max(len(a), len(b)) - len(side)) for side in (a, b))
            inner = (
                (x, y, f"{path}[{n}]", key.removesuffix("s"))
                for n, (x, y) in enumerate(zip(*padded, strict=True))
            )
        else:
            return None if self._same(a, b, key) else Mismatch(path, a, b)
        return next(filter(None, (self.mismatch(*each) for each in inner)), None)

    def _same(self, a: Json, b: Json, key: str) -> bool:
        if isinstance(a, _Absent) or isinstance(b, _Absent) or isinstance(a, bool) != isinstance(b, bool):
            return False
        if a == b or (a := self.ids.carry(a, key)) == b or fits_redacted(a, b) or fits_redacted(b, a):
            return True
        if not all(type(side) in (int, float) for side in (a, b)) and not all(
            type(side) is str for side in (a, b)
        ):
            return False
        a, b = self.a.skeleton(_in_key_order(str(a))), self.b.skeleton(_in_key_order(str(b)))
        return a == b or fits_redacted(a, b) or fits_redacted(b, a)
