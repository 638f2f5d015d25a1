"""One recorded run, read lazily: each question decodes only the streams that it needs."""

import math
import os
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeVar

from replay.cassette.reader import Cassette, Edit
from replay.cassette.records import (
    SUBJECTS,
    Action,
    ClientConnected,
    ConsoleMessage,
    Ended,
    Gap,
    Json,
    Message,
    ModelReplied,
    Navigated,
    PhaseChanged,
    Record,
    StateNoted,
    Stream,
    Subject,
    TargetOpened,
    ToolAdded,
    ToolRemoved,
)
from replay.trial.answers import final_answer, last_words
from replay.trial.attribution import attribute, doubt_departures
from replay.trial.audit import AuditPart, audit_part
from replay.trial.calls import Call, read_calls
from replay.trial.effects import Effect, read_effects
from replay.trial.hook_work import mark_hook_work
from replay.trial.phases import agent_began, first_change_to
from replay.trial.reach import reached_a_site
from replay.trial.requests import Request, read_requests
from replay.trial.routines import departures, name_operations
from replay.trial.tabs import TAB_RECORDS, Tab, moment_after, tabs_at

if TYPE_CHECKING:
    from replay.trial.dom import Page

NO_CLIENT = "no client connected; the agent must connect to the browser at CDP_URL"
R = TypeVar("R", bound=Record)


