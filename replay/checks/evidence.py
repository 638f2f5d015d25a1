"""All that a check is given. It notes what the check reads, so that the grader knows which gaps matter."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from replay.cassette.records import Answer, Gap, Subject, ToolAdded
from replay.checks.tool_names import misspelling
from replay.judge.settings import Panel
from replay.text.words import plural
from replay.trial.calls import Call
from replay.trial.steps import Step
from replay.trial.trial import Trial
from replay.verdicts import describe_gap

if TYPE_CHECKING:
    from replay.checks.effects.matcher import EffectMatcher, Ignored
    from replay.trial.dom import Page


@dataclass(frozen=True, slots=True)
class Settings:
    """What the suite says for all of a case's checks."""

    reads: Sequence["EffectMatcher"] = ()
    ignore: Sequence["Ignored"] = ()
    start_url: str | None = None  # the case's, resolved against the suite's
    panel: Panel = field(default_factory=Panel)


class _Read(NamedTuple):
    subjects: tuple[Subject, ...]
    start: float
    end: float
    but_for: Callable[[Gap], bool] | None


class Evidence:
    """Of one trial, for one check."""

    def __init__(self, trial: Trial, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self._trial = trial.starting_at(self.settings.start_url)
        self._reads: dict[_Read, None] = {}
        self._pages: list[Page] = []
        self.blamed: Gap | None = None  # the first gap that the check gave as a reason for doubt

    def reading(
        self,
        *subjects: Subject,
        start: float = 0,
        end: float = math.inf,
        but_for: Callable[[Gap], bool] | None = None,
    ) -> Trial:
        """The trial, to read `subjects` (all, if none is named). `but_for` picks gaps that cannot matter."""
        self._reads[_Read(subjects, start, end, but_for)] = None
        return self._trial

    @property
    def unread(self) -> Trial:
        """The trial, with nothing noted: for a check that says later, with `reading`, what it relied on."""
        return self._trial

    def gaps(self, *subjects: Subject, start: float = 0, end: float = math.inf) -> list[Gap]:
        """For a check that can settle more by knowing where they are."""
        return self._counted(self._trial.gaps(*subjects, start=start, end=end))

    def gaps_in_what_was_read(self) -> list[Gap]:
        return [
            gap
            for subjects, start, end, but_for in self._reads
            for gap in self.gaps(*subjects, start=start, end=end)
            if not (but_for and but_for(gap))
        ] + self._counted([gap for page in self._pages for gap in _gaps_of(page)])

    def blame(self, gap: Gap) -> str:
        """Its description, for the message. Reports group the trials that one kind of gap leaves unknown."""
        self.blamed = self.blamed or gap
        return describe_gap(gap)

    def _counted(self, gaps: list[Gap]) -> list[Gap]:
        """Every gap that a check or the grader sees comes through here."""
        return [gap for gap in gaps if not (gap.cause == "pending_work" and self._is_harmless(gap))]

    def _is_harmless(self, pending: Gap) -> bool:
        """The start page set it going before the agent's first step, or the suite lists it."""
        listed = any(each.fits_timer(pending.source) for each in self.settings.ignore)
        return listed or pending.at < self._trial.first_move

    # Calls and tools

    @property
    def agent_calls(self) -> list[Call]:
        return self.reading("calls").agent_calls

    @property
    def graded_calls(self) -> list[Call]:
        return self.reading("calls").graded_calls

    def step(self, identity: str) -> Step | None:
        is_call = identity.startswith("call:")
        steps: Sequence[Step] = self._trial.calls if is_call else self._trial.steps
        found = next((step for step in steps if step.id == identity), None)
        if not found:
            self.reading("calls" if is_call else "actions")
        return found

    def last_call_to(self, name: str) -> Call | None:
        last = next(reversed(self._trial.calls_to(name)), None)
        self.reading("calls", start=last.started if last else 0)
        return last

    @property
    def tools(self) -> list[ToolAdded]:
        return self.reading("tools").tools

    @property
    def definitions(self) -> list[ToolAdded]:
        """To look a tool up in. That one is not among them shows nothing: ask `tools` for that."""
        return self._trial.tools

    def misspelling(self, names: Iterable[str]) -> str | None:
        """It only ever adds doubt, so it needs no whole record."""
        return misspelling(names, self._trial)

    def was_never_offered(self, name: str) -> bool:
        """It only words a failure, so it notes nothing as read."""
        trial = self._trial
        return not (
            trial.gaps("tools") or trial.calls_to(name) or any(tool.name == name for tool in trial.tools)
        )

    def other_work(self) -> str:
        """For a pass that is about calls alone: a note, if the agent also wrote by other means."""
        trial = self._trial
        acted = any(not isinstance(step, Call) for step in trial.steps_after_opening)
        count = len(trial.writes_without_a_call) if acted else 0
        return f"; the agent also caused {plural(count, 'write')} without a tool" if count else ""

    # The page

    def page(self, after: Step | None = None, url: Callable[[str], bool] | None = None) -> "Page | None":
        """At the end, or after a call; with `url`, the tab whose URL fits then."""
        page = self._trial.page_after(after) if after else self._trial.page()
        moment = page.moment if page else math.inf
        if page and url:
            page = self._trial.page(moment, url)
        if page:
            return self.reading_page(page)
        self.reading("dom", end=moment)
        return None

    def reading_page(self, page: "Page") -> "Page":
        """A view of it that shows afterwards how deep this check looked."""
        self._pages.append(view := page.view())
        return view

    # What was said, and the run as a whole

    def reading_notes(self) -> Trial:
        """They do not depend on the model's traffic."""
        return self.reading("conversation", but_for=_only_in_the_conversation)

    def reading_the_answer(self) -> Trial:
        """Only what came later could take its place."""
        if self._trial.records(Answer):
            return self.reading_notes()
        last = self._trial.last_words
        return self.reading("conversation", start=last.at if last else 0)

    @property
    def duration(self) -> float:
        """The least that it took, unless it `finished`."""
        return self._trial.duration

    @property
    def finished(self) -> bool:
        return self._trial.finished


def _gaps_of(page: "Page") -> list[Gap]:
    return page.gaps or ((page.frame_gaps or page.closed_root_gaps) if page.pierced else [])


def _only_in_the_conversation(gap: Gap) -> bool:
    return gap.subjects == ["conversation"]
