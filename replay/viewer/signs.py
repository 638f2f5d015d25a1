"""Facts that point at the agent, the site, the check or the recording. They are leads, not a verdict."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from replay.cassette.records import GaveUp
from replay.checks.evidence import Evidence
from replay.checks.finding import Finding
from replay.checks.valid_inputs import ValidInputs
from replay.reports.trial_report import TrialReport
from replay.timeline.details import why_it_gave_up
from replay.trial.trial import NO_CLIENT, Trial
from replay.verdicts import CheckError
from replay.viewer.rows import brief


class Sign(NamedTuple):
    party: Literal["agent", "site", "check", "recording"]
    text: str
    evidence: list[str]


def _valid_inputs(trial: Trial) -> Finding:
    try:
        return ValidInputs(valid_inputs=True).grade(Evidence(trial))
    except CheckError as error:
        return Finding(None, str(error))


def signs(trial: Trial, graded: TrialReport | None) -> Iterator[Sign]:
    """The first of each kind, with the evidence of all."""
    if not trial.connected:
        yield Sign("agent", NO_CLIENT, [])
    inputs = _valid_inputs(trial)
    misused = set(inputs.evidence) if inputs.holds is False else set()
    if misused:
        yield Sign("agent", inputs.message, inputs.evidence)
    if failed := [action for action in trial.actions if action.error and action.kind != "command"]:
        yield Sign(
            "agent", f"{failed[0].kind} failed: {brief(failed[0].error)}", [each.id for each in failed]
        )
    if waits := trial.records(GaveUp):
        text = f"it timed out waiting to act on {brief(waits[0].target)}: {why_it_gave_up(waits[0])}"
        yield Sign("agent", text, [f"wait:{number}" for number in range(1, len(waits) + 1)])
    if trial.ended and trial.ended.reason in ("agent_failed", "budget"):
        how = "a limit stopped it" if trial.ended.reason == "budget" else "its process failed"
        yield Sign("agent", how, ["end"])
    if calls := [call for call in trial.calls if call.status == "error" and call.id not in misused]:
        text = f"{calls[0].name} returned an error: {brief(calls[0].error or '')}"
        yield Sign("site", text, [call.id for call in calls])
    if requests := [request for request in trial.requests if (request.status or 0) >= 500]:
        text = f"{requests[0].method} {brief(requests[0].url)} answered {requests[0].status}"
        yield Sign("site", text, [request.id for request in requests])
    if thrown := [logged for logged in trial.console if logged.level == "exception"]:
        yield Sign("site", brief(thrown[0].text.partition("\n")[0]), [logged.id for logged in thrown])
    for number, check in enumerate(graded.checks if graded else (), 1):
        if check.verdict == "error" and check.kind != "trial":
            yield Sign("check", f"it could not run: {brief(check.message)}", [f"check:{number}"])
    # What a cassette never set out to record is no sign that anything went wrong.
    gaps = {f"gap:{n}": gap.reason for n, gap in enumerate(trial.gaps(), 1) if gap.cause != "not_covered"}
    if gaps:
        yield Sign("recording", next(iter(gaps.values())), list(gaps))
