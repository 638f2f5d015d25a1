"""Which of the writes of some good runs are the task's, and which are housekeeping."""

import bisect
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

from replay.baseline.good_run import GoodRun
from replay.baseline.loosening import target_glob, target_shape
from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Action, Json
from replay.checks.effects.findings import is_withheld, may_have_arrived
from replay.checks.effects.matcher import Observed
from replay.text.urls import origin_of
from replay.trial.effects import Effect
from replay.trial.form_fields import urlencoded_fields
from replay.trial.steps import Step, time_of
from replay.trial.values import leaves, unpacked

# `each`: every write counts. `saved`: what the last one holds counts, however many came before.
Role = Literal["each", "saved", "housekeeping"]
_IN_THE_BROWSER = ("storage", "cookie", "form")
NAME = re.compile(r"(?!text/|application/)[A-Za-z][A-Za-z_.:/-]{0,39}")  # such as the type of a message
_FEW_STEPS = 2
_SHORTEST_ANSWER = 50  # bytes, of one that says more than "ok"


@dataclass(eq=False)
class Write:
    effect: Effect
    run: GoodRun
    from_drafts: set[str]  # fields that it has only because a draft came before
    at_start_up: bool = False

    @property
    def is_agents(self) -> bool:
        return self.effect.cause.by == "agent"

    @property
    def seen(self) -> Observed:
        return Observed(self.effect, self.effect.writes, self.is_agents)

    @property
    def step(self) -> Step | None:
        return self.run.steps.get(self.effect.cause.step or "")

    @cached_property
    def values(self) -> set[str]:
        """Those of the agent's that it carries."""
        return {value for _, value in self.run.supplied.carried_by(self.effect)}

    @cached_property
    def texts(self) -> set[str]:
        return {str(leaf) for _, leaf in leaves(unpacked(self.data))}

    @property
    def short_values(self) -> set[str]:
        """What its own step typed, where that is too short to be among its `values`."""
        typed = self.run.short_values.get(self.effect.cause.step or "")
        return {typed} if typed and self.effect.kind == "network" and typed in self.texts else set()

    @cached_property
    def names(self) -> frozenset[tuple[str, str]]:
        """The words in its query and fields that may say what it asks for, as in `action=save`."""
        fields = urlencoded_fields(self.effect.target.partition("?")[2]) | (self.data if self.keys else {})
        return frozenset(
            (key, word)
            for key, word in fields.items()
            if isinstance(word, str) and NAME.fullmatch(word)
            if word not in self.run.values and word not in self.short_values
        )

    @property
    def other_host(self) -> str | None:
        """A glob for the URLs at its host, if that is not the page's own."""
        effect = self.effect
        origin = origin_of(effect.url) if effect.cross_origin and effect.url else None
        return (
            target_glob([self.run.sample(f"{origin}/*")])
            if origin and effect.target.startswith("/")
            else None
        )

    @property
    def graphql_name(self) -> str:
        operations = self.effect.contents.operations if self.effect.contents else None
        named = (
            each.name for each in operations or () if each.type != "query" and not is_redacted(each.name)
        )
        return next(named, "")

    @property
    def path(self) -> str:
        return self.effect.target.partition("?")[0]

    @property
    def place(self) -> Hashable:
        effect = self.effect
        shape = target_shape(effect.target, self.run.noise)
        return effect.kind, effect.operation, self.other_host, self.graphql_name, shape

    @cached_property
    def data(self) -> Json:
        if not isinstance(data := self.effect.data, dict):
            return data
        return {key: value for key, value in data.items() if key not in self.from_drafts}

    @cached_property
    def keys(self) -> frozenset[str]:
        """They tell apart the kinds of message that one socket or one endpoint takes."""
        return frozenset(self.data) if isinstance(self.data, dict) else frozenset()

    @property
    def is_an_edit(self) -> bool:
        """Whether it sends fields that the agent typed in, as an editor might by itself."""
        typed = any(isinstance(self.run.values[value], Action) for value in self.values)
        return typed and self.effect.request is not None and bool(self.keys)

    @property
    def is_late(self) -> bool:
        """Drafts, layout and pings go on timers, or come by themselves."""
        effect = self.effect
        return not self.is_agents or effect.source == "beacon" or (effect.on_timer and not effect.calls)

    @property
    def is_prompt(self) -> bool:
        return not (self.is_late or self.at_start_up)


