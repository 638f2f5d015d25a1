"""What differs between two runs without meaning anything: ports, timestamps, random ids and placeholders."""

import base64
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Self
from urllib.parse import unquote

from replay.cassette.placeholders import PLACEHOLDER, could_have_been, is_redacted
from replay.cassette.records import Json
from replay.text.urls import origin_of
from replay.trial.calls import Call
from replay.trial.supplied import supplied_by

if TYPE_CHECKING:
    from replay.trial.trial import Trial

_PORT = re.compile(r"(?<=://)([\w.-]+|\[[\da-f:]+\]):\d+")
_RANDOM = re.compile(
    r"\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|(?<![A-Za-z0-9])(?=[A-Za-z]*\d[A-Za-z0-9]*?[A-Za-z]\d)[A-Za-z0-9]{12,}"
    r"|(?<=[?=])0\.\d{14,}",
    re.IGNORECASE,
)
_MOMENT = re.compile(
    r"(?P<iso>\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?P<fraction>\.\d+)?(?:Z|[+-]\d\d:?\d\d)?)"
    r"|(?P<date>\d{4}-\d\d-\d\d)(?![T\d])|\b(?P<epoch>[12]\d{9})(?:\d{3})?(?:\.\d+)?\b"
    r"|\b\d?\d:(?P<minute>\d\d):(?P<second>\d\d)(?:\.\d+)?(?:\s[AP]M)?"
)
_DAY, _QUARTER_HOUR = 86_400, 900  # time zones differ by multiples of the latter
_TIMETABLE_STEP = 300
_HOLE = "\0"
_WORD = re.compile(r"([A-Za-z0-9]+(?:-[A-Za-z0-9]+)*)")
_TOKEN = re.compile(r"(\w+(?:[.+-]+\w+)*)")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


@dataclass(frozen=True)
class Noise:
    """Of one run. A time is noise only if it is that run's own: a flight's departure is data."""

    began: float
    duration: float
    site: str
    lasting: frozenset[str] = (
        frozenset()
    )  # what looks like noise, but both runs came across or an agent supplied

    @classmethod
    def of(cls, trial: "Trial") -> Self:
        match trial.cassette.started.provenance.get("clock"):
            case [
                float(began),
                float(duration),
            ]:  # a replay with no site, whose pages had the recording's time
                return cls(began, duration + trial.duration, site_of(trial))
        return cls(trial.epoch, trial.duration, site_of(trial))

    @property
    def clock(self) -> list[float]:
        return [float(self.began), float(self.duration)]

    @classmethod
    def among(cls, trials: Sequence["Trial"]) -> list[Self]:
        """Of each of these runs, knowing what they agree on and what their agents supplied."""
        agreed = set.intersection(*map(random_words, trials)) if trials[1:] else set()
        lasting = frozenset(agreed.union(*map(supplied_words, trials)))
        return [replace(cls.of(trial), lasting=lasting) for trial in trials]

    def fixed_parts(self, text: str) -> tuple[str, ...]:
        """What lies between the noise, for a pattern that another run can fit."""

        def hole(found: re.Match[str]) -> str:
            is_fixed = self.skeleton(found[0]) in (found[0], encoded_text(found[0]))
            return found[0] if is_fixed else _HOLE

        text = _PORT.sub(rf"\1:{_HOLE}", PLACEHOLDER.sub(_HOLE, text))
        return tuple(_MOMENT.sub(hole, _RANDOM.sub(hole, text)).split(_HOLE))

    def skeleton(self, text: str) -> str:
        text = move_origin(text, self.site, "<site>")
        if not has_digit(text):
            return text
        text = _MOMENT.sub(self._unless_data, _RANDOM.sub(self._unless_meant, _PORT.sub(r"\1", text)))
        return PLACEHOLDER.sub("[redacted]", text)

    def _unless_meant(self, found: re.Match[str]) -> str:
        if found[0] in self.lasting:
            return found[0]
        text = encoded_text(found[0])
        return self.skeleton(text) if text else "<id>"

    def _unless_data(self, found: re.Match[str]) -> str:
        if found[0] in self.lasting:
            return found[0]
        try:
            if found["minute"]:
                seconds = int(found["minute"]) * 60 + int(found["second"])
                ours = seconds % _TIMETABLE_STEP != 0 and self._is_on_our_clock(seconds)
            elif found["date"]:
                ours = 0 <= self.began - _timestamp(found["date"]) < _DAY
            else:
                moment = float(found["epoch"]) if found["epoch"] else _timestamp(found["iso"])
                # A deadline, such as an hour or a month from now, still has the seconds of now.
                on_the_minute = moment % (_TIMETABLE_STEP if found["epoch"] or found["fraction"] else 60) == 0
                on_the_minute &= not (found["epoch"] and found[0][len(found["epoch"]) :].strip("0."))
                near = abs(moment - self.began) < (_DAY if not on_the_minute else 2)
                ours = near or (not on_the_minute and self._is_on_our_clock(moment))
        except ValueError:
            ours = False
        return "<time>" if ours else found[0]

    def _is_on_our_clock(self, seconds: float) -> bool:
        return (seconds - self.began + 2) % _QUARTER_HOUR <= self.duration + 4


