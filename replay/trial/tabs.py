"""Which tab is "the page" at a moment, and which moment is "after a call"."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from replay.cassette.records import (
    Action,
    CallStarted,
    CallTraced,
    FrameRemoved,
    Navigated,
    Record,
    TabUsed,
    TargetOpened,
)
from replay.trial.calls import Call

TAB_RECORDS = frozenset({TabUsed, TargetOpened, Navigated, FrameRemoved})


@dataclass(slots=True)
class Tab:
    id: str
    url: str = ""
    failed: bool = False  # it shows the browser's own error page
    loaded: dict[str, float] = field(default_factory=dict)  # when each frame got its present document


def tabs_at(records: Iterable[Record], moment: float) -> list[Tab]:
    """The tabs that the agent used, latest first, then the others, last opened first."""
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
                    tab.failed = record.failed
                    tab.loaded.clear()
            if not record.same_document:
                tab.loaded[record.frame] = record.at
        elif isinstance(record, FrameRemoved) and record.tab in tabs and record.frame != record.tab:
            tabs[record.tab].loaded.pop(record.frame, None)
    return [tabs[tab] for tab in dict.fromkeys([*reversed(used), *reversed(tabs)])]


def moment_after(call: Call, records: Iterable[Record]) -> float:
    """The last moment before the agent's next step could change a page."""
    over = call.started if call.ended is None else call.ended
    starts: dict[int, float] = {}
    next_action = math.inf
    for record in records:
        if isinstance(record, CallStarted):
            if record.parent is None and record.number > call.number and record.at >= over:
                starts[record.number] = record.at
        elif isinstance(record, CallTraced) and record.call in starts:
            # A page reports what it still owes between these two records, before the tool runs.
            starts[record.call] = record.at
        elif isinstance(record, Action) and record.kind != "command" and record.at > over:
            next_action = min(next_action, record.at)
    moment = min([next_action, *starts.values()])
    return moment if moment == math.inf else math.nextafter(moment, 0)
