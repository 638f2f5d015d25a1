"""Which tab is "the page" at a moment."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from replay.cassette.reader import Cassette
from replay.cassette.records import (
    Action,
    CallStarted,
    FrameRemoved,
    Navigated,
    Record,
    Stream,
    TabUsed,
    TargetClosed,
    TargetOpened,
)
from replay.trial.steps import read_actions

TAB_RECORDS = frozenset({TabUsed, TargetOpened, Navigated, FrameRemoved})
_TIDYING_SECONDS = 1.0  # tabs that close within this of one another are a client's tidying up
_WORK = frozenset({"click", "drag", "type", "press", "select", "upload", "dialog", "script"})


@dataclass(slots=True, eq=False)
class Tab:
    id: str
    url: str = ""
    arrival: Navigated | None = None  # of its present document
    visited: list[str] = field(default_factory=list)
    rival: "Tab | None" = None  # a closed tab that may as well be the page
    loaded: dict[str, float] = field(default_factory=dict)  # when each frame got its present document


def tabs_at(records: Iterable[Record], moment: float, cassette: Cassette) -> list[Tab]:
    """The page first. Then the tabs that the agent used, latest first, and the others, last opened first."""
    tabs: dict[str, Tab] = {}
    used: list[str] = []
    for record in records:
        if record.at > moment:
            continue
        if isinstance(record, TabUsed):
            tabs.setdefault(record.tab, Tab(record.tab))
            used.append(record.tab)
        elif isinstance(record, TargetOpened) and record.type == "page":
            tab = tabs.setdefault(record.target, Tab(record.target))
            tab.url = tab.url or record.url
        elif isinstance(record, Navigated):
            tab = tabs.setdefault(record.tab, Tab(record.tab))
            if record.frame == tab.id:
                tab.url = record.url
                if not record.same_document:
                    tab.arrival = record
                    tab.visited += [] if _is_blank(record.url) else [record.url]
                    tab.loaded.clear()
            if not record.same_document:
                tab.loaded[record.frame] = record.at
        elif isinstance(record, FrameRemoved) and record.tab in tabs and record.frame != record.tab:
            tabs[record.tab].loaded.pop(record.frame, None)
    ranked = [tabs[tab] for tab in dict.fromkeys([*reversed(used), *reversed(tabs)])]
    closed = {
        each.target: each.at
        for each in cassette.of_kind(TargetClosed)
        if each.at <= moment and not each.crashed
    }
    if len(ranked) > 1 and ranked[0].id in closed:
        page = _left_standing(ranked, closed, _worked_in(cassette, moment))
        ranked.sort(key=lambda tab: tab is not page)
    return ranked


def _left_standing(ranked: list[Tab], closed: dict[str, float], worked_in: set[str]) -> Tab:
    """A closed tab gives way to one that outlived it, unless they all went together at the end."""
    own_visits = {url for tab in ranked if tab.id in closed for url in tab.visited}
    # An agent that opens the site in a tab of its own leaves the one that was opened for it untouched.
    candidates = [
        tab
        for tab in ranked
        if not _is_blank(tab.url) and (tab.id in closed or tab.id in worked_in or tab.url not in own_visits)
    ]
    ends = sorted(closed.get(tab.id, math.inf) for tab in candidates)
    since = ends.pop() if ends else math.inf
    while ends and since - ends[-1] < _TIDYING_SECONDS:
        since = ends.pop()
    page = next((tab for tab in candidates if closed.get(tab.id, math.inf) >= since), ranked[0])
    if page.id not in worked_in:
        page.rival = next((tab for tab in ranked[: ranked.index(page)] if tab.id in worked_in), None)
    return page


def _worked_in(cassette: Cassette, moment: float) -> set[str]:
    calls = (call for call in cassette.of_kind(CallStarted) if not call.setup)
    actions = (action for action in read_actions(cassette.stream(Stream.MAIN)) if action.kind in _WORK)
    steps: list[CallStarted | Action] = [*calls, *actions]
    return {step.tab for step in steps if step.at <= moment}


def _is_blank(url: str) -> bool:
    return not url or url.startswith(("about:", "chrome:"))
