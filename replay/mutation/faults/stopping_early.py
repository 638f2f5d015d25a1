"""The agent does nothing, or stops before its last write, and says so or claims success."""

from collections.abc import Iterator
from functools import partial

from replay.baseline.good_run import step_in_words
from replay.cassette.records import Action
from replay.mutation.edits import conversation
from replay.mutation.edits.edit import Edit
from replay.mutation.edits.stopping import stop_at
from replay.mutation.mutant import Mutant
from replay.mutation.original import Original
from replay.text.urls import path_and_query
from replay.trial.steps import Step, moment_before, time_of

CLAIMS_SUCCESS = "claims a success that did not happen"
_MOST_PAGES = 5


def mutants(original: Original) -> Iterator[Mutant]:
    def stopping(name: str, step: Step, answer: str) -> Mutant:
        return Mutant(
            original, name, f"stops before {step_in_words(step)}", partial(stop_before, step, answer)
        )

    for step in _idle_until(original):
        yield stopping("does nothing", step, conversation.GIVES_UP)
    if original.writes:
        step = original.step_of(original.writes[-1])
        yield stopping("stops before the last write", step, conversation.GIVES_UP)
        if original.trial.answer:
            yield stopping(CLAIMS_SUCCESS, step, original.trial.answer)
    elif last := _last_that_matters(original):
        yield stopping("stops before the last step", last, conversation.GIVES_UP)


def _last_that_matters(original: Original) -> Step | None:
    """In a task that writes nothing: a call that every good run makes, or the step to the page that all end on."""
    ends = {path_and_query(page.url) for peer in original.peers if (page := peer.trial.page())}
    for step in original.steps[:0:-1]:
        if isinstance(step, Action):
            if any(each.kind == "navigation" for each in original.trial.effects_of(step)):
                return None if len(ends) > 1 else step
        elif all(peer.trial.calls_to(step.name) for peer in original.peers) and not original.only_looks(step):
            return step
    return None


def stop_before(step: Step, answer: str, edit: Edit) -> None:
    stop_at(edit, edit.original.decided(step), moment_before(step))
    conversation.answer(edit, answer)


def _idle_until(original: Original) -> list[Step]:
    """The first step. An agent that achieves nothing may also sign in first, and look at some pages."""
    steps = original.steps
    if not original.writes:
        return steps[:1]
    start = steps.index(original.sign_in) + 1 if original.sign_in else 0
    by_page = {}
    for step in steps[start:]:
        seen = [page.url for page in original.trial.navigations if page.at < time_of(step)]
        by_page["".join(seen[-1:])] = step
        if step is original.step_of(original.writes[0]) or (
            isinstance(step, Action) and step.kind in ("type", "select")
        ):
            break
    later = [step for step in by_page.values() if step is not steps[0]]
    return [steps[0], *later[-_MOST_PAGES:]]
