"""The `answer` check."""

from replay.cassette.records import Answer as AnswerNote
from replay.cassette.records import ModelReplied
from replay.checks.check import Check
from replay.checks.evidence import Evidence
from replay.checks.explaining import explain
from replay.checks.finding import Finding
from replay.checks.matcher import ExpectedText, matches, shown
from replay.trial.answers import last_message
from replay.trial.prompts import asked_again, was_cut
from replay.trial.spoken import without_reasoning
from replay.trial.trial import Trial

_IN_DOUBT = "the final answer is in doubt:"


class Answer(Check):
    """The agent's final answer, trimmed at both ends, matches."""

    kind = "answer"
    answer: ExpectedText

    def grade(self, evidence: Evidence) -> Finding:
        found = self._compare(evidence.reading_the_answer())
        found.in_doubt = _IN_DOUBT
        return found

    def _compare(self, trial: Trial) -> Finding:
        noted = bool(trial.records(AnswerNote))
        said = [message for message in trial.conversation if message.role == "assistant"]
        last = [trial.last_words] if trial.last_words and not noted else []
        cited = [message.id for message in last]
        if not noted and (error := _error_after(last[0].at if last else 0, trial) or _lost_start(trial)):
            return Finding(None, f"{_IN_DOUBT} {error}", cited)
        if trial.answer is None and not said:
            return Finding(None, "no answer was recorded; use the model tap, or send it as a note")
        text = (trial.answer or "").strip()
        if not noted and (doubt := _not_final(trial)):
            return Finding(
                None, f"{_IN_DOUBT} {doubt}; send the answer as a note", [each.id for each in said[-1:]]
            )
        if not text:
            return Finding(
                False,
                "the agent gave no answer",
                [message.id for message in said[-1:]],
                subject="the agent gave no answer",
            )
        truth = matches(self.answer, text)
        message = f"the answer is {shown(text)}" if truth else explain("the answer", self.answer, text)
        return Finding(truth, message, cited, subject="the answer differs", actual=text)


def _error_after(moment: float, trial: Trial) -> str | None:
    """Why the model may have had more to say: a reply stopped early, or the last request failed."""
    replies = [reply for reply in trial.records(ModelReplied) if reply.at >= moment]
    errors = (reply.error for reply in replies if reply.status == 200 or reply is replies[-1])
    return next(filter(None, errors), None)


def _not_final(trial: Trial) -> str | None:
    if trial.answer_doubt:
        return trial.answer_doubt
    if last := trial.last_words:
        later = next((call for call in trial.agent_calls if call.started > last.at), None)
        return f"the agent went on to {later.id} after {last.id}" if later and trial.answer else None
    # A tool of the agent's own, such as `done`, may be how it hands its answer over.
    if (message := last_message(trial.cassette)) and trial.finished:
        offered = {tool.name for tool in trial.tools}
        if own := [name for call in message.tool_calls if (name := str(call.get("name"))) not in offered]:
            return f"the agent ended on a call to {own[0]}, which is not a tool of the page"
    return None


def _lost_start(trial: Trial) -> str | None:
    """The last words may be only the end of an answer: the model was asked to go on with a reply that was cut."""
    last = trial.last_words
    if not last or trial.answer != without_reasoning(last.text):
        return None
    earlier = (
        each for each in reversed(trial.conversation) if each.model_call not in (None, last.model_call)
    )
    before = next((each for each in earlier if each.number < last.number), None)
    if not before or before.tool_calls or not before.text:
        return None
    cut = was_cut(trial.cassette, before)
    is_a_retry = asked_again(trial.cassette, before, last)
    return f"it may continue {before.id}, which was cut short" if cut and not is_a_retry else None
