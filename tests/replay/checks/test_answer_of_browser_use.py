import json

import pytest

from replay.cassette.records import Message
from replay.checks.answer import Answer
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
    result = Answer(answer=expected).grade(Trial.open(cassette))
    assert (result.verdict, result.evidence) == (verdict, ["message:1"])
