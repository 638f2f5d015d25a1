"""Which steps of a recording a replay takes, and what each gives the page."""

from typing import NamedTuple

from replay.cassette.records import Action, Json
from replay.errors import InputError
from replay.text.urls import bare_url, origin_of
from replay.trial.calls import Call
from replay.trial.noise import first_url
from replay.trial.steps import Step, end_of, time_of
from replay.trial.trial import Trial

_PREPARING = ("viewport", "setting", "tab", "script")
_BY_HISTORY = ("(reload)", "(history)")
_WEB_PAGES = ("http://", "https://", "about:blank", "data:", "chrome://newtab", "chrome://new-tab-page")
_REPORT_SECONDS = 0.25  # by which news of a call can trail the script that made it


class Plan(NamedTuple):
    steps: list[Step]
    opening: Action | None  # the step with which the agent itself opened its first page
    end: float  # the moment of the recording up to which it is replayed
    left_out: list[str]  # warnings


def plan_of(trial: Trial, last: str | None) -> Plan:
    """Up to and including the step `last`."""
    steps, left_out = [step for step in trial.steps if not _only_calls_a_tool(step, trial)], []
    if "moves" not in trial.cassette.started.covers and trial.calls + trial.inputs:
        steps = [step for step in steps if _was_replayed_in_format_1(step)]
        if trial.inputs:
            why = "format 1 does not say which elements they reached; record the run again"
            if not trial.calls:
                raise InputError(f"the clicks and keys of {trial.cassette.path} cannot be replayed: {why}")
            left_out.append(f"{len(trial.inputs)} clicks and keys were left out: {why}")
    if not steps:
        why = "the agent took none" if trial.ended else "it was cut off before any"
        raise InputError(f"{trial.cassette.path} has no step to replay: {why}")
    end = min(trial.agent_until, trial.cassette.last_time)
    if last:
        if last not in (ids := [step.id for step in steps]):
            raise InputError(f"--until takes the id of a step, from {ids[0]} to {ids[-1]}; `show` lists them")
        count = ids.index(last) + 1
        # A step that opens a dialog is not over until that is answered.
        while count < len(steps) and getattr(steps[count], "kind", "") == "dialog":
            count += 1
        steps, end = steps[:count], min([*map(time_of, steps[count : count + 1]), end])
    return Plan(steps, _opening(trial), end, left_out)


def _only_calls_a_tool(step: Step, trial: Trial) -> bool:
    """The call is a step too, and as that it gets today's ids."""
    if not (isinstance(step, Action) and step.kind == "script" and "execute" in step.script):
        return False
    made = (call for call in trial.calls if not call.by_page)
    return any(step.at <= call.started <= end_of(step) + _REPORT_SECONDS for call in made)


def _was_replayed_in_format_1(step: Step) -> bool:
    return isinstance(step, Call) or (step.kind == "navigate" and step.target != "(history)")


def _opening(trial: Trial) -> Action | None:
    first = next(
        (step for step in trial.steps if isinstance(step, Call) or step.kind not in _PREPARING), None
    )
    opens = isinstance(first, Action) and first.kind == "navigate" and bool(origin_of(first.target))
    return first if isinstance(first, Action) and opens and not trial.cassette.started.url else None


def start_of(trial: Trial) -> str:
    """Where the run began, before any redirect."""
    opening = _opening(trial)
    return opening.target if opening else first_url(trial)


def later_urls(plan: Plan) -> list[str]:
    moves = (step for step in plan.steps if isinstance(step, Action) and step.kind == "navigate")
    return [step.target for step in moves if step is not plan.opening and step.target not in _BY_HISTORY]


def require_web_page(url: str) -> None:
    """A stranger's cassette could open a file of this machine, and send it on with a script."""
    if url and not url.lower().startswith(_WEB_PAGES):
        raise InputError(
            f"the recording goes to {bare_url(url)}, and with --url a replay opens only web pages"
        )


def given_by(step: Step) -> Json:
    """What must be known in full to take it again."""
    if isinstance(step, Call):
        return step.input
    match step.kind:
        case "navigate":
            return step.target
        case "type" | "press" | "select":
            return step.text
        case "script":
            return [step.script, step.arguments]
        case "dialog":
            return step.arguments
    return None
