"""Replies that the model did not finish: how they are graded, and how they are replayed."""

import json

import pytest

from cdprecorder.capture.conversation import Conversation
from cdprecorder.playback.recorded_model import RecordedModel
from replay.cassette.records import Answer as AnswerNote
from replay.cassette.records import Ended
from replay.cassette.writer import CassetteWriter
from replay.checks.answer import Answer
from replay.grading.check import grade_check
from replay.models.formats import wire_format
from replay.trial.trial import Trial
from tests.support.model_server import PATHS, Say, events, reply


def request(api):
    return {"model": "m", wire_format(api).history_field: [{"role": "user", "content": "Book it"}]}


def whole(api, text):
    return json.dumps(reply(api, Say(text))).encode()


def out_of_tokens(api, text):
    return b"".join(events(api, Say(text, out_of_tokens=True)))


async def trial_of(cassette, api, *replies, note=None):
    writer = CassetteWriter(cassette)
    conversation = Conversation(writer)
    for body in replies:
        call = conversation.call_started(wire_format(api))
        call.request.add(json.dumps(request(api)).encode())
        call.status = 200
        call.reply.add(body)
        conversation.call_ended(call)
    await conversation.close()
    if note:
        writer.write(AnswerNote(text=note))
    writer.close(Ended(reason="finished"))
    return Trial.open(cassette)


def graded(trial):
    return grade_check(Answer(answer={"$contains": "Booked"}), trial)


@pytest.mark.parametrize("api", PATHS)
async def test_a_text_that_ran_out_of_tokens_is_not_the_answer(cassette, api):
    trial = await trial_of(cassette, api, out_of_tokens(api, "Booked flights are"))
    result = graded(trial)
    assert (result.verdict, trial.gaps("conversation"), trial.tokens) == ("unknown", [], 18)
    assert "the provider stopped the reply early" in result.message


@pytest.mark.parametrize("api", PATHS)
async def test_nor_is_an_earlier_text_if_the_last_reply_ran_out_before_its_first_word(cassette, api):
    trial = await trial_of(cassette, api, whole(api, "Booked seats first"), out_of_tokens(api, ""))
    assert graded(trial).verdict == "unknown"


async def test_a_second_try_settles_it_and_does_not_repeat_the_question(cassette):
    trial = await trial_of(cassette, "chat", out_of_tokens("chat", "Boo"), whole("chat", "Booked"))
    assert graded(trial).verdict == "pass"
    assert [message.text for message in trial.conversation] == ["Book it", "Boo", "Booked"]


async def test_a_note_settles_it(cassette):
    trial = await trial_of(cassette, "chat", out_of_tokens("chat", "Boo"), note="Booked")
    assert graded(trial).verdict == "pass"


@pytest.mark.parametrize("api", PATHS)
async def test_a_replay_skips_a_stream_that_broke_off_and_was_asked_for_again(cassette, api):
    trial = await trial_of(cassette, api, b"".join(events(api, Say("Booked"))[:4])[:-9], whole(api, "Booked"))
    given = json.loads(
        RecordedModel(trial, {}, {}).answer(wire_format(api), json.dumps(request(api)).encode())[0]
    )
    assert given == reply(api, Say("Booked"))
