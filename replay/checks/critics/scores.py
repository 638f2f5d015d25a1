"""How close an actual value is to the expected one, from 0 to 1."""

import functools
import math
import re
import warnings
from collections import Counter
from contextlib import suppress
from datetime import datetime

from replay.cassette.records import Json
from replay.checks.matcher import is_number

_ONE_SIDED = math.log(3 / 2) + 1  # the inverse document frequency of a word in one text of two
_LONGEST_DATE = 200
_ANY_DAY = datetime(2000, 1, 1)  # for what a text leaves out; today's date would make verdicts drift


def binary(expected: Json, actual: Json) -> float:
    """Text and scalars stand for each other where nothing is lost."""
    if isinstance(actual, str) and not isinstance(expected, str):
        if is_number(expected):
            with suppress(ValueError):
                actual = type(expected)(actual)
        else:
            actual = {"true": True, "false": False, "none": None}.get(actual.lower(), actual)
    elif isinstance(expected, str) and isinstance(actual, int | float):
        actual = str(actual)
    return float(_equal(expected, actual))


def _equal(a: Json, b: Json) -> bool:
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_equal, a, b))
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_equal(a[key], b[key]) for key in a)
    return bool(a == b) and isinstance(a, bool) == isinstance(b, bool)


def as_number(value: Json) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool) and math.isfinite(number := float(value)):
            return number
    return None


def numeric(expected: Json, actual: Json, span: float) -> float:
    a, b = as_number(expected), as_number(actual)
    return 0.0 if a is None or b is None else max(0.0, 1 - abs(a - b) / span)


def similarity(expected: Json, actual: Json) -> float:
    """The cosine of the two texts' TF-IDF vectors."""
    if expected is None or actual is None:
        return 0.0
    texts = [" ".join(map(str, each)) if isinstance(each, list) else str(each) for each in (expected, actual)]
    a, b = (Counter(re.findall(r"\w+", text.lower())) for text in texts)
    if not a or not b:
        return float(texts[0].strip() == texts[1].strip())
    lengths = (
        math.hypot(*(count * (1 if word in other else _ONE_SIDED) for word, count in words.items()))
        for words, other in ((a, b), (b, a))
    )
    return min(1.0, sum(count * b[word] for word, count in a.items()) / math.prod(lengths))


def as_datetime(value: Json) -> datetime | None:
    return _parsed(value) if isinstance(value, str) and len(value) <= _LONGEST_DATE else None


@functools.lru_cache(maxsize=4096)  # each value is compared with every call on the other side
def _parsed(text: str) -> datetime | None:
    from dateutil import parser

    with suppress(ValueError, ArithmeticError), warnings.catch_warnings(action="ignore"):
        moment = parser.parse(text, default=_ANY_DAY)
        moment.utcoffset()  # raises for an impossible zone
        return moment
    return None


def closeness_in_time(expected: Json, actual: Json, tolerance: float, max_difference: float) -> float:
    a, b = as_datetime(expected), as_datetime(actual)
    if a is None or b is None:
        return 0.0
    if a.tzinfo is None or b.tzinfo is None:
        a, b = a.replace(tzinfo=None), b.replace(tzinfo=None)
    apart = abs((a - b).total_seconds())
    return 1.0 if apart <= tolerance else max(0.0, 1 - apart / max_difference)