@dataclass(eq=False)
class Series:
    """The writes of one kind to one place, for each run."""

    by_run: list[list[Write]]
    has_its_place: bool = True  # no other series writes there
    role: Role = "housekeeping"
    is_a_report: bool = False  # as to an analytics service

    @property
    def writes(self) -> list[Write]:
        return [write for run in self.by_run for write in run]

    @property
    def in_every_run(self) -> bool:
        return all(any(write.is_agents for write in run) for run in self.by_run)

    @property
    def is_steady(self) -> bool:
        return len(set(map(len, self.by_run))) == 1 and all(write.is_agents for write in self.writes)

    @property
    def latest(self) -> list[Write]:
        return [[write for write in run if write.is_agents][-1] for run in self.by_run]


def arrived(seen: Observed) -> bool:
    """A request that failed, or that the browser answered, cannot be required."""
    return bool(may_have_arrived(seen)) and not is_withheld(seen)


def series_of(runs: Sequence[GoodRun]) -> list[Series]:
    """With their roles, in the order in which they began."""
    all_writes = list(map(_writes_of, runs))
    for write in (write for writes in all_writes for write in _at_start_up(writes)):
        write.at_start_up = True
    # A path that several runs all wrote to is a name, whatever digits it has.
    named = set.intersection(*({write.path for write in run} for run in all_writes)) if runs[1:] else set()
    places = _grouped(all_writes, lambda write: (write.place, write.path in named and write.path))
    found = [series for place in places for kind in _by_kind(place) for series in _by_name(kind)]
    found.sort(key=lambda series: series.writes[0].effect.at)
    _cast(found)
    return found


def _writes_of(run: GoodRun) -> list[Write]:
    """As if the page had saved no drafts, since a quicker run has none."""
    drafts = run.trial.drafts
    effects = (
        drafts.undrafted.get(each, each)
        for each in run.trial.effects
        if each.writes is not False and each.cause.by != "setup" and each not in drafts.superseded
    )
    return [Write(each, run, drafts.made_up_fields.get(each, set())) for each in effects]


def _grouped(by_run: Sequence[Sequence[Write]], key: Callable[[Write], Hashable]) -> list[Series]:
    groups: dict[Hashable, list[list[Write]]] = {}
    for at, run in enumerate(by_run):
        for write in run:
            groups.setdefault(key(write), [[] for _ in by_run])[at].append(write)
    return list(map(Series, groups.values()))


def _by_kind(place: Series) -> list[Series]:
    effect = place.writes[0].effect
    is_one_kind = (
        place.is_steady and not effect.message and len({write.is_late for write in place.writes}) == 1
    )
    if is_one_kind or effect.kind != "network":
        return [place]
    kinds = _grouped(place.by_run, lambda write: write.keys)
    if not (effect.message or any(kind.in_every_run for kind in kinds)):
        return [place]  # it is the fields that vary from run to run
    for kind in kinds:
        kind.has_its_place = not kinds[1:] and not effect.message
    return kinds


def _by_name(series: Series) -> list[Series]:
    """One endpoint may take the save and the heartbeat, alike in all but a word."""
    writes = series.writes
    if writes[0].effect.kind != "network" or (series.is_steady and all(each.is_prompt for each in writes)):
        return [series]
    lasting = set.intersection(*({name for write in run for name in write.names} for run in series.by_run))
    kinds = _grouped(series.by_run, lambda write: write.names & lasting)
    some_carry_nothing = any(not any(write.values for write in kind.writes) for kind in kinds)
    apart = [
        kind
        for kind in kinds
        if kind.in_every_run
        and (
            all(write.is_prompt for write in kind.writes)
            or (some_carry_nothing and all(write.values for write in kind.latest))
        )
    ]
    if not (apart and kinds[1:]):
        return [series]
    taken = {write for kind in apart for write in kind.writes}
    rest = Series([[write for write in run if write not in taken] for run in series.by_run])
    found = [*apart, rest] if rest.writes else apart
    for each in found:
        each.has_its_place = False
    return found


def _at_start_up(writes: Sequence[Write]) -> Iterator[Write]:
    """What a page does once a step has loaded it, and what it says on a socket that it has just opened."""
    if not writes:
        return
    loads = writes[0].run.loads
    opened = {(each.effect.target, each.effect.cause.step) for each in writes if _only_connects(each.effect)}
    for write in writes:
        effect, step = write.effect, write.step
        has_loaded = step and bisect.bisect(loads, time_of(step)) < bisect.bisect(loads, effect.at)
        if has_loaded or (effect.target, effect.cause.step) in opened:
            yield write


def _only_connects(effect: Effect) -> bool:
    return effect.operation in ("websocket.connect", "response.set-cookie")


