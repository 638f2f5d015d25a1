"""When a thing really happened. Events arrive late and on another connection than the agent's commands."""

import math
from collections.abc import Callable


class BrowserClock:
    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self._offset = math.inf

    def heard(self, milliseconds: float) -> float:
        """Our time for the browser's, of something that has just arrived. The quickest arrival sets the clock."""
        self._offset = min(self._offset, self._now() - milliseconds / 1000)
        return self.ours(milliseconds)

    def ours(self, milliseconds: float) -> float:
        return round(min(max(milliseconds / 1000 + self._offset, 0), self._now()), 5)
