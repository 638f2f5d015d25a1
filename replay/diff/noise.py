"""What differs between two runs without meaning anything: ports, timestamps, random ids and placeholders."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from replay.cassette.placeholders import PLACEHOLDER, is_redacted, visible_parts
from replay.cassette.records import Json, Navigated
from replay.trial.trial import Trial
from replay.urls import origin_of

_PORT = re.compile(r"(?<=://)([\w.-]+|\[[\da-f:]+\]):\d+")
_RANDOM = re.compile(
    r"\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|(?<![A-Za-z0-9])(?=[A-Za-z]*\d[A-Za-z0-9]*?[A-Za-z]\d)[A-Za-z0-9]{12,}"
    r"|\b0\.\d{14,}",
    re.IGNORECASE,
)
_MOMENT = re.compile(
    r"(?P<iso>\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?P<fraction>\.\d+)?(?:Z|[+-]\d\d:?\d\d)?)"
    r"|(?P<date>\d{4}-\d\d-\d\d)(?![T\d])|\b(?P<epoch>[12]\d{9})(?:\d{3})?(?:\.\d+)?\b"
    r"|\b\d?\d:(?P<minute>\d\d):(?P<second>\d\d)(?:\.\d+)?(?:\s[AP]M)?"
)
_DAY, _QUARTER_HOUR = 86_400, 900  # time zones differ by multiples of the latter


@dataclass(frozen=True)
class Noise:
    """Of one run. A time is noise only if it is that run's own: a flight's departure is data."""

    began: float
    duration: float
    site: str

    @classmethod
    def of(cls, trial: Trial) -> Self:
        time = trial.cassette.started.time
        return cls(datetime.fromisoformat(time).timestamp() if time else 0, trial.duration, site_of(trial))

    def skeleton(self, text: str) -> str:
        if self.site and self.site in text:
            text = re.sub(rf"{re.escape(self.site)}(?![\w:.-])", "<site>", text)
        if not any(map(str.isdigit, text)):
            return text
        text = _MOMENT.sub(self._unless_data, _RANDOM.sub("<id>", _PORT.sub(r"\1", text)))
        return PLACEHOLDER.sub("[redacted]", text)

    def _unless_data(self, found: re.Match[str]) -> str:
        try:
            if found["minute"]:
                ours = self._is_on_our_clock(int(found["minute"]) * 60 + int(found["second"]))
            elif found["date"]:
                ours = 0 <= self.began - _timestamp(found["date"]) < _DAY
            else:
                moment = float(found["epoch"]) if found["epoch"] else _timestamp(found["iso"])
                # A deadline, such as an hour or a month from now, still has the seconds of now.
                on_the_minute = moment % 60 == 0 and not found["fraction"] and not found["epoch"]
                near = abs(moment - self.began) < (_DAY if not on_the_minute else 2)
                ours = near or (not on_the_minute and self._is_on_our_clock(moment))
        except ValueError:
            ours = False
        return "<time>" if ours else found[0]

    def _is_on_our_clock(self, seconds: float) -> bool:
        return (seconds - self.began + 2) % _QUARTER_HOUR <= self.duration + 4


def _timestamp(text: str) -> float:
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def first_url(trial: Trial) -> str:
    pages = (page.url for page in trial.records(Navigated) if not page.parent and origin_of(page.url))
    return trial.cassette.started.url or next(pages, "")


def site_of(trial: Trial) -> str:
    return origin_of(first_url(trial))


def fits_redacted(redacted: Json, other: Json) -> bool:
    """Whether `other` could be what `redacted` was before its secrets were removed."""
    if not is_redacted(redacted):
        return False
    if PLACEHOLDER.fullmatch(redacted) or not isinstance(other, str):
        return PLACEHOLDER.fullmatch(redacted) is not None
    first, *middle, last = visible_parts(redacted)
    position = len(first) if other.startswith(first) else -1
    for part in middle:
        if position >= 0 and (position := other.find(part, position)) >= 0:
            position += len(part)
    return position >= 0 and other[position:].endswith(last)
