"""Times that a page writes for people, such as `1/2/27, 3:54 PM` or `2s ago`."""

import calendar
import re
import time
from datetime import UTC, datetime
from functools import lru_cache

from replay.trial.noise import Noise

_PART = re.compile(r"(\d?\d:\d\d(?!\d)|\d+|[^\W\d]+)")
_DATE_OR_TIME = re.compile(r"\d:\d\d|\d[/.-]\d\d?[/.-]\d|\b20\d\d\b")
_AGE = re.compile(
    r"(?:just )?now$|(?:\d+|an?|a few|less than a) ?(?:s|secs?|seconds?|m|mins?|minutes?)\.? ago",
    re.IGNORECASE,
)
_UNITS = {"minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_LONG_AGE = re.compile(rf"\b(\d{{1,3}}|an?)\s({'|'.join(_UNITS)})s? ago")
_ZONES = range(-12 * 3600, 14 * 3600 + 1, 900)
_SET_UP = 120  # seconds before a run in which its data may have been made


def tell_their_own_time(a: str, b: str, runs: tuple[Noise, Noise]) -> bool:
    """Whether two texts differ only in that each gives the time of its run, in one time zone."""
    if _has_aged(a, b, runs[1].began - runs[0].began):
        return True
    a, b = _AGE.sub("\0", a), _AGE.sub("\0", b)
    if a == b:
        return True
    old, new = _PART.split(a), _PART.split(b)
    if not _DATE_OR_TIME.search(a) or [each.strip(".") for each in old[::2]] != [
        e.strip(".") for e in new[::2]
    ]:
        return False
    pairs = {(_plain(x), _plain(y)) for x, y in zip(old[1::2], new[1::2], strict=True) if x != y or ":" in x}
    # Only a time of day can show the zone. In some zone, any two runs are on different days.
    for zone in _ZONES if ":" in a else (0, time.localtime(runs[0].began).tm_gmtoff):
        fields = list(zip(*(_fields(run.began + zone, run.duration) for run in runs), strict=True))
        if all(any(x in first and y in second for first, second in fields) for x, y in pairs):
            return True
    return False


def _has_aged(a: str, b: str, passed: float) -> bool:
    """Whether `1 hour ago` has become `2 hours ago` just by the time that passed between the runs."""
    old, new = _LONG_AGE.search(a), _LONG_AGE.search(b)
    if not (old and new and a.replace(old[0], "") == b.replace(new[0], "")):
        return False
    then, now = ((int(each[1]) if each[1].isdigit() else 1) * _UNITS[each[2]] for each in (old, new))
    unit = max(_UNITS[old[2]], _UNITS[new[2]])
    return abs(passed) > unit / 10 and (now - then) * passed > 0 and abs(now - then - passed) < unit


def _plain(part: str) -> str:
    return part.lower().removeprefix("0")


@lru_cache(maxsize=1024)
def _fields(began: float, duration: float) -> list[set[str]]:
    """The ways to write each part of the date and the time, for any moment of a run."""
    seconds = range(int(began) - _SET_UP, int(began + min(duration, 3600)) + 60, 60)
    moments = (datetime.fromtimestamp(max(each, 0), UTC) for each in seconds)
    return [
        {_plain(str(way)) for ways in field for way in ways}
        for field in zip(*map(_ways, moments), strict=True)
    ]


def _ways(moment: datetime) -> list[list[object]]:
    month, weekday, half = calendar.month_name[moment.month], f"{moment:%A}", "ap"[moment.hour >= 12]
    return [
        [moment.year, f"{moment:%y}"],
        [moment.month, month, month[:3], month[:4]],
        [moment.day],
        [weekday, weekday[:3]],
        [f"{moment:%H:%M}", f"{moment:%I:%M}"],
        [half, f"{half}m"],
    ]
