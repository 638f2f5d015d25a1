"""What a capture asks of safe mode, to mark the attempts that it stopped."""

from typing import Protocol


class Blocker(Protocol):
    def stopped_request(self, method: str, url: str, *, failed: bool) -> bool: ...

    def stops_effect(self, kind: str, operation: str, method: str | None) -> bool: ...
