"""Which step was at work at a moment: from its start, until shortly after it and its requests have ended."""

import bisect
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from replay.cassette.records import TargetOpened
from replay.trial.calls import Call
from replay.trial.steps import Step, end_of, is_hover, time_of

# Rendering, navigation and Chrome's own storage events trail a call's result.
SETTLE_SECONDS = 0.15
# The browser answers input at once, so all that the page makes of it trails.
_ACTION_SECONDS = 1.0
_MOST_LOOKED_BACK = 64


@dataclass(slots=True, eq=False)
class Window:
    step: Step
    start: float
    end: float
    trail: float
    reach: float
    overlaps: "tuple[Window, ...]" = ()  # the earlier ones that had not ended at its start

    def awaits(self, moment: float) -> None:
        self.reach = max(self.reach, moment + self.trail)

    def only_trails(self, moment: float) -> bool:
        """The step and its requests had ended and settled by then."""
        return moment > self.reach - self.trail + SETTLE_SECONDS


class Windows:
    def __init__(self, steps: Sequence[Step], targets: Iterable[TargetOpened]) -> None:
        """`steps` are in order of time."""
        self._popups = {opened.target: opened for opened in targets if opened.opener}
        # A call that the browser refused ran no code.
        ran = [step for step in steps if not isinstance(step, Call) or step.tool or step.status != "error"]
        moves = [step for step in ran if not is_hover(step)]
        self._hovers = [_window(step, math.inf) for step in ran if is_hover(step)]
        following = [*map(time_of, moves[1:]), math.inf]
        self._moves = [_window(*each) for each in zip(moves, following, strict=False)]
        self.of_step = {window.step.id: window for window in self._moves}
        self._timelines = [
            (windows, [each.start for each in windows]) for windows in (self._moves, self._hovers) if windows
        ]
        running: tuple[Window, ...] = ()
        for window in self._moves:
            window.overlaps = tuple(each for each in running if each.end > window.start)[-_MOST_LOOKED_BACK:]
            running = (*window.overlaps, window)

    def at(self, moment: float, tab: str) -> list[Window]:
        """Several only where calls overlap. A hover has what no other step has."""
        for windows, starts in self._timelines:
            if not (latest := self._latest_near(windows, bisect.bisect(starts, moment), tab)):
                continue
            if not latest.overlaps:
                if moment <= latest.reach:
                    return [latest]
                continue
            near = [each for each in (*latest.overlaps, latest) if self._is_near(each, tab)]
            reaching = [each for each in near if moment <= each.reach]
            # A script that calls a tool outlasts the call, and does no more than wait for it.
            running = [each for each in reaching if moment <= each.end and isinstance(each.step, Call)]
            if running and (moment > latest.end or latest in running):
                return running
            if reaching:
                calls = [each for each in reaching if isinstance(each.step, Call)]
                return calls if reaching[-1] in calls else reaching[-1:]
        return []

    def _latest_near(self, windows: Sequence[Window], end: int, tab: str) -> Window | None:
        for position in reversed(range(max(end - _MOST_LOOKED_BACK, 0), end)):
            if self._is_near(windows[position], tab):
                return windows[position]
        return None

    def _is_near(self, window: Window, tab: str) -> bool:
        # Shared and service workers belong to no tab, so any step may have set them going.
        popup, own = self._popups.get(tab), window.step.tab
        return tab in ("", own) or not own or bool(popup and popup.opener == own and popup.at >= window.start)


def _window(step: Step, next_start: float) -> Window:
    start, end = time_of(step), end_of(step)
    if isinstance(step, Call) and step.ended is None:
        # One that never ended, such as a form left unsubmitted, must not claim all that follows.
        return Window(step, start, next_start, SETTLE_SECONDS, next_start)
    trail = SETTLE_SECONDS if isinstance(step, Call) or is_hover(step) else _ACTION_SECONDS
    return Window(step, start, end, trail, end + trail)
