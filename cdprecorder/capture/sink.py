"""What a capture is given: somewhere to write, and perhaps a safe mode."""

from collections.abc import Sequence
from typing import Protocol

from replay.cassette.records import Blob, Json, Numbered, Record, Subject


class Sink(Protocol):
    """Where its records go, and whose clock it reads. A `CassetteWriter` is one."""

    @property
    def behind(self) -> bool: ...

    def now(self) -> float: ...

    def next_number(self, kind: type[Numbered] | type[Blob]) -> int: ...

    def write(self, record: Record) -> None: ...

    def store(self, data: bytes, mime: str = "", *, outgoing: bool = False) -> int: ...

    def learn(self, value: Json) -> None: ...

    def missed(
        self,
        subjects: Sequence[Subject],
        reason: str,
        tab: str | None = None,
        request: int | None = None,
        *,
        in_response: bool = False,
    ) -> None: ...


class Blocker(Protocol):
    """Says which attempts safe mode stopped, so that they can be marked."""

    def stopped_request(self, method: str, url: str, *, failed: bool) -> bool: ...

    def stops_effect(self, kind: str, operation: str, method: str | None) -> bool: ...
