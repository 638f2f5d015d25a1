"""The one answer to "whose is it?", which `causes` gives and everything else reads."""

from typing import Literal, NamedTuple


class Cause(NamedTuple):
    by: Literal["agent", "setup", "page", "unexplained"]
    rule: Literal["stack", "timing", "value", "phase", "start", "repeat"] | None = None
    steps: tuple[str, ...] = ()  # their ids: the step, after the calls that made it
    sure: bool = False  # that it is the work of these steps, and not of another of the agent's
    # Any step since this moment may have added to it, as to a queue that a timer empties.
    open_since: float | None = None

    @property
    def step(self) -> str | None:
        return self.steps[-1] if self.steps else None

    @property
    def in_words(self) -> str:
        if self.by == "agent":
            return " or ".join(self.steps[-1:] if self.sure else self.steps) or "the agent"
        return {"setup": "the set-up", "page": "the page itself", "unexplained": "unexplained"}[self.by]


UNEXPLAINED = Cause("unexplained", open_since=0.0)
