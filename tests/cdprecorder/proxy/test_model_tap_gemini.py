"""Gemini's own API, through the official client."""

import json

import pytest
from aiohttp import web
from google import genai
from google.genai import errors, types

import cdprecorder
from cdprecorder import Trial
from cdprecorder.capture.conversation import NoReply
from cdprecorder.playback.recorded_model import RecordedModel
from replay.cassette.records import Blob, ModelReplied, ModelRequested
from replay.models.formats import reader_of, wire_format
from replay.models.replies import read_reply
from replay.models.wire_format import RequestHead
from tests.support.model_server import Say
from tests.support.model_tap import SECRET, gaps, said, send

MODEL, KEY = "gemini-3.8-flash", "made-up-g3mini-key"
ASK = {"contents": [{"role": "user", "parts": [{"text": "Hello"}]}]}


def converse(recorder, streamed, price=4):
    """The client calls the tool itself. Returns what the model said in each of two turns."""

    def find(id: str) -> dict:
        """Finds a tea."""
        return {"id": id, "price": price}

    options = {"base_url": recorder.environment["GOOGLE_GEMINI_BASE_URL"]}
    with genai.Client(api_key=KEY, http_options=options) as client:
        chat = client.chats.create(model=MODEL, config={"system_instruction": "Be brief.", "tools": [find]})

        def say(*message):
            chunks = (
                chat.send_message_stream(list(message)) if streamed else [chat.send_message(list(message))]
            )
            parts = [part for chunk in chunks for part in chunk.candidates[0].content.parts or ()]
            return "".join(part.text or "" for part in parts)

        return [say("Find green"), say("Thanks")]


def script(model, answer="It costs 4."):
    model.will(Say(calls=[("find", {"id": "green"})]), answer, "You are welcome.")


@pytest.mark.parametrize("streamed", [False, True])
def test_a_conversation_is_recorded_and_replayed(model, tapped, cassette, shared_browser, streamed):
    script(model)
    with tapped() as tap:
        heard = converse(tap, streamed)
    trial = Trial.open(cassette)
    assert said(cassette) == [
        ("system", "Be brief."),
        ("user", "Find green"),
        ("assistant", ""),
        ("tool", '{"result": {"id": "green", "price": 4}}'),
        ("assistant", "It costs 4."),
        ("user", "Thanks"),
        ("assistant", "You are welcome."),
    ]
    assert trial.conversation[2].tool_calls == [{"id": "", "name": "find", "input": {"id": "green"}}]
    assert {(each.api, each.model, each.streamed) for each in trial.records(ModelRequested)} == {
        ("gemini", MODEL, streamed)
    }
    assert (trial.tokens, trial.answer, gaps(cassette)) == (54, "You are welcome.", [])

    for price in (4, 5):
        browser = cdprecorder.BrowserOptions(attach=shared_browser.url)
        with cdprecorder.record(cassette.with_stem(f"at-{price}"), browser=browser) as tap:
            session, _ = tap._started.result()
            session.recording.capture.conversation.earlier = RecordedModel(trial, {}, {})
            if price == 4:
                assert converse(tap, streamed) == heard
            else:
                with pytest.raises(errors.ClientError, match=r"no longer matches model:2.*price"):
                    converse(tap, streamed, price)
    assert len(model.hits) == 3


def test_a_secret_is_not_kept_in_the_pieces_that_the_client_sends_back(model, tapped, cassette):
    script(model, f"Use {SECRET} and {KEY}")
    with tapped(secrets=[SECRET]) as tap:
        converse(tap, streamed=True)
    assert b'"plum"' in model.hits[-1].body
    stored = b"".join(each.data for each in Trial.open(cassette).cassette.records() if isinstance(each, Blob))
    assert b"Use [redacted" in stored and b"plum" not in stored and b"made" not in stored


def test_a_picture_and_a_stream_that_is_an_array(model, tapped, cassette):
    picture = {"inline_data": {"mime_type": "image/png", "data": "c2VjcmV0IHBpY3R1cmU="}}
    body = {"system_instruction": {"parts": {"text": "Look."}}, "contents": {"parts": [picture]}}
    model.will("A teapot.")
    with tapped() as tap:
        url = f"{tap.environment['GOOGLE_GEMINI_BASE_URL']}/v1beta/models/m:streamGenerateContent?key={KEY}"
        assert len(json.load(send(url, body))) == 3
    assert said(cassette) == [("system", "Look."), ("user", "[image]"), ("assistant", "A teapot.")]
    trial = Trial.open(cassette)
    assert b"c2Vj" not in trial.body(trial.records(ModelRequested)[0].messages[0])


def candidate(reason, *parts):
    return {"candidates": [{"content": {"parts": list(parts)}, "finishReason": reason}]}


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        (candidate("MALFORMED_FUNCTION_CALL"), "stopped the reply early (MALFORMED_FUNCTION_CALL)"),
        ({"promptFeedback": {"blockReason": "SAFETY"}}, "stopped the reply early (SAFETY)"),
        ([candidate(None, {"text": "I will"})], "was cut off"),
        ({"candidates": 3}, "could not be read"),
    ],
)
def test_a_reply_that_is_not_whole_says_so(model, tapped, cassette, body, problem):
    model.will(web.json_response(body))
    with tapped() as tap:
        send(f"{tap.environment['GOOGLE_GEMINI_BASE_URL']}/v1beta/models/m:generateContent", ASK).read()
    assert problem in Trial.open(cassette).records(ModelReplied)[0].error
    assert bool(gaps(cassette)) is ("early" not in problem)


def test_thinking_is_counted_but_not_said():
    body = candidate("STOP", {"text": "Hm", "thought": True}, {"text": "Yes"})
    body["usageMetadata"] = {"promptTokenCount": 10, "candidatesTokenCount": 5, "thoughtsTokenCount": 500}
    types.GenerateContentResponse.model_validate(body)
    reply = read_reply(wire_format("gemini"), json.dumps(body).encode())
    assert (reply.turns[0].text, reply.usage) == ("Yes", (10, 505))


def test_another_model_in_the_url_is_a_difference(model, tapped, cassette):
    with tapped() as tap:
        send(f"{tap.environment['GOOGLE_GEMINI_BASE_URL']}/v1beta/models/a:generateContent", ASK).read()
    wire = reader_of(RequestHead("POST", "/v1beta/models/b:generateContent", {}, {}))
    with pytest.raises(NoReply, match=r"request\.model"):
        RecordedModel(Trial.open(cassette), {}, {}).answer(wire, json.dumps(ASK).encode())
