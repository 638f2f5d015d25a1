"""One recorded run, read lazily: each question decodes only the streams that it needs."""

import bisect
import math
import os
from collections.abc import Callable
from datetime import datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Self, TypeVar

import msgspec

from replay.cassette.reader import Cassette, Edit
from replay.cassette.records import (
    SUBJECTS,
    Action,
    Answer,
    ClientConnected,
    ConsoleMessage,
    EffectSeen,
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
from replay.trial.answers import LastWord, last_word
from replay.trial.audit import AuditPart, audit_part
from replay.trial.calls import Call, read_calls
from replay.trial.cause import Cause
from replay.trial.causes import Causes, Facts
from replay.trial.drafts import Drafts
from replay.trial.effects import Effect, read_effects, with_dom_changes
from replay.trial.openings import count_openings
from replay.trial.phases import agent_began, first_change_to
from replay.trial.reach import reached_a_site
from replay.trial.request_contents import RequestContents
from replay.trial.requests import Request, read_requests
from replay.trial.steps import Step, end_of, moment_after, read_actions, time_of
from replay.trial.tabs import TAB_RECORDS, Tab, tabs_at

if TYPE_CHECKING:
    from replay.trial.dom import Page

NO_CLIENT = "no client connected; the agent must connect to the browser at CDP_URL"
_NOT_INPUT = ("navigate", "command", "script", "setting", "viewport", "tab", "dialog")
R = TypeVar("R", bound=Record)


class Trial:
    def __init__(self, cassette: Cassette, start_url: str | None = None) -> None:
        self.cassette, self.start_url = cassette, start_url
        self._by_start: dict[str, Self] = {}
        self._last_page: Page | None = None
        self._with_cause: dict[Effect, Effect] = {}

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        return cls(Cassette.open(path))

    def edited(self, edit: Edit) -> Self:
        """Another trial, in memory. `edit` gets copies of all records, blobs too, and returns the new ones."""
        return type(self)(self.cassette.edited(edit), self.start_url)

    def starting_at(self, url: str | None) -> Self:
        """The same run, as a case that starts at `url` sees it: loading that page is no step of the agent's."""
        if not url or not self.actions or self._openings(url) == self._openings(self.start_url):
            return self
        return self._by_start.setdefault(url, type(self)(self.cassette, url))

    def _openings(self, url: str | None) -> int:
        return count_openings(self.agent_steps, self.navigations, [self.cassette.started.url, url])

    @cached_property
    def steps_after_opening(self) -> list[Step]:
        """The agent's, without those that only opened the start page."""
        return self.agent_steps[self._openings(self.start_url) :]

    @cached_property
    def first_move(self) -> float:
        """Until then the agent at most opened the start page. Never later than a step that may be missing."""
        lost = (gap.at for gap in self.cassette.gaps(("calls", "actions", "moves")))
        return min([*map(time_of, self.steps_after_opening[:1]), *lost], default=math.inf)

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
        """Seconds from the start of the recording to its end, or to the last that survived.

        The time for which the recorder waited for the page's timers does not count."""
        end = self.cassette.last_time
        return end - max(min(self.cleanup_from, end) - self.agent_until, 0)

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
        return read_actions(self.cassette.stream(Stream.MAIN))

    def is_setup(self, step: Step) -> bool:
        """Whether a suite's hooks or its set-up made it, and not the agent."""
        return (isinstance(step, Call) and step.setup) or not self.agent_from <= time_of(
            step
        ) < self.cleanup_from

    @cached_property
    def steps(self) -> list[Step]:
        """Calls and actions in order of time, with those of the set-up. A tool's own calls are not steps."""
        calls = (call for call in self.calls if call.parent is None)
        return sorted([*calls, *(action for action in self.actions if action.kind != "command")], key=time_of)

    @cached_property
    def agent_steps(self) -> list[Step]:
        return [step for step in self.steps if not self.is_setup(step)]

    @cached_property
    def inputs(self) -> list[Action]:
        """What the agent did with the mouse and the keyboard."""
        during = (action for action in self.actions if not self.is_setup(action))
        return [action for action in during if action.kind not in _NOT_INPUT]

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
        """That of an event source whose bytes were not kept is its events."""
        if request.sent.type == "EventSource" and request.status and not request.response_body:
            return b"".join(self.body(message.body) or b"" for message in request.messages)
        return self.body(request.response_body)

    @cached_property
    def effects(self) -> list[Effect]:
        """Every effect in order of time, each with its cause."""
        return list(map(partial(self._explained, self._causes), self._bare_effects))

    @cached_property
    def effects_beyond_the_dom(self) -> list[Effect]:
        """Most effects are changes to the DOM, and no other effect's cause depends on one."""
        bare = self._bare_beyond_the_dom
        return list(map(partial(self._explained, Causes(self._facts, bare)), bare))

    def _explained(self, causes: Causes, bare: Effect) -> Effect:
        """Both lists hold the same object for an effect. Each one's `causes` has to see all its effects."""
        cause = causes.of(bare)
        if bare not in self._with_cause:
            self._with_cause[bare] = msgspec.structs.replace(bare, cause=cause)
        return self._with_cause[bare]

    @cached_property
    def drafts(self) -> Drafts:
        return Drafts(self)

    @cached_property
    def writes_without_a_call(self) -> list[Effect]:
        """The agent's. Where nothing wrote, no cause has to be worked out."""
        effects = (
            self.effects_beyond_the_dom if any(each.writes for each in self._bare_beyond_the_dom) else []
        )
        return [each for each in effects if each.cause.by == "agent" and not each.calls and each.writes]

    @cached_property
    def _bare_beyond_the_dom(self) -> list[Effect]:
        seen = [each for each in self.records(EffectSeen) if each.kind != "dom"]
        return read_effects(self.requests, seen, partial(RequestContents, trial=self), self.body)

    @cached_property
    def _bare_effects(self) -> list[Effect]:
        return with_dom_changes(self._bare_beyond_the_dom, self.records(EffectSeen), self.body)

    @cached_property
    def _causes(self) -> Causes:
        return Causes(self._facts, self._bare_effects)

    @cached_property
    def _facts(self) -> Facts:
        # No client can have moved before it connected.
        connected = min((client.at for client in self.records(ClientConnected)), default=0.0)
        gaps = self.cassette.gaps(("calls", "actions", "moves"))
        unknown = (max(gap.at, connected * (gap.cause == "not_covered")) for gap in gaps)
        return Facts(
            steps=sorted([*self.steps, *(call for call in self.calls if call.parent)], key=time_of),
            agent_steps=self.steps_after_opening,
            is_setup=self.is_setup,
            targets=self.records(TargetOpened),
            agent_from=self.agent_from,
            cleanup_from=self.cleanup_from,
            steps_known_until=min(unknown, default=math.inf),
            epoch=self.epoch,
            is_audit=self.audit is not None,
        )

    @cached_property
    def epoch(self) -> float:
        """When the recording began, in seconds since 1970."""
        time = self.cassette.started.time
        return datetime.fromisoformat(time).timestamp() if time else 0

    def cause_of(self, logged: ConsoleMessage) -> Cause:
        return self._console_causes[logged.number]

    @cached_property
    def _console_causes(self) -> dict[int, Cause]:
        _ = self.effects  # how long each step was at work depends on its requests
        return {logged.number: self._causes.of(logged) for logged in self.console}

    def effects_of(self, step: Step) -> list[Effect]:
        """What `step` caused or may have caused: see `Effect.certain`."""
        return self._effects_by_step.get(step.id, [])

    @cached_property
    def _effects_by_step(self) -> dict[str, list[Effect]]:
        grouped: dict[str, list[Effect]] = {}
        for effect in self.effects:
            for step in effect.cause.steps:
                grouped.setdefault(step, []).append(effect)
        return grouped

    def effects_open_to(self, step: Step, opened_after: float = -math.inf) -> list[Effect]:
        """The other effects that `step` may have added to, as nothing shows that it did not."""
        effects, began = self._open_effects, time_of(step)
        first, end = (bisect.bisect(effects, at, key=_open_since) for at in (opened_after, end_of(step)))
        return [each for each in effects[first:end] if began <= each.at and step.id not in each.cause.steps]

    @cached_property
    def _open_effects(self) -> list[Effect]:
        return sorted((each for each in self.effects if each.cause.open_since is not None), key=_open_since)

    def page(self, at: float | None = None, url: Callable[[str], bool] | None = None) -> "Page | None":
        """The tab that the agent had last used by then (by default, its own end), among those whose URL fits."""
        return self._page(self.agent_until if at is None else at, lambda tab: url is None or url(tab.url))

    def page_after(self, step: Step) -> "Page | None":
        """The step's tab once its changes have landed, before the agent's next step changed anything."""
        moment = min(moment_after(step, self.steps), self.agent_until)
        return self._page(moment, lambda tab: step.tab in (tab.id, ""))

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
        """The answer sent as a note, else the agent's last word to the user. None if in doubt."""
        noted = self.records(Answer)
        return noted[-1].text if noted else self._last_word.text

    @cached_property
    def _last_word(self) -> LastWord:
        return last_word(self.cassette)

    @property
    def answer_doubt(self) -> str | None:
        """Why we cannot tell which of the model's replies, if any, was for the user."""
        return None if self.records(Answer) else self._last_word.doubt

    @property
    def last_words(self) -> Message | None:
        """The message that holds the agent's answer."""
        return self._last_word.message

    @cached_property
    def state(self) -> dict[str, Json]:
        """Application state by the name that it was noted under, such as `before` and `after`."""
        return {noted.name: noted.value for noted in self.records(StateNoted)}

    @cached_property
    def sample(self) -> str:
        """Which sample of the model this is: its own identity, unless every reply is one other cassette's."""
        sources = {reply.reused_from for reply in self.records(ModelReplied) if reply.status == 200}
        return (sources.pop() if len(sources) == 1 else None) or self.cassette.started.identity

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


def _open_since(effect: Effect) -> float:
    return effect.cause.open_since or 0.0
