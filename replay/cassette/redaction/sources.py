"""Whether a page may have made one of the secrets itself. If so, a seed of `Math.random` could give it back."""

import enum
import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from replay.cassette.records import (
    Action,
    Blob,
    CallEnded,
    CallStarted,
    ConsoleDetailed,
    ConsoleMessage,
    DomChanged,
    EffectSeen,
    Message,
    Record,
    RequestDetailed,
    RequestEnded,
    RequestSent,
    ResponseReceived,
    Started,
)

_STREAMS = ("text/event-stream", "application/x-ndjson")


class _Seen(enum.Enum):
    GIVEN = enum.auto()  # by the agent or its user
    SERVED = enum.auto()
    HELD = enum.auto()  # by the page. That can be recorded before the response that brought it.
    SENT = enum.auto()


def _how(record: Record) -> _Seen:
    match record:
        case Action() | CallStarted() | Started() | Message():
            return _Seen.GIVEN
        case ResponseReceived() | Blob(outgoing=False):
            return _Seen.SERVED
        case DomChanged() | CallEnded() | ConsoleMessage() | ConsoleDetailed() | EffectSeen():
            return _Seen.HELD
    return _Seen.SENT


class _Place(NamedTuple):
    how: _Seen
    at: float
    blob: int = 0


_OUTSIDE, _NOWHERE = _Place(_Seen.GIVEN, -math.inf), _Place(_Seen.HELD, math.inf)


class Sources:
    def __init__(self) -> None:
        self._first: dict[str, dict[_Seen, _Place]] = defaultdict(dict)
        self._place = _OUTSIDE
        # A body is stored some time after it travelled.
        self._travelled: dict[int, float] = {}
        self._sent: dict[int, float] = {}
        self._answered: dict[int, float] = {}

    def follow(self, record: Record) -> None:
        """Give it each record once, in order."""
        match record:
            case RequestSent():
                self._sent[record.number] = record.at
            case RequestDetailed(body=int(body)) if record.request in self._sent:
                self._travelled.setdefault(body, self._sent[record.request])
            case ResponseReceived() if record.mime and record.mime not in _STREAMS:
                self._answered[record.request] = record.at
            case RequestEnded(body=int(body)) if record.request in self._answered:
                self._travelled.setdefault(body, self._answered.pop(record.request))
        self.reading(record)

    def reading(self, record: Record | None) -> None:
        """None for what is known from outside the recording."""
        if isinstance(record, RequestDetailed):
            self._place = _Place(_Seen.SENT, self._sent.get(record.request, record.at))
        elif record:
            self._place = _Place(_how(record), record.at, record.number if isinstance(record, Blob) else 0)
        else:
            self._place = _OUTSIDE

    @contextmanager
    def unread(self) -> Iterator[None]:
        """For values that are gone over again, and are not in the record that is being read."""
        place, self._place = self._place, _NOWHERE
        try:
            yield
        finally:
            self._place = place

    def saw(self, value: str) -> None:
        place, first = self._place, self._first[value]
        first[place.how] = min(first.get(place.how, place), place, key=self._time)

    def _time(self, place: _Place) -> float:
        return self._travelled.get(place.blob, place.at)

    def any_from_a_page(self) -> bool:
        typed = {value: first[_Seen.GIVEN].at for value, first in self._first.items() if _Seen.GIVEN in first}
        for value, first in self._first.items():
            given, served, held, sent = (self._time(first.get(how, _NOWHERE)) for how in _Seen)
            # A field holds each start of what is typed into it.
            if served >= min(sent, given) and not any(
                at <= min(held, sent) and value in whole for whole, at in typed.items()
            ):
                return True
        return False
