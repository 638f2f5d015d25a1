"""An agent may hold several conversations, and only one word in them is for the user."""

import json

import click
import pytest

from replay.cassette.records import Action, Blob, Message, ModelRequested
from replay.checks.answer import Answer
from replay.grading.check import grade_check
from replay.timeline.terminal import timeline_lines

CLICK, RESULT, EXAMPLE = "click", "result", "example"


def reply(system, says="", *, calls=None, goes_on=False, tools=False):
    return system, says if isinstance(says, str) else json.dumps(says), calls or {}, goes_on, tools


def step(**move):
    return {"memory": "Sold out?", "action": [move]}


DONE = reply("Act", step(done={"text": "Bought."}))
JUDGED = reply("Judge", {"reasoning": "Bought.", "verdict": True})
LOOP = [reply("Act", calls={"look": {}}, tools=True), RESULT]


def recorded(run, events):
    for number, event in enumerate(events, 1):
        if event == CLICK:
            run.add(Action(number=number, kind="click"))
        elif event == EXAMPLE:
            run.add(Message(number=number, role="assistant", text="Looking"))
        elif event == RESULT:
            run.add(Message(number=number, role="tool", text="ok"))
        else:
            system, text, calls, goes_on, tools = event
            history = [("system", system), ("user", "Buy"), *[("assistant", "Looking")] * goes_on]
            stored = [{"tools": [{}] * tools}, *({"role": role, "content": said} for role, said in history)]
            blobs = [
                Blob(number=number * 10 + n, data=json.dumps(each).encode()) for n, each in enumerate(stored)
            ]
            body, *messages = (blob.number for blob in blobs)
            made = [{"id": "", "name": name, "input": given} for name, given in calls.items()]
            run.add(
                *blobs,
                ModelRequested(number=number, api="chat", body=body, messages=messages),
                Message(number=number, role="assistant", text=text, tool_calls=made, model_call=number),
            )
    return run.end()


@pytest.mark.parametrize(
    ("events", "answer"),
    [
        ([DONE, JUDGED], "Bought."),
        ([DONE, JUDGED, JUDGED], "Bought."),
        ([reply("Act", calls={"Out": step(done={"text": "Bought."})}), reply("Judge", calls={"Rule": {}})], "Bought."),
        ([reply("Act", f"```json\n{json.dumps(step(click=None, done={'text': 'Bought.'}))}\n```")], "Bought."),
        ([*LOOP, reply("Act", calls={"final_answer": {"answer": "Bought."}}, goes_on=True)], "Bought."),
        ([*LOOP, reply("Act", {"Bought.": 1}, goes_on=True)], '{"Bought.": 1}'),
        ([*LOOP, reply("Sum up", "Bought.")], "Bought."),
        ([reply("Plan", "Buy it."), CLICK, reply("Sum up", "Bought.")], "Bought."),
        ([reply("At 10:00", "Which?"), reply("At 10:01", "Bought.", goes_on=True)], "Bought."),
        ([reply("Act", "Bought.")], "Bought."),
        # Data for the program, and two endings.
        ([reply("Extract", {"extraction": "Bought."}), reply("Assess", {"progress": "Bought."})], None),
        ([reply("Find", {"element": "Bought."}, tools=True), CLICK], None),
        ([DONE, JUDGED, CLICK], None),
        ([DONE, reply("Judge", "It was Bought.")], None),
        ([*LOOP, reply("Act", "I failed.", goes_on=True), JUDGED], None),
        ([*LOOP, reply("Act", "I failed.", goes_on=True), reply("Give a title", "Bought.")], None),
        ([reply("", "I failed."), reply("", "Not Bought.")], None),
        ([*LOOP, reply("Act", "I failed.", goes_on=True, tools=True), CLICK, reply("Judge", "Not Bought.")], None),
        ([reply("Act", "I failed."), EXAMPLE, reply("Judge", "Not Bought.", goes_on=True)], None),
        ([reply("Act", step(extract={})), reply("Extract", "Bought.")], None),
        ([*LOOP, reply("Act", calls={"done": {"reasoning": "Bought."}}, goes_on=True)], None),
    ],
)  # fmt: skip
def test_the_answer_is_the_last_word_to_the_user_or_unknown(run, events, answer):
    trial = recorded(run, events)
    verdict = grade_check(Answer(answer={"$contains": "Bought."}), trial).verdict
    assert (trial.answer, verdict) == (answer, "pass" if answer else "unknown")


def test_a_second_task_that_did_not_end_has_no_answer(run):
    assert recorded(run, [DONE, JUDGED, reply("Act", step(wait={}))]).answer == ""


def test_a_tool_of_the_page_hands_nothing_to_the_user(run):
    trial = recorded(run.tool("finish"), [reply("Act", calls={"finish": {"text": "Bought."}})])
    assert trial.answer is None


def test_show_prints_what_is_new_and_the_arguments_of_moves(run):
    page = "Task: buy\nGreen\nBlack\nCart: {}"
    run.add(*(Message(number=20 + n, role="user", text=page.format(n)) for n in (0, 1)))
    trial = recorded(run, [reply("Act", "Two.", calls={"a": {"n": 1}, "b": {}}), DONE, JUDGED])
    shown = [click.unstyle(line)[22:] for line in timeline_lines(trial)][2:-1]
    assert shown == [
        "user: (3 lines as before) Cart: 1",
        "assistant: Two.",
        '→ a {"n": 1}',
        "→ b {}",
        'assistant: → done {"text": "Bought."}',
        f"assistant: {JUDGED[1]}",
        "Bought.",
    ]
    assert sum("Green" in line for line in timeline_lines(trial, unfolded=True)) == 2