def common_parts(texts: Sequence[Sequence[str]]) -> tuple[str, ...] | None:
    """Of the `fixed_parts` of each run. None unless they differ only in words with digits, as ids do."""
    rows = [_WORD.split(_HOLE.join(parts)) for parts in texts]
    if len(set(map(len, rows))) > 1:
        return None
    words = []
    for column in zip(*rows, strict=True):
        if (varies := len(set(column)) > 1) and not all(map(has_digit, column)):
            return None
        words.append(_HOLE if varies else column[0])
    return tuple(re.split(f"{_HOLE}+", "".join(words)))


def has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def differ_in_digits(a: str, b: str) -> bool:
    return common_parts([[a], [b]]) is not None


def varies_so(good: Sequence[str], text: str, *, only_ids: bool) -> bool:
    """Whether `text` differs from what good runs had only where they differ from each other.

    Where they have little in common, any text will do that keeps their numbers, but not with `only_ids`."""
    if text in good or len(set(good)) < 2:
        return text in good
    *rows, row = (_TOKEN.split(each) for each in (*good, text))
    if all(each[::2] == rows[0][::2] for each in rows):
        columns = [set(column) for column in zip(*(each[1::2] for each in rows), strict=True)]
        varying = [column for column in columns if len(column) > 1]
        are_ids = all(has_digit(word) for column in varying for word in column)
        if are_ids or (not only_ids and len(varying) * 2 <= len(columns)):
            return row[::2] == rows[0][::2] and all(map(_word_fits, columns, row[1::2]))
    kept = set.intersection(*({word for word in each[1::2] if has_digit(word)} for each in rows))
    return not only_ids and kept <= set(row[1::2]) and (bool(text) or not all(good))


def _word_fits(good: set[str], word: str) -> bool:
    if word in good or len(good) == 1:
        return word in good
    # Of `row-7` and `row-8`, only the number varies. A short random key can look so by chance.
    shapes = {_NUMBER.sub("0", each) for each in good}
    return len(shapes) > 1 or _NUMBER.sub("0", word) in shapes or (shapes == {"0"} and has_digit(word))


def address_shape(address: str) -> str:
    """Without its query's values or any word with a digit, so that one address can be looked for in many runs."""
    path, mark, query = PLACEHOLDER.sub("0", address).partition("?")
    names = sorted({pair.partition("=")[0] for pair in query.split("&")})
    text = re.sub(r"<(?:id|time)>", "0", unquote(path + mark + "&".join(names)))
    return _TOKEN.sub(lambda word: "#" if has_digit(word[0]) else word[0], text)


def path_without_ids(path: str) -> str:
    """With `*` for each segment that is a number or a secret, and for each random word."""
    return re.sub(r"(?<=/)\d+(?![^/?])", "*", _RANDOM.sub("*", PLACEHOLDER.sub("*", path)))


def ports_in(text: str) -> list[str]:
    return [found[0] for found in _PORT.finditer(text)]


def move_origin(text: str, old: str, new: str) -> str:
    """Not where `old` is only the start of a longer host or port."""
    if not old or old not in text:
        return text
    return re.sub(rf"{re.escape(old)}(?![\w-]|[:.]\w)", lambda _: new, text)


def encoded_text(word: str) -> str:
    """What `word` says if it is text in base64, as the state in a shared link is; else empty."""
    try:
        text = base64.b64decode(word + "==").decode("ascii")
    except ValueError:
        return ""
    return text if len(text) >= 12 and text.isprintable() else ""


def random_words(trial: "Trial") -> set[str]:
    sent = [
        (each.target, each.data)
        for each in trial.effects_beyond_the_dom
        if each.kind == "network" and each.writes
    ]
    return set(_RANDOM.findall(json.dumps([[(call.input, call.output) for call in trial.calls], sent])))


def supplied_words(trial: "Trial") -> set[str]:
    """What looks like noise in what the agent typed, chose or passed, unless a call had handed it that."""
    supplied: set[str] = set()
    returned: set[str] = set()
    for step in trial.agent_steps:
        supplied |= noisy_words("\n".join(supplied_by(step))) - returned
        if isinstance(step, Call):
            returned |= noisy_words(json.dumps([step.output, step.later_outputs]))
    return supplied


def noisy_words(text: str) -> set[str]:
    return {found[0] for pattern in (_RANDOM, _MOMENT) for found in pattern.finditer(text)}


def _timestamp(text: str) -> float:
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def first_url(trial: "Trial") -> str:
    pages = (page.url for page in trial.navigations if origin_of(page.url))
    return trial.cassette.started.url or next(pages, "")


def site_of(trial: "Trial") -> str:
    return origin_of(first_url(trial))


def fits_redacted(redacted: Json, other: Json) -> bool:
    """What is empty is never removed, so a placeholder cannot stand for it."""
    return is_redacted(redacted) and other not in (None, "") and could_have_been(redacted, other)
