"""Which of the writes of some good runs are the task's, and which are housekeeping."""

import bisect
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from replay.baseline.good_run import GoodRun
from replay.baseline.loosening import target_glob, target_shape
from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Action, Json
from replay.checks.effects.matcher import Observed
from replay.trial.effects import Effect
from replay.trial.steps import Step, time_of
from replay.urls import origin_of

# `each`: every write counts. `saved`: what the last one holds counts, however many came before.
Role = Literal["each", "saved", "housekeeping"]
_IN_THE_BROWSER = ("storage", "cookie", "form")


@dataclass(eq=False)
class Write:
    effect: Effect
    run: GoodRun
    from_drafts: set[str]  # fields that it has only because a draft came before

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


@dataclass(eq=False)
class Series:
    """The writes of one kind to one place, for each run."""

    by_run: list[list[Write]]
    has_its_place: bool = True  # no other series writes there
    role: Role = "housekeeping"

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


def series_of(runs: Sequence[GoodRun]) -> list[Series]:
    """With their roles, in the order in which they began."""
    all_writes = list(map(_writes_of, runs))
    # A path that several runs all wrote to is a name, whatever digits it has.
    named = set.intersection(*({write.path for write in run} for run in all_writes)) if runs[1:] else set()
    places = _grouped(all_writes, lambda write: (write.place, write.path in named and write.path))
    found = [series for place in places for series in _by_kind(place)]
    found.sort(key=lambda series: series.writes[0].effect.at)
    _cast(found, {write for writes in all_writes for write in _at_start_up(writes)})
    return found


def _writes_of(run: GoodRun) -> list[Write]:
    """As if the page had saved no drafts, since a quicker run has none."""
    drafts = run.trial.drafts
    return [
        Write(drafts.undrafted.get(each, each), run, drafts.made_up_fields.get(each, set()))
        for each in run.trial.effects
        if each.writes is not False and each.cause.by != "setup" and each not in drafts.superseded
    ]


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


def _at_start_up(writes: Sequence[Write]) -> Iterator[Write]:
    """What a page does once a step has loaded it, and what it says on a socket that it has just opened."""
    if not writes:
        return
    loads = sorted(page.at for page in writes[0].run.trial.navigations if not page.same_document)
    opened = {(each.effect.target, each.effect.cause.step) for each in writes if _only_connects(each.effect)}
    for write in writes:
        effect, step = write.effect, write.step
        has_loaded = step and bisect.bisect(loads, time_of(step)) < bisect.bisect(loads, effect.at)
        if has_loaded or (effect.target, effect.cause.step) in opened:
            yield write


def _only_connects(effect: Effect) -> bool:
    return effect.operation in ("websocket.connect", "response.set-cookie")


def _cast(found: Sequence[Series], at_start_up: set[Write]) -> None:
    """Each round leaves to the next only what the task's writes so far do not account for."""

    def open_ones(test: Callable[[Series], bool]) -> Iterable[Series]:
        undecided = (each for each in found if each.role == "housekeeping")
        return (each for each in undecided if not _only_connects(each.writes[0].effect) and test(each))

    def is_prompt(series: Series) -> bool:
        return not any(write.is_late or write in at_start_up for write in series.writes)

    def is_remote(series: Series) -> bool:
        return series.writes[0].effect.kind not in _IN_THE_BROWSER

    def settled() -> list[Write]:
        return [write for each in found if each.role != "housekeeping" for write in each.writes]

    def carries_news(series: Series) -> bool:
        known = {value for write in settled() for value in write.values}
        return series.in_every_run and all(write.values - known for write in series.latest)

    def is_all_that_its_step_did(series: Series) -> bool:
        busy = {(write.run, write.effect.cause.step) for write in settled()}
        return series.is_steady and not any(
            (write.run, write.effect.cause.step) in busy
            or write in at_start_up
            or write.effect.source == "beacon"
            for write in series.writes
        )

    def keep(series: Series) -> None:
        series.role = "each" if is_remote(series) or series.writes[0].effect.kind == "form" else "saved"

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
            series.role = "saved"
    for series in open_ones(lambda each: is_remote(each) and is_all_that_its_step_did(each)):
        keep(series)
    # An application that keeps its data in the browser, or a link that writes as it loads.
    for test in (is_prompt, lambda _: True):
        if not any(each.role != "housekeeping" and each.in_every_run for each in found):
            for series in open_ones(lambda each: each.in_every_run and each.is_steady):
                if test(series) and (is_remote(series) or not at_start_up.intersection(series.writes)):
                    keep(series)
