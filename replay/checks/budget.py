"""The `budget` check. Unlike a limit, it stops nothing: it is compared with the finished run."""

from typing import Self

from pydantic import NonNegativeInt, PositiveFloat, model_validator

from replay.cassette.records import ModelReplied, ModelRequested, Subject
from replay.checks.check import Check
from replay.checks.evidence import Evidence
from replay.checks.finding import Finding
from replay.checks.strict_model import Mistake, Model


class Allowance(Model):
    seconds: PositiveFloat | None = None
    calls: NonNegativeInt | None = None
    steps: NonNegativeInt | None = None  # model requests
    tokens: NonNegativeInt | None = None

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not self.model_fields_set:
            raise Mistake("checks nothing; add one of: seconds, calls, steps, tokens")
        return self


class Budget(Check):
    """The trial used no more than this."""

    kind = "budget"
    budget: Allowance

    def grade(self, evidence: Evidence) -> Finding:
        allowed = self.budget.model_dump(exclude_unset=True)
        measured = {name: _used(name, evidence) for name in allowed}
        used = {name: amount for name, (amount, _) in measured.items()}
        lines = {name: f"{used[name]:,} of {allowed[name]:,.10g} {name}" for name in allowed}
        if over := [name for name in allowed if used[name] > allowed[name]]:
            message = f"over budget: {', '.join(lines[name] for name in over)}"
            return Finding(
                False, message, subject=f"over the budget of {over[0]}", witnessed=True, actual=used
            )
        for name, (_, doubt) in measured.items():
            if doubt:
                return Finding(None, f"the number of {name} is not known: {doubt}")
        return Finding(True, f"used {', '.join(lines.values())}", actual=used)


def _used(name: str, evidence: Evidence) -> tuple[float, str | None]:
    """The least that was used, and why it may have been more."""
    if name == "seconds":
        return round(evidence.duration, 3), None if evidence.finished else "the run ended early"
    if name == "calls":
        return len(evidence.agent_calls), _gap("calls", evidence)
    trial = evidence.reading("conversation")
    requests, replies = trial.records(ModelRequested), trial.records(ModelReplied)
    doubt = _gap("conversation", evidence) or (None if requests else "no model request was recorded")
    if name == "steps":
        # A request that the provider refused is made again, and is the same step.
        return len(requests) - sum((reply.status or 0) >= 400 for reply in replies), doubt
    if trial.tokens is None or len(replies) < len(requests) or any(reply.status is None for reply in replies):
        doubt = doubt or "a reply did not say how many it used"
    return sum((reply.input_tokens or 0) + (reply.output_tokens or 0) for reply in replies), doubt


def _gap(subject: Subject, evidence: Evidence) -> str | None:
    return next(map(evidence.blame, evidence.gaps(subject)), None)
