import gzip
import json

import brotli
import pytest
import zstandard

from replay.models import bodies
from replay.models.bodies import BodyCopy
from replay.models.formats import wire_formats
from replay.models.replies import read_reply
from replay.models.requests import split_request
from tests.support.model_server import Say, events, reply

FORMATS = wire_formats()
SAY = Say("Zażółć 😀 \u2028 it", [("search", {"to": "Łódź"}), ("book", {})])


def stream(*data):
    return b"".join(b"data: %s\n\n" % json.dumps(event).encode() for event in data)


def chat_stream(*deltas):
    return stream(*({"choices": [{"delta": delta}]} for delta in deltas)) + b"data: [DONE]\n\n"


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("api", FORMATS)
def test_a_stream_assembles_into_its_unstreamed_form(api, newline):
    read = read_reply(FORMATS[api], b"".join([b": hello\n\n", *events(api, SAY)]).replace(b"\n", newline))
    assert (json.loads(read.body), read.usage, read.flaw) == (reply(api, SAY), (11, 7), None)
    [turn] = read.turns
    assert (turn.text, [(call["name"], call["input"]) for call in turn.tool_calls]) == (SAY.text, SAY.calls)


@pytest.mark.parametrize("api", FORMATS)
def test_any_prefix_is_whole_or_flawed(api):
    for whole in (b"".join(events(api, SAY)), json.dumps(reply(api, SAY)).encode()):
        turns = read_reply(FORMATS[api], whole).turns
        for end in range(0, len(whole), 7):
            read = read_reply(FORMATS[api], whole[:end])
            assert read.flaw or read.turns == turns
            assert read.usage.output_tokens in (None, 7)
            assert all(SAY.text.startswith(turn.text) for turn in read.turns)


@pytest.mark.parametrize("api", FORMATS)
def test_an_error_event_keeps_the_text_before_it(api):
    error = stream({"type": "error", "error": {"message": "Overloaded"}})
    read = read_reply(FORMATS[api], b"".join(events(api, Say("x" * 40))[:5]) + error)
    assert (read.error, read.flaw, read.turns[0].text[:8]) == ("Overloaded", "ended in an error", "x" * 8)


def test_cached_tokens_count_as_input():
    usage = {"input_tokens": 3, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 20}
    assert FORMATS["messages"].usage(usage) == (123, None)


@pytest.mark.parametrize(
    "marks", [({}, {}), ({"id": "", "index": None},) * 2, ({"id": "a", "index": 0}, {"id": "b", "index": 0})]
)
def test_calls_without_their_own_index_stay_apart(marks):
    calls = [mark | {"function": {"name": "f", "arguments": f"[{n}]"}} for n, mark in enumerate(marks)]
    [turn] = read_reply(FORMATS["chat"], chat_stream(*({"tool_calls": [call]} for call in calls))).turns
    assert [call["input"] for call in turn.tool_calls] == [[0], [1]]


def test_no_text_is_stored_in_pieces():
    deltas = [
        {
            "reasoning_content": piece,
            "reasoning_details": [{"type": "reasoning.text", "text": piece, "index": 0}],
        }
        for piece in ("hun", "ter2")
    ]
    assert read_reply(FORMATS["chat"], chat_stream(*deltas)).body.count(b'"hunter2"') == 2
    body = reply("chat", Say("hunter2"))
    body["choices"][0]["logprobs"] = {"content": [{"token": "hun"}, {"token": "ter2"}]}
    assert b'"hun"' not in read_reply(FORMATS["chat"], json.dumps(body).encode()).body


@pytest.mark.parametrize(
    ("coding", "compress"), [("gzip", gzip.compress), ("br", brotli.compress), ("zstd", zstandard.compress)]
)
def test_decoding_is_bounded_and_reports_damage(coding, compress, monkeypatch):
    def decoded(data):
        copy = BodyCopy(coding)
        copy.add(data)
        return copy.take()

    assert decoded(compress(bytes(1 << 20))) == (bytes(1 << 20), None)
    assert decoded(b"\xff" * 40) == (b"", f"is not valid {coding}")
    monkeypatch.setattr(bodies, "MAX_MODEL_BODY_BYTES", 1 << 18)
    assert "over the limit" in decoded(compress(bytes(1 << 20)))[1]


@pytest.mark.parametrize("given", ["Hello", [{"role": "user", "content": "Half \ud83d"}], []])
def test_a_request_is_split_into_its_messages(given):
    settings, history = split_request(
        FORMATS["responses"], json.dumps({"model": "m", "input": given}).encode()
    )
    messages = [json.loads(bytes(message)) for message in history]
    assert (settings, messages) == ({"model": "m"}, given if isinstance(given, list) else [given])
