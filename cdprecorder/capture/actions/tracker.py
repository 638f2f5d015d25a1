"""Every move becomes an action. The page's report adds the element; it never decides whether there was one."""

import math
from collections import Counter, deque

import msgspec

from cdprecorder.capture.actions.draft import Draft
from cdprecorder.capture.actions.moves import Move, move
from cdprecorder.capture.actions.strokes import REPORT_SECONDS
from cdprecorder.capture.actions.waits import WaitTracker
from cdprecorder.capture.calls import CallTracker
from cdprecorder.capture.dialogs import DialogTracker
from cdprecorder.capture.frames import FrameTracker
from cdprecorder.capture.sink import Sink
from cdprecorder.capture.stacks import Stacks
from cdprecorder.capture.target import Handlers, Target
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import Action, ActionRevised, Emulated, FailedCommand, TabUsed

_HELD_SECONDS = 0.4  # most actions are whole by then, and are written just once
_CLOCK_ERROR = 0.001
_MOST_DRAFTS = 64


class ActionTracker:
    def __init__(
        self, writer: Sink, calls: CallTracker, frames: FrameTracker, dialogs: DialogTracker, stacks: Stacks
    ) -> None:
        self._writer, self._calls, self._frames = writer, calls, frames
        self._dialogs, self._stacks = dialogs, stacks
        self.waits = WaitTracker(writer)
        self.tab: str | None = None
        self._tab_before: str | None = None
        self._clients_own_tabs: set[str] = set()
        self.last_activity = -1.0
        self._navigations: Counter[str] = Counter()
        self._drafts: deque[Draft] = deque()
        self._keyed: Draft | None = None  # the one whose key the page saw last
        self._pressed: Draft | None = None  # and whose button
        self._looked = False
        self.reports: Handlers = {"action": self._reported}

    def use(self, tab: str) -> None:
        if tab != self.tab and tab not in self._clients_own_tabs:
            self._tab_before, self.tab = self.tab, tab
            self._writer.write(TabUsed(tab=tab))

    def turn_back_from(self, tab: str) -> None:
        """The client opened this tab for a purpose of its own, so it is not the agent's page."""
        if tab == self.tab and self._tab_before and self._navigations[tab] == 1:
            self._clients_own_tabs.add(tab)
            self.use(self._tab_before)

    def looked(self) -> None:
        self._looked = True

    def may_begin_a_step(self, tab: str, made: Move) -> bool:
        """Hovering is not moving on, and nor is typing on, letting go or the rest of a double click."""
        last = self._drafts[-1] if self._drafts else None
        if made.part in ("text", "erase") and last and last.action.tab == tab:
            return not last.strokes.is_typing or self._calls.last_started > last.last_sent
        return made.part not in ("point", "up", "release") and made.action.count <= 1

    def moved(
        self, tab: str, method: str, made: Move, at: float, params: Params | None = None
    ) -> Draft | None:
        """Follow it with `answered`, unless it gives None."""
        action = made.action
        action.at, action.tab = at, tab
        self.waits.moved(tab, action.kind)
        if method.startswith("Emulation."):
            self._writer.write(Emulated(at=at, tab=tab, method=method, arguments=action.arguments))
            if not self._frames.has_page(tab):  # there is nothing to change yet
                return None
        if action.kind == "dialog":
            self._dialogs.describe(action, (params or {}).get("promptText"))
        self._navigations[tab] += action.kind == "navigate"
        draft = self._continued(made) or self._begin(made)
        if made.part in ("text", "erase", "key"):
            draft.strokes.pipelined |= any(
                each.unanswered and each.action.tab == tab for each in self._drafts
            )
        draft.unanswered += 1
        draft.last_sent = self.last_activity = at
        draft.changed = draft.changed or at
        self._looked = False
        if action.kind == "script":
            self._stacks.new_work_begins()
        return draft

    def _continued(self, made: Move) -> Draft | None:
        """A button stays down while keys are pressed. Anything else ends with the next action or call."""
        held = (each for each in reversed(self._drafts) if each.pressed and made.part in ("point", "up"))
        draft = next(held, self._drafts[-1] if self._drafts else None)
        if not draft or draft.action.tab != made.action.tab:
            return None
        interrupted = self._calls.last_started > draft.last_sent and made.part not in ("up", "release")
        return draft if not interrupted and draft.takes(made, looked=self._looked) else None

    def _begin(self, made: Move) -> Draft:
        made.action.number = self._writer.next_number(Action)
        self._stacks.step_begins(made.action.at)
        self._drafts.append(draft := Draft.of(made))
        if len(self._drafts) > _MOST_DRAFTS:
            self._publish(self._drafts.popleft(), math.inf)
        return draft

    def answered(self, draft: Draft, error: str | None = None) -> None:
        draft.unanswered -= 1
        draft.action.until = self.last_activity = self._writer.now()
        draft.action.error = draft.action.error or error
        draft.changed = draft.changed or self.last_activity

    def navigated(self, tab: str, url: str, at: float | None = None) -> None:
        """For a navigation that was asked for at `at`, by other means than a command on its tab."""
        asked = move("whole", "navigate", target=url)
        if draft := self.moved(tab, "Page.navigate", asked, at or self._writer.now()):
            self.answered(draft)

    def failed(self, tab: str, method: str, error: str) -> None:
        if not method.startswith("Runtime.releaseObject"):  # a client's tidying up after a page has gone
            number = self._writer.next_number(FailedCommand)
            self._writer.write(
                FailedCommand(number=number, kind="command", tab=tab, target=method, error=error)
            )

    def tick(self, *, last: bool = False) -> None:
        now = math.inf if last else self._writer.now()
        if last:
            self.waits.finish()
        for draft in self._drafts:
            if last or (draft.changed is not None and now - draft.changed >= _HELD_SECONDS):
                self._publish(draft, now)

    def _publish(self, draft: Draft, now: float) -> None:
        draft.changed = now if draft.strokes.may_confirm_more(now) else None
        action = draft.as_written(now)
        if action != draft.written:
            kind = ActionRevised if draft.written else Action
            draft.written = action
            self._writer.write(kind(**msgspec.structs.asdict(action)))

    def _reported(self, target: Target, report: Params) -> None:
        at = self._stacks.clock.heard(report["time"])
        if report["trusted"]:
            self._stacks.new_work_begins()
        elif self._calls.tool_code_is_running(target.tab):
            return
        report["reached"]["at"] = self._writer.now()
        slack = REPORT_SECONDS if report["trusted"] else _CLOCK_ERROR * 5
        near = [
            draft
            for draft in self._drafts
            if draft.action.tab == target.tab
            and draft.action.at - _CLOCK_ERROR <= at <= draft.over + slack
            and draft.fits(report)
        ]
        if draft := self._taker(report, near, at):
            if (place := self._drafts.index(draft)) and draft.only_announces(self._drafts[place - 1], report):
                return
            draft.told(report, at, self._writer.now())
            draft.changed = draft.changed or self._writer.now()

    def _taker(self, report: Params, near: list[Draft], at: float) -> Draft | None:
        """A client that does not wait for replies has several actions under way, which the page takes in turn."""
        under_way = [draft for draft in near if at <= draft.over] or near[-1:]
        last = under_way[-1] if under_way else None
        if report["event"] == "keydown" or report.get("stroke"):
            in_turn = (each for each in near if each in under_way or each.strokes.pipelined)
            self._keyed = next((each for each in in_turn if each.strokes.awaited), last)
            return self._keyed
        if report["trusted"] and report["event"] in ("beforeinput", "input") and self._keyed in under_way:
            return self._keyed
        if report["event"] in ("pointerup", "drop") and self._pressed in near:
            return self._pressed
        taker = next((draft for draft in under_way if not draft.is_placed), last)
        if report["event"] == "pointerdown":
            self._pressed = taker
        return taker
