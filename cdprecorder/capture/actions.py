"""The agent's own commands, in short form.

The wire shows only coordinates and keys. The page says which element they reached, so clicks and typing are
written from its reports. No key is stored without knowing its field, which might be a password's.
"""

from collections import Counter
from typing import Any

from cdprecorder.capture.calls import CallTracker
from cdprecorder.capture.target import Handlers, Target
from cdprecorder.cdp import Params
from replay.cassette.placeholders import OMITTED
from replay.cassette.records import Action, TabUsed
from replay.cassette.writer import CassetteWriter

# The page's report comes over another connection than the agent's reply, so it can trail that reply.
_REPORT_SECONDS = 0.25
_TYPING_PAUSE_SECONDS = 0.4
_NAVIGATIONS = {"Page.reload": "(reload)", "Page.navigateToHistoryEntry": "(history)"}
_POINTING = {"mousePressed": "click", "touchStart": "click", "mouseMoved": "hover", "mouseWheel": "scroll"}


class ActionTracker:
    def __init__(self, writer: CassetteWriter, calls: CallTracker) -> None:
        self._writer, self._calls = writer, calls
        self.tab: str | None = None
        self._tab_before: str | None = None
        self._clients_own_tabs: set[str] = set()
        self.last_activity = -1.0
        self._in_flight: Counter[tuple[str, bool]] = Counter()  # by tab, and whether it is real input
        self._navigations: Counter[str] = Counter()
        self._last_reply: dict[tuple[str, bool], float] = {}
        self._last_report = -1.0
        self._typing: Action | None = None
        self._unreported: Action | None = None
        self._pressing = False  # the page tells of a click only once the button is up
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

    def sent(self, tab: str, method: str, params: Params) -> None:
        self.use(tab)
        self._in_flight[tab, method.startswith("Input.")] += 1
        if method == "Page.navigate" or method in _NAVIGATIONS:
            self.navigated(tab, str(params.get("url") or _NAVIGATIONS.get(method)))
        elif params.get("type") in ("mouseReleased", "touchEnd", "touchCancel"):
            self._pressing = False
        elif params.get("clickCount", 1) not in (0, 1):
            pass  # the page's report of the first click may still be on its way
        elif kind := _POINTING.get(str(params.get("type"))):
            self._pressing |= kind == "click"
            self._expect(kind=kind, tab=tab, target=f"({params.get('x', '?')}, {params.get('y', '?')})")
        elif method == "Input.insertText" or (method == "Input.dispatchKeyEvent" and params.get("text")):
            self._expect(kind="type", tab=tab, text=OMITTED)

    def answered(self, tab: str, method: str) -> None:
        key = tab, method.startswith("Input.")
        self._in_flight[key] = max(self._in_flight[key] - 1, 0)
        self._last_reply[key] = self._writer.now()

    def navigated(self, tab: str, url: str) -> None:
        self._navigations[tab] += 1
        self._write(self._action(kind="navigate", tab=tab, target=url))

    def failed(self, tab: str, method: str, error: str) -> None:
        if not method.startswith("Runtime.releaseObject"):  # a client's tidying up after a page has gone
            self._write(self._action(kind="command", tab=tab, target=method, error=error))

    def tick(self, *, last: bool = False) -> None:
        if last or self._writer.now() - self._last_report > _TYPING_PAUSE_SECONDS:
            self._end_typing()
        if self._unreported and (
            last or not (self._pressing or self._is_driving(self._unreported.tab, real_input=True))
        ):
            action, self._unreported = self._unreported, None
            self._write(action)

    def _action(self, **fields: Any) -> Action:
        self.last_activity = self._writer.now()
        return Action(at=self.last_activity, number=0, **fields)

    def _expect(self, **fields: Any) -> None:
        """Keep a bare version of the action, in case it reaches no element."""
        self._end_pointing()
        before, kind = self._unreported, fields["kind"]
        if before and kind in (before.kind, "hover") and kind != "click":
            return
        self._unreported = self._action(**fields)
        if before and before.kind == "hover":  # the pointer's way there is part of the action
            self._unreported.at = before.at
        elif before:
            self._write(before)

    def _end_pointing(self) -> None:
        """A hover or a scroll is no part of the next action if a call or a navigation came between them."""
        before, latest = self._unreported, max(self.last_activity, self._calls.last_activity)
        if before and before.kind in ("hover", "scroll") and latest > before.at:
            self._unreported = None
            self._write(before)

    def _is_driving(self, tab: str, *, real_input: bool) -> bool:
        key = tab, real_input
        return (
            self._in_flight[key] > 0 or self._writer.now() - self._last_reply.get(key, -1) < _REPORT_SECONDS
        )

    def _reported(self, target: Target, report: Params) -> None:
        by_input = report["trusted"] and self._is_driving(target.tab, real_input=True)
        # A script's click is the agent's only while its script runs, and no tool's code does.
        by_script = (
            not report["trusted"]
            and self._is_driving(target.tab, real_input=False)
            and not self._calls.tool_code_is_running(target.tab)
        )
        if not (by_input or by_script):
            return
        self._end_pointing()
        action = self._action(
            kind=report["action"],
            tab=target.tab,
            target=report["target"],
            text=OMITTED if report["text"] is None else report["text"],
            field=report.get("field", {}),
        )
        self._last_report = action.at
        if by_input and self._unreported:
            # The page's `mousedown` and `keydown` handlers ran before this report, and are part of the action.
            action.at, self._unreported = self._unreported.at, None
        if action.kind != "type":
            self._write(action)
        elif self._typing and report.get("continued") and self._typing.target == action.target:
            self._typing.text = action.text
        else:
            self._end_typing()
            self._typing = action

    def _end_typing(self) -> None:
        typing, self._typing = self._typing, None
        if typing:
            self._write(typing)

    def _write(self, action: Action) -> None:
        self._end_typing()
        action.number = self._writer.next_number(Action)
        self._writer.write(action)
