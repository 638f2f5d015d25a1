"""Making a recording's tool calls again."""

from collections.abc import Callable

from cdprecorder.recording.driver import Driver
from cdprecorder.replaying.values import Translator
from replay.cassette.records import Action
from replay.errors import InputError
from replay.trial.calls import Call
from replay.trial.noise import first_url
from replay.trial.steps import Step, time_of
from replay.trial.trial import Trial
from replay.urls import origin_of

_TOOL_SECONDS = 45.0
CLICKS_ADVICE = "to replay those, run the agent itself: replay CASSETTE --url URL -- AGENT..."


def plan(trial: Trial, translator: Translator, last: str | None) -> list[Step]:
    """The calls and navigations to make after the first page has loaded, up to the call `last`."""
    calls = [call for call in trial.calls if call.parent is None]
    if not calls and not trial.ended:
        raise InputError(f"{trial.cassette.path} has no tool call to replay: it was cut off before any")
    if not calls:
        clicked = f"it drove the page by clicks and keys; {CLICKS_ADVICE}" if trial.inputs else "it made none"
        raise InputError(f"{trial.cassette.path} has no tool call to replay: {clicked}")
    moves = [action for action in trial.actions if action.kind == "navigate"]
    if moves and not trial.cassette.started.url and origin_of(moves[0].target):
        moves = moves[1:] if moves[0].at < calls[0].started else moves
    steps: list[Step] = sorted([*calls, *(move for move in moves if move.target != "(history)")], key=time_of)
    if last:
        if last not in (ids := [step.id for step in steps]) or not last.startswith("call:"):
            raise InputError(f"--until takes one of the agent's calls, from {calls[0].id} to {calls[-1].id}")
        steps = steps[: ids.index(last) + 1]
    for step in steps:
        translator.check(step.input if isinstance(step, Call) else step.target, step.id)
    return steps


def start_of(trial: Trial) -> str:
    """Where the run began, before any redirect."""
    moves = (action for action in trial.actions if action.kind == "navigate" and origin_of(action.target))
    early = next((move.target for move in moves if not trial.calls or move.at < trial.calls[0].started), "")
    return trial.cassette.started.url or early or first_url(trial)


def _current_url(driver: Driver) -> str:
    tab = driver.capture.targets.get(driver.capture.actions.tab or "")
    return tab.url if tab else ""


async def perform(
    driver: Driver, steps: list[Step], translator: Translator, allow: Callable[[str], None]
) -> None:
    """`allow` raises for a page whose tools must not be called; a redirect can lead to one."""
    for step in steps:
        if isinstance(step, Action):
            await driver.navigate(
                _current_url(driver) if step.target == "(reload)" else translator.translate(step.target)
            )
            continue
        if step.tool:
            await driver.wait_for_tool(step.name)
        allow(_current_url(driver))
        seconds = _TOOL_SECONDS if step.status in ("completed", "error") else 1
        outcome = await driver.call(step.name, translator.translate(step.input), seconds, setup=step.setup)
        translator.learn(step.output, outcome.output)
