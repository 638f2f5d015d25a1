"""Where a capture's records go, and whose clock it reads. A `CassetteWriter` is one."""

from collections.abc import Sequence
from typing import Protocol

from replay.cassette.records import Blob, Json, Numbered, Record, Subject


class Sink(Protocol):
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