class Trial:
    def __init__(self, cassette: Cassette) -> None:
        self.cassette = cassette
        self._last_page: Page | None = None

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        return cls(Cassette.open(path))

    def edited(self, edit: Edit) -> Self:
        """Another trial, in memory. `edit` gets copies of all records, blobs too, and returns the new ones."""
        return type(self)(self.cassette.edited(edit))

    def records(self, kind: type[R]) -> list[R]:
        return self.cassette.of_kind(kind)

    @property
    def case(self) -> str | None:
        return self.cassette.started.case

    @property
    def tags(self) -> dict[str, str]:
        return self.cassette.started.tags

    @property
    def ended(self) -> Ended | None:
        """None if the recording was cut off."""
        return self.cassette.ended

    @property
    def finished(self) -> bool:
        """Whether the agent came to its own end, and did not fail."""
        return self.ended is not None and self.ended.reason in ("finished", "disconnected")

    @property
    def ending(self) -> str:
        """How it ended, in words."""
        return self.ended.reason.replace("_", " ") if self.ended else "cut off"

    @cached_property
    def agent_from(self) -> float:
        """Before this moment, a suite's hooks prepared the trial. Infinite if they never finished."""
        return agent_began(self.records(PhaseChanged))

    @cached_property
    def agent_until(self) -> float:
        """After this moment the agent was done, though its last work may still land."""
        return first_change_to(self.records(PhaseChanged), "waiting", "cleanup")

    @cached_property
    def cleanup_from(self) -> float:
        """After this moment, the hooks cleaned up."""
        return first_change_to(self.records(PhaseChanged), "cleanup")

    @cached_property
    def audit(self) -> AuditPart | None:
        """None unless an audit recorded it."""
        return audit_part(self.cassette.started)

    @cached_property
    def connected(self) -> bool:
        return bool(self.records(ClientConnected))

    @cached_property
    def reached_a_site(self) -> bool:
        """Whether a tool was ever on offer, or any page loaded."""
        return reached_a_site(self.cassette)

    @property
    def duration(self) -> float:
        """Seconds from the start of the recording to its end, or to the last that survived."""
        return self.cassette.last_time

    def gaps(self, *subjects: Subject, start: float = 0, end: float = math.inf) -> list[Gap]:
        """The gaps in `subjects` (all, if none is named) that overlap the interval."""
        return [
            gap
            for gap in self.cassette.gaps(subjects or SUBJECTS)
            if gap.at <= end and (gap.until is None or gap.until >= start)
        ]

    @cached_property
    def tools(self) -> list[ToolAdded]:
        """Every tool that was ever on offer, by its latest definition."""
        return list({tool.name: tool for tool in self.records(ToolAdded)}.values())

    def tools_at(self, moment: float) -> list[ToolAdded]:
        offered: dict[tuple[str, str], ToolAdded] = {}
        for record in self.cassette.stream(Stream.MAIN):
            if isinstance(record, ToolAdded) and record.at <= moment:
                offered[record.frame, record.name] = record
            elif isinstance(record, ToolRemoved) and record.at <= moment:
                offered.pop((record.frame, record.name), None)
        return list(offered.values())

    @cached_property
    def calls(self) -> list[Call]:
        """Every call, with those of the set-up and those that one tool made of another."""
        return read_calls(self.cassette.stream(Stream.MAIN))

    @cached_property
    def graded_calls(self) -> list[Call]:
        """The agent's calls, and those that their tools made."""
        return [call for call in self.calls if not call.setup]

    @cached_property
    def agent_calls(self) -> list[Call]:
        return [call for call in self.graded_calls if call.parent is None]

    def was_cut_short(self, call: Call) -> bool:
        """Whether its tool's code was still running at the end. A call that navigates may never be answered."""
        if call.status != "pending" or not call.traced:
            return False
        arrived = (
            page for page in self.records(Navigated) if page.at > call.started and not page.same_document
        )
        return not any(page.frame in (call.tab, call.tool and call.tool.frame) for page in arrived)

    def calls_to(self, name: str) -> list[Call]:
        return [call for call in self.graded_calls if call.name == name]

    @cached_property
    def actions(self) -> list[Action]:
        return sorted(self.records(Action), key=lambda action: action.at)

    def is_a_hooks(self, action: Action) -> bool:
        return not self.agent_from <= action.at <= self.agent_until

    @cached_property
    def inputs(self) -> list[Action]:
        """What the agent did with the mouse and the keyboard."""
        during = (action for action in self.actions if not self.is_a_hooks(action))
        return [action for action in during if action.kind not in ("navigate", "command")]

    @cached_property
    def navigations(self) -> list[Navigated]:
        """Those of the tabs' top frames, without blank pages."""
        return [
            page for page in self.records(Navigated) if not page.parent and not page.url.startswith("about:")
        ]

    @cached_property
    def requests(self) -> list[Request]:
        return read_requests(self.cassette.stream(Stream.ACTIVITY))

    def body(self, number: int | None) -> bytes | None:
        """A request's or a response's body. None if it is not in the cassette, never empty instead."""
        return None if number is None else self.cassette.blob(number)

    def response_body(self, request: Request) -> bytes | None:
        """That of an event source is its events."""
        if request.sent.type == "EventSource" and request.status:
            return b"".join(self.body(message.body) or b"" for message in request.messages)
        return self.body(request.response_body)

    @cached_property
    def effects(self) -> list[Effect]:
        """Every effect in order of time, each with the calls that may have caused it."""
        effects = read_effects(self.requests, self.cassette.stream(Stream.ACTIVITY))
        name_operations(effects, self)
        attribute(effects, self.calls, self.actions, self.records(TargetOpened), audit=self.audit is not None)
        doubt_departures(departures(effects, self), self.calls, self.inputs)
        mark_hook_work(effects, self)
        return effects

    def effects_of(self, call: Call) -> list[Effect]:
        """What `call` caused or may have caused: see `Effect.certain`."""
        return self._effects_by_call.get(call.number, [])

    @cached_property
    def _effects_by_call(self) -> dict[int, list[Effect]]:
        grouped: dict[int, list[Effect]] = {}
        for effect in self.effects:
            for number in effect.calls:
                grouped.setdefault(number, []).append(effect)
        return grouped

    def page(self, at: float | None = None, url: Callable[[str], bool] | None = None) -> "Page | None":
        """The tab that the agent had last used by then (by default, its own end), among those whose URL fits."""
        return self._page(self.cleanup_from if at is None else at, lambda tab: url is None or url(tab.url))

    def page_after(self, call: Call) -> "Page | None":
        """The call's tab once its changes have landed, before the agent's next step changed anything."""
        moment = min(moment_after(call, self.cassette.stream(Stream.MAIN)), self.cleanup_from)
        return self._page(moment, lambda tab: call.tab in (tab.id, ""))

    @cached_property
    def tab_records(self) -> list[Record]:
        """Those that tell which tabs and frames there are, in the order in which they were written."""
        return [record for record in self.cassette.stream(Stream.MAIN) if type(record) in TAB_RECORDS]

    def _page(self, moment: float, wanted: Callable[[Tab], bool]) -> "Page | None":
        from replay.trial.dom import Page

        if not (tab := next(filter(wanted, tabs_at(self.tab_records, moment, self.cassette)), None)):
            return None
        # Checks mostly ask for the same page. Keeping more would hold a tree for each call.
        if not self._last_page or (self._last_page.tab, self._last_page.moment) != (tab.id, moment):
            self._last_page = Page(self.cassette, tab, moment)
        return self._last_page

    @cached_property
    def console(self) -> list[ConsoleMessage]:
        return self.records(ConsoleMessage)

    @cached_property
    def conversation(self) -> list[Message]:
        return self.records(Message)

    @cached_property
    def answer(self) -> str | None:
        """The answer sent as a note, else what the agent's last message says to the user."""
        return final_answer(self.cassette)

    @cached_property
    def last_words(self) -> Message | None:
        """The message that holds the agent's answer."""
        return last_words(self.cassette)

    @cached_property
    def state(self) -> dict[str, Json]:
        """Application state by the name that it was noted under, such as `before` and `after`."""
        return {noted.name: noted.value for noted in self.records(StateNoted)}

    @cached_property
    def tokens(self) -> int | None:
        """Tokens read and written. None if no model was seen, or if a reply did not say."""
        counts = [
            count
            for reply in self.records(ModelReplied)
            if reply.status == 200
            for count in (reply.input_tokens, reply.output_tokens)
        ]
        return sum(filter(None, counts)) if counts and None not in counts else None
