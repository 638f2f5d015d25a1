import json

import pytest

from replay.cassette.records import Message, ModelReplied, ModelRequested
from replay.checks.answer import Answer
from replay.grading.check import grade_check
from replay.judge.evidence import gather
from replay.trial.trial import Trial
from tests.support.cassettes import CassetteBuilder


def step(action):
    return json.dumps({"memory": "NW101 is too dear", "next_goal": "Answer", "action": [action]})


@pytest.mark.parametrize(
    ("reply", "expected", "verdict"),
    [
        (step({"done": {"text": "Take VA214.", "success": True}}), "Take VA214.", "pass"),
        (step({"done": {"text": "Take VA214.", "success": True}}), {"$contains": "NW101"}, "fail"),
        (step({"done": {"data": {"to": "Kraków"}, "success": True}}), '{"to": "Kraków"}', "pass"),
        (step({"click": {"index": 3}}), {"$contains": "NW101"}, "fail"),
        ('{"action": ["NW101"]}', {"$contains": "NW101"}, "pass"),
    ],
)
def test_the_answer_is_the_done_action_and_not_the_models_notes(cassette, reply, expected, verdict):
    CassetteBuilder(cassette).add(Message(number=1, role="assistant", text=reply)).end()
    result = grade_check(Answer(answer=expected), Trial.open(cassette))
    assert (result.verdict, result.evidence) == (verdict, ["message:1"])


@pytest.mark.parametrize(("statuses", "verdict"), [([], "pass"), ([500], "unknown"), ([429, 200], "pass")])
def test_earlier_text_is_not_the_answer_when_the_last_request_failed(cassette, statuses, verdict):
    run = CassetteBuilder(cassette).add(
        Message(number=1, role="assistant", text="Let me try NW101.", model_call=1)
    )
    for number, status in enumerate(statuses, 2):
        run.add(
            ModelReplied(model_call=number, status=status, error=None if status == 200 else f"HTTP {status}")
        )
    assert grade_check(Answer(answer={"$contains": "NW101"}), run.end()).verdict == verdict


@pytest.mark.parametrize(
    ("error", "history", "last", "verdict"),
    [
        ("length", [1, 2, 3], "for you.", "unknown"),
        ("length", [1], "None fits.", "pass"),
        ("length", [1, 2, 3], step({"done": {"text": "None fits."}}), "pass"),
        (None, [1, 2, 3], "None fits.", "pass"),
    ],
)
def test_the_end_of_a_continued_reply_is_not_the_whole_answer(cassette, error, history, last, verdict):
    run = CassetteBuilder(cassette)
    for number, (messages, text, cut) in enumerate([([1], "I booked it", error), (history, last, None)], 1):
        run.add(
            ModelRequested(number=number, api="chat", messages=messages),
            ModelReplied(model_call=number, status=200, error=cut),
            Message(number=number, role="assistant", text=text, model_call=number),
        )
    assert grade_check(Answer(answer={"$pattern": "^(?!.*booked)"}), run.end()).verdict == verdict


def test_a_judge_is_told_that_a_reply_stopped_early(cassette):
    reply = ModelReplied(model_call=1, status=200, error="the provider stopped the reply early (length)")
    run = CassetteBuilder(cassette).add(reply, Message(number=1, role="assistant", text="Take", model_call=1))
    assert json.loads(gather(run.end()).text.splitlines()[0])["cut short"] == reply.error


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("<think>NW101?</think>\n\nNone fits.", "None fits."),
        ("NW101?</think>None fits.", "None fits."),
        ("<Thinking>NW101?</Thinking>None <reasoning>NW101!</reasoning>fits.", "None fits."),
        ("[THINK]NW101?[/THINK]None fits.", "None fits."),
        (
            "<|channel|>analysis<|message|>NW101?<|end|><|channel|>final<|message|>None fits.<|return|>",
            "None fits.",
        ),
        ("<|channel|>analysis<|message|>NW101?", ""),
        ("\n<think>NW101 might", ""),
        (f"<think>NW101?</think>{step({'done': {'text': 'None fits.'}})}", "None fits."),
        ("Write <think> first.", "Write <think> first."),
    ],
)
def test_reasoning_is_no_part_of_the_answer(run, reply, answer):
    assert run.add(Message(number=1, role="assistant", text=reply)).end().answer == answer


@pytest.mark.parametrize(
    ("steps", "verdict"),
    [
        ("text+book call text", "pass"),
        ("text+book call book call", "fail"),
        ("text+book call", "fail"),
        ("text+book call nothing", "fail"),
        ("text user book", "fail"),
        ("text user", "pass"),
        ("text+done", "unknown"),
        ("text call", "unknown"),
    ],
)
def test_what_is_said_on_the_way_is_not_the_answer(run, steps, verdict):
    run.tool("book")
    for number, each in enumerate(steps.split(), 1):
        calls = [{"id": "1", "name": name, "input": {}} for name in ("book", "done") if name in each]
        text = "I book NW101." if "text" in each else ""
        if each == "call":
            run.call("book")
        elif each == "user":
            run.add(Message(number=number, role="user", text="Go on."))
        else:
            run.add(Message(number=number, role="assistant", text=text, tool_calls=calls, model_call=number))
    assert grade_check(Answer(answer={"$contains": "NW101"}), run.end()).verdict == verdict
