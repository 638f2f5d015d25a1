"""The records of a good run while they are altered. They are the original's own, so none is changed in place."""

import hashlib
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from replay.cassette import records as r
from replay.cassette.records import Record, Stream
from replay.mutation.original import Original
from replay.trial.trial import Trial

R = TypeVar("R", bound=Record)

TICK = 1e-4  # seconds between records that are made up
_ROOM = 0.05
_FIRST_BLOB = 1 << 30
_ONLY_FOR_REPLAY_AND_VIEWING = (r.TurnsTaken, r.PageShown)


class Edit:
    def __init__(self, original: Original) -> None:
        self.original, cassette = original, original.trial.cassette
        self.records = [
            record
            for stream in (Stream.MAIN, Stream.ACTIVITY, Stream.DOM)
            for record in cassette.stream(stream)
            if not isinstance(record, _ONLY_FOR_REPLAY_AND_VIEWING)
        ]
        self.steps_moved = False
        self._blobs: dict[int, bytes] = {}

    def of_kind(self, kind: type[R]) -> list[R]:
        return [record for record in self.records if isinstance(record, kind)]

    def keep(self, wanted: Callable[[Record], bool]) -> None:
        self.records = list(filter(wanted, self.records))

    def change(self, kind: type[R], changed: Callable[[R], Record]) -> None:
        self.records = [changed(record) if isinstance(record, kind) else record for record in self.records]

    def put(self, old: Record, new: Record) -> None:
        self.records = [new if record is old else record for record in self.records]

    def add(self, at: float, *records: Record) -> float:
        """One after another, just after `at`. Gives the time of the last."""
        for record in records:
            at += TICK
            own = (
                place
                for place, each in enumerate(self.records)
                if each.stream is record.stream and each.at > at
            )
            self.records.insert(next(own, len(self.records)), replace(record, at=at))
        return at

    def next_number(self, kind: type[r.Numbered]) -> int:
        return 1 + max((record.number for record in self.of_kind(kind)), default=0)

    def blob(self, data: bytes) -> int:
        self._blobs[number := _FIRST_BLOB + len(self._blobs)] = data
        return number

    def read(self, number: int | None) -> bytes | None:
        return self._blobs[number] if number in self._blobs else self.original.trial.body(number)

    def make_room(self, at: float, seconds: float = _ROOM) -> float:
        """Everything from `at` on happens later. Do this last, since the original's times no longer hold."""
        self.records = [
            retimed(each, lambda moment: moment + seconds * (moment >= at)) for each in self.records
        ]
        self.steps_moved = True
        return at

    def trial(self) -> Trial:
        """Its identity follows from what it holds, so a judge's stored reply is found for this mutant alone."""
        records = _renumbered(self.records) if self.steps_moved else self.records
        records = [*records, *(r.Blob(number=number, data=data) for number, data in self._blobs.items())]
        identity = "mutant-" + hashlib.sha256(msgspec.msgpack.encode(records)).hexdigest()[:32]
        source = self.original.trial
        return Trial(source.cassette.with_records(records, identity), source.start_url)


def retimed(record: R, moved: Callable[[float], float]) -> R:
    changes: dict[str, Any] = {"at": moved(record.at)}
    if (until := getattr(record, "until", None)) is not None:
        changes["until"] = moved(until)
    if (stack := getattr(record, "stack", None)) and stack.began is not None:
        changes["stack"] = replace(stack, began=moved(stack.began))
    if (reached := getattr(record, "reached", None)) and reached.at:
        changes["reached"] = replace(reached, at=moved(reached.at))
    return replace(record, **changes)


def _renumbered(records: list[Record]) -> list[Record]:
    """A real run counts its steps and messages in order of time, so `after: call:3` would be another one."""

    def in_order(*kinds: type[r.Numbered]) -> dict[int | None, int]:
        found = sorted(
            (each.at, each.number) for each in records if isinstance(each, kinds) and type(each) in kinds
        )
        numbers = list(dict.fromkeys(number for _, number in found))
        return {old: new for old, new in zip(numbers, sorted(numbers), strict=True) if old != new}

    calls, actions, messages = (
        in_order(r.CallStarted),
        in_order(r.Action, r.ActionRevised),
        in_order(r.Message),
    )
    own: dict[Any, dict[int | None, int]] = {
        r.CallStarted: calls,
        r.Action: actions,
        r.ActionRevised: actions,
        r.Message: messages,
    }

    def renumbered(record: Any) -> Any:
        if (number := getattr(record, "number", None)) in own.get(type(record), ()):
            record = replace(record, number=own[type(record)][number])
        for name in (
            ("call", "parent") if isinstance(record, r.CallStarted | r.CallTraced | r.CallEnded) else ()
        ):
            if getattr(record, name, None) in calls:
                record = replace(record, **{name: calls[getattr(record, name)]})
        if (stack := getattr(record, "stack", None)) and stack.call in calls:
            record = replace(record, stack=replace(stack, call=calls[stack.call]))
        return record

    return list(map(renumbered, records)) if calls or actions or messages else records