def _cast(found: Sequence[Series]) -> None:
    """Each round leaves to the next only what the task's writes so far do not account for."""

    def open_ones(test: Callable[[Series], bool]) -> Iterable[Series]:
        undecided = (each for each in found if each.role == "housekeeping" and not each.is_a_report)
        real = (each for each in undecided if any(arrived(write.seen) for write in each.writes))
        return (each for each in real if not _only_connects(each.writes[0].effect) and test(each))

    def is_prompt(series: Series) -> bool:
        return all(write.is_prompt for write in series.writes)

    def is_remote(series: Series) -> bool:
        return series.writes[0].effect.kind not in _IN_THE_BROWSER

    known: set[str] = set()
    sizes = {0}  # how many of the agent's values each of the task's writes carries
    busy: set[tuple[GoodRun, str | None]] = set()

    def carries_news(series: Series) -> bool:
        """A check of one field as it is typed does not account for the save of them all."""
        return all(
            write.values - known or (is_remote(series) and len(write.values) > max(sizes))
            for write in series.latest
        ) or all(any(write.short_values for write in run) for run in series.by_run)

    def is_all_that_its_step_did(series: Series) -> bool:
        return series.is_steady and not any(
            (write.run, write.effect.cause.step) in busy
            or write.at_start_up
            or write.effect.source == "beacon"
            for write in series.writes
        )

    def keep(series: Series, role: Role | None = None) -> None:
        is_counted = is_remote(series) or series.writes[0].effect.kind == "form"
        series.role = role or ("each" if is_counted else "saved")
        for write in series.writes:
            known.update(write.values)
            sizes.add(len(write.values))
            busy.add((write.run, write.effect.cause.step))

    if any(
        each.in_every_run and is_remote(each) and not each.writes[0].other_host
        for each in open_ones(is_prompt)
    ):
        for series in found:
            series.is_a_report = _only_reports(series)
    for series in open_ones(lambda each: is_prompt(each) and is_remote(each)):
        keep(series)
    for series in open_ones(
        lambda each: each.in_every_run and is_prompt(each) and bool(each.writes[0].effect.calls)
    ):
        keep(series)
    # The save holds more of the agent's values than the layout does, and comes after the drafts.
    savers = open_ones(lambda each: each.in_every_run and each.writes[0].effect.kind != "form")
    for series in sorted(
        savers, key=lambda each: (is_remote(each), len(each.latest[0].values), each.latest[0].effect.at)
    )[::-1]:
        if carries_news(series):
            keep(series, "each" if is_remote(series) and _each_adds(series) else "saved")
    for series in open_ones(lambda each: is_remote(each) and is_all_that_its_step_did(each)):
        keep(series)
    # An application that keeps its data in the browser, or a link that writes as it loads.
    for test in (is_prompt, lambda _: True):
        if not any(each.role != "housekeeping" and each.in_every_run for each in found):
            for series in open_ones(lambda each: each.in_every_run and each.is_steady):
                if test(series) and (
                    is_remote(series) or not any(each.at_start_up for each in series.writes)
                ):
                    keep(series)


def _only_reports(series: Series) -> bool:
    """It tells another site of step after step, and gets nothing back."""
    steps = ({write.effect.cause.step for write in run} for run in series.by_run)
    return all(len(each) >= _FEW_STEPS for each in steps) and all(
        write.other_host
        and write.effect.method == "POST"
        and not (write.values or write.effect.calls)
        and (request := write.effect.request)
        and len(write.run.trial.response_body(request) or b"") < _SHORTEST_ANSWER
        for write in series.writes
    )


def _each_adds(series: Series) -> bool:
    """As items are added to a list. No write repeats or corrects the one before, as an autosave does."""
    return series.is_steady and all(
        run[1:]
        and all(write.values - write.run.corrected for write in run)
        and all(a.values.isdisjoint(b.values) and not _replaces(b, a) for a, b in pairwise(run))
        for run in series.by_run
    )


def _replaces(later: Write, earlier: Write) -> bool:
    return later.effect.method == "PUT" and later.path == earlier.path


def unsaved(series: Series, pinned: Collection[str]) -> Iterator[list[Write]]:
    """For each value that all runs sent there and that is not `pinned`, the last write of each that has it."""
    if series.writes[0].effect.kind != "network":
        return
    carriers = []
    for run in series.by_run:
        standing = {
            each.path if each.effect.method == "PUT" else each: each for each in run if each.is_agents
        }
        carriers.append(
            {value: each for each in standing.values() for value in each.values - each.run.corrected}
        )
    for value in sorted(carriers[0]):
        if value not in pinned and not is_redacted(value) and all(value in each for each in carriers):
            yield [each[value] for each in carriers]
