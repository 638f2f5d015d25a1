"""The `answer` check."""

from replay.cassette.records import Answer as AnswerNote
from replay.cassette.records import ModelReplied, ModelRequested
from replay.checks.check import Check
from replay.checks.matcher import ExpectedText, explain, matches, shown
from replay.trial.trial import Trial
from replay.verdicts import CheckResult, describe_gap


class Answer(Check):
    """The agent's final answer, trimmed at both ends, matches."""

    kind = "answer"
    answer: ExpectedText

    def grade(self, trial: Trial) -> CheckResult:
        noted = bool(trial.records(AnswerNote))
        said = [message for message in trial.conversation if message.role == "assistant"]
        last = [trial.last_words] if trial.last_words and not noted else []
        evidence = [message.id for message in last]
        # A later answer may have been lost. A note does not depend on the model's traffic.
        since = last[0].at if last else 0
        gaps = trial.gaps("conversation", start=since)
        if gaps := [gap for gap in gaps if not noted or gap.subjects != ["conversation"]]:
            return CheckResult("unknown", f"the final answer is in doubt: {describe_gap(gaps[0])}", evidence)
        if not noted and (error := _error_after(since, trial) or _lost_start(trial)):
            return CheckResult("unknown", f"the final answer is in doubt: {error}", evidence)
        if trial.answer is None and not said:
            return CheckResult(
                "unknown", "no answer was recorded; use the model tap, or send it as a note", []
            )
        text = (trial.answer or "").strip()
        if not text:
            return CheckResult("fail", "the agent gave no answer", [message.id for message in said[-1:]])
        if truth := matches(self.answer, text):
            return CheckResult("pass", f"the answer is {shown(text)}", evidence, actual=text)
        message = explain("the answer", self.answer, text)
        return CheckResult("unknown" if truth is None else "fail", message, evidence, actual=text)


def _error_after(moment: float, trial: Trial) -> str | None:
    """Why the model may have had more to say: a reply stopped early, or the last request failed."""
    replies = [reply for reply in trial.records(ModelReplied) if reply.at >= moment]
    errors = (reply.error for reply in replies if reply.status == 200 or reply is replies[-1])
    return next(filter(None, errors), None)


def _lost_start(trial: Trial) -> str | None:
    """The last words may be only the end of an answer: the model was asked to go on with a reply that was cut."""
    last = trial.last_words
    if not last or trial.answer != last.text:
        return None
    earlier = (
        each for each in reversed(trial.conversation) if each.model_call not in (None, last.model_call)
    )
    before = next((each for each in earlier if each.number < last.number), None)
    if not before or before.tool_calls or not before.text:
        return None
    cut = any(reply.error for reply in trial.records(ModelReplied) if reply.model_call == before.model_call)
    asked = {request.number: request.messages for request in trial.records(ModelRequested)}
    asked_again = asked.get(before.model_call or 0) == asked.get(last.model_call or 0)
    return f"it may continue {before.id}, which was cut short" if cut and not asked_again else None
