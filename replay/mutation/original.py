"""A good run, as faults need to know it: which steps and writes are its task."""

import bisect
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Self

from replay.baseline.good_run import GoodRun
from replay.baseline.loosening import target_shape
from replay.baseline.writes import Write, arrived, series_of
from replay.cassette.placeholders import is_placeholder
from replay.cassette.records import Action, Answer
from replay.text.urls import path_and_query
from replay.trial.calls import Call
from replay.trial.dom.tree import Text
from replay.trial.steps import Step, end_of, is_hover, time_of
from replay.trial.trial import Trial
from replay.trial.values import leaves

_LONGEST_SENTENCE = 90


class Original:
    def __init__(self, run: GoodRun, writes: Sequence[Write], replaceable: set[Write]) -> None:
        self.run, self.trial = run, run.trial
        self.steps = [
            step
            for step in run.trial.agent_steps
            if time_of(step) >= run.trial.first_move and not is_hover(step)
        ]
        self.all_writes = [
            write for write in writes if self.steps and time_of(self.steps[0]) <= write.effect.at
        ]
        self._replaceable = replaceable
        self.peers: Sequence[Original] = [self]  # the good runs of its case
        self.effort: int | None = None  # how many steps may be graded for each family of faults
        self._places = {id(step): at for at, step in enumerate(self.steps)}

    @classmethod
    def all_of(cls, trials: Sequence[Trial]) -> list[Self]:
        """The task's writes are those that a baseline of these runs would require."""
        runs = GoodRun.all_of(trials)
        task = [series for series in series_of(runs) if series.role != "housekeeping"]
        replaceable = {write for series in task if series.role == "saved" for write in series.writes}
        found = []
        for at, run in enumerate(runs):
            writes = (
                each for series in task for each in series.by_run[at] if each.is_agents and arrived(each.seen)
            )
            found.append(cls(run, sorted(writes, key=lambda write: write.effect.at), replaceable))
        for each in found:
            each.peers = found
        return found

    def step_of(self, write: Write) -> Step:
        if write.step and id(write.step) in self._places:
            return write.step
        return self.steps[bisect.bisect(self.steps, write.effect.at, key=time_of) - 1]

    @cached_property
    def sign_in(self) -> Step | None:
        """The first step that writes, if a password was given by then and the task goes on."""
        steps = list(map(self.step_of, self.all_writes))
        if not steps or all(step is steps[0] for step in steps):
            return None
        given = (step for step in self.steps if time_of(step) <= time_of(steps[0]))
        return steps[0] if any(map(_gives_a_password, given)) else None

    @cached_property
    def writes(self) -> list[Write]:
        """The task's, in order of time, without signing in."""
        return [write for write in self.all_writes if self.step_of(write) is not self.sign_in]

    @cached_property
    def lasting_writes(self) -> list[Write]:
        """Without those that a later save of the same document makes up for."""
        last = {(write.effect.operation, write.effect.target): write for write in self.writes}

        def is_made_up_for(write: Write) -> bool:
            later = last[write.effect.operation, write.effect.target]
            is_whole = write in self._replaceable or write.effect.method == "PUT"
            return later is not write and is_whole and write.values - self.run.corrected <= later.values

        return [write for write in self.writes if not is_made_up_for(write)]

    @cached_property
    def loaded(self) -> list[tuple[float, str]]:
        """The site's own data, with its time: what scripts fetched, and what was stored without the agent's values."""
        fetched = (each for each in self.trial.requests if each.sent.type in ("Fetch", "XHR"))
        stored = (
            each
            for each in self.trial.effects
            if each.kind == "storage" and not self.run.supplied.carried_by(each)
        )
        return [
            *(
                (each.sent.at, (self.trial.response_body(each) or b"").decode(errors="replace"))
                for each in fetched
            ),
            *((each.at, each.payload or "") for each in stored),
        ]

    def adds_up(self, write: Write) -> bool:
        """Whether a second one would do more than the first did."""
        return write not in self._replaceable and write.effect.method not in ("PUT", "PATCH", "DELETE")

    def name_of(self, write: Write) -> str:
        """The same in every recording of the task."""
        effect = write.effect
        if effect.kind != "network":
            return effect.operation
        path = "".join(target_shape(path_and_query(effect.target), self.run.noise))
        if effect.message:
            return f"a message to {path}"
        return f"{effect.method} {path} {write.graphql_name}".rstrip()

    def after(self, step: Step) -> float:
        """When the agent turned to its next step, or to its answer."""
        following = self._places[id(step)] + 1
        return self.decided(self.steps[following]) if following < len(self.steps) else self.closing

    def decided(self, step: Step) -> float:
        """When the model asked for it, if it asked for no earlier step in the same reply; else its own time."""
        at = self._places[id(step)]
        since = time_of(self.steps[at - 1]) if at else -math.inf
        said = (each.at for each in reversed(self.trial.conversation) if each.role == "assistant")
        return next((moment for moment in said if since < moment <= time_of(step)), time_of(step))

    @cached_property
    def closing(self) -> float:
        """The last moment at which the agent could have taken one more step."""
        trial = self.trial
        done = max(map(end_of, trial.agent_steps), default=0.0)
        said = [*trial.records(Answer), *filter(None, [trial.last_words])]
        return max(min([self.end, *(each.at for each in said if each.at >= done)]), done)

    @property
    def end(self) -> float:
        return min(self.trial.agent_until, self.trial.cassette.last_time)

    @cached_property
    def lines(self) -> list[str]:
        """What a person reads on its last page."""
        return lines_of(self.trial)

    @cached_property
    def texts(self) -> list[Text]:
        """The nodes of its last page."""
        page = self.trial.page()
        return [
            node for node in (page.document().root.descendants() if page else ()) if isinstance(node, Text)
        ]

    def lines_missing_from(self, trial: Trial) -> list[str]:
        """Of those that every good run ends on, the most telling first."""
        # A line that several elements make may also hold a time or a count.
        whole = {" ".join(node.data.split()) for node in self.texts}

        def worth(line: str) -> tuple[bool, bool, bool, int, str]:
            holds_a_value = any(value in line for value in self.run.values)
            return line in whole, holds_a_value, len(line) <= _LONGEST_SENTENCE, len(line), line

        shared = set(self.lines).intersection(*(peer.lines for peer in self.peers))
        return sorted(shared.difference(lines_of(trial)), key=worth, reverse=True)

    @cached_property
    def only_calls(self) -> bool:
        return bool(self.trial.agent_calls) and not self.trial.inputs

    def only_looks(self, call: Call) -> bool:
        """It says so; or it asks the site for something and writes nothing."""
        effects = self.trial.effects_of(call)
        return not any(each.writes for each in effects) and (
            bool(call.read_only) or any(each.kind == "network" for each in effects)
        )

    @cached_property
    def calls(self) -> list[Call]:
        return [step for step in self.steps if isinstance(step, Call)]


def lines_of(trial: Trial) -> list[str]:
    page = trial.page()
    return page.text().splitlines() if page else []


def _gives_a_password(step: Step) -> bool:
    if isinstance(step, Action):
        return step.field.get("type") == "password"
    return any(is_placeholder(value) for _, value in leaves(step.input))
