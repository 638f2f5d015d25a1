"""What the official clients make of a stream, beside what we record of it and what a replay gives them."""

import copy
import json
from typing import get_args

import anthropic
import openai
import pytest
from aiohttp import web
from anthropic.types.beta import BetaStopReason
from openai.types.responses import ResponseStatus

from replay.models.formats import wire_format
from replay.models.replies import read_reply
from tests.support.model_server import Say, encoded, events, reply

CITATION = {"type": "web_search_result_location", "url": "u", "cited_text": "180", "encrypted_index": "e"}


def official(model, api, stream):
    """The events that the client passes on, and the reply that it accumulates."""
    model.will(web.Response(body=stream, content_type="text/event-stream"))
    options = {"api_key": "unused", "max_retries": 0}
    if api == "messages":
        client = anthropic.Anthropic(base_url=model.url, **options)
        opened = client.beta.messages.stream(model="m", messages=[], max_tokens=9)
    else:
        client = openai.OpenAI(base_url=f"{model.url}/v1", **options)
        opened = (
            client.chat.completions.stream(model="m", messages=[])
            if api == "chat"
            else client.responses.stream(model="m", input=[])
        )
    with client, opened as running:
        seen = list(running)
        if api == "messages":
            whole = running.get_final_message()
        else:
            whole = running.current_completion_snapshot if api == "chat" else seen[-1].response
    return seen, plain(whole.to_dict(warnings=False))


def plain(value):
    """Without nulls, and without what only the clients' helpers add."""
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items() if item is not None and name != "index"}
    return [plain(item) for item in value] if isinstance(value, list) else value


def restreamed(api, body, **request):
    return wire_format(api).stream(copy.deepcopy(body), request).encode()


def recorded(api, stream):
    return read_reply(wire_format(api), stream)


def block(index, start, *deltas, **stop):
    yield {"type": "content_block_start", "index": index, "content_block": start}
    yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
    yield {"type": "content_block_stop", "index": index, **stop}


def text_block(index, text, *deltas, **stop):
    return block(index, {"type": "text", "text": ""}, {"type": "text_delta", "text": text}, *deltas, **stop)


def message(*middle, content=(), stop=None, **end):
    start = reply("messages", Say()) | {"content": list(content), "stop_reason": None}
    delta = stop or {"stop_reason": "end_turn"}
    return [
        {"type": "message_start", "message": start},
        *middle,
        {"type": "message_delta", "delta": delta, "usage": {"output_tokens": 9, "input_tokens": None}, **end},
        {"type": "message_stop"},
    ]


def chunks(*choices, **last):
    head = {"id": "c", "model": "m", "created": 1, "object": "chat.completion.chunk"}
    whole = [head | {"choices": [{"index": 0, "delta": {}} | choice]} for choice in choices]
    return [*whole[:-1], whole[-1] | last]


def call_delta(**function):
    return {"delta": {"tool_calls": [{"index": 0, "function": function}]}}


def response(*output, status="completed", **fields):
    whole = reply("responses", Say()) | {"output": list(output), "status": status, **fields}
    return [
        {"type": "response.created", "response": whole | {"output": [], "status": "in_progress"}},
        {"type": f"response.{status}", "response": whole},
    ]


def said(*parts, **fields):
    return {"type": "message", "id": "msg", "role": "assistant", "content": list(parts), **fields}


def output_text(text):
    return {"type": "output_text", "text": text, "annotations": []}


USE = {"type": "tool_use", "id": "t", "name": "buy", "input": {}}
FALLBACK = {"type": "fallback", "from": {"model": "scripted"}, "to": {"model": "second"}}
OPENING = {"delta": {"role": "assistant"}}
CALL = {"index": 0, "id": "t", "type": "function", "function": {"name": "get_", "arguments": ""}}
REASONING = {"type": "reasoning", "id": "r", "summary": [{"type": "summary_text", "text": "Hm"}]}
# For each: the API, the events, and the text and the names of the calls that the conversation gets.
STREAMS = {
    "thinking": ("messages", message(
        *block(0, {"type": "thinking", "thinking": "", "signature": "early"},
               {"type": "thinking_delta", "thinking": "Hm"}, {"type": "signature_delta", "signature": "sig"}),
        *block(1, {"type": "redacted_thinking", "data": "xyz"}), *text_block(2, "Yes"),
        context_management={"applied_edits": []},
    ), "Yes", []),
    "citation within a sentence": ("messages", message(
        *text_block(0, "Let me see."), *block(1, USE | {"type": "server_tool_use", "name": "web_search"},
                                              {"type": "input_json_delta", "partial_json": '{"q": 1}'}),
        *text_block(2, "It costs "), *text_block(3, "€180", {"type": "citations_delta", "citation": CITATION}),
    ), "Let me see.\nIt costs €180", ["web_search"]),
    "fallback": ("messages", message(
        *block(0, USE, {"type": "input_json_delta", "partial_json": '{"a'}, incomplete=True),
        *block(0, FALLBACK), *text_block(1, "No"),
    ), "No", []),
    "content in the first event": ("messages", message(content=[USE | {"input": {"token_ids": [7]}}]), "", ["buy"]),
    "input in the block's start": ("messages", message(
        *block(0, USE | {"input": {"a": 1}}, {"type": "input_json_delta", "partial_json": ""})
    ), "", ["buy"]),
    "stopped by a classifier": ("messages", message(
        *text_block(0, "First"), stop={"stop_reason": "refusal", "stop_details": {"type": "refusal"}}
    ), "First", []),
    "name in pieces": ("chat", chunks(
        OPENING, {"delta": {"tool_calls": [CALL]}}, call_delta(name="cart"), call_delta(arguments="{}"),
        {"finish_reason": "tool_calls"},
    ), "", ["get_cart"]),
    "chat refusal": ("chat", chunks(
        OPENING, {"delta": {"refusal": "I can"}}, {"delta": {"refusal": "not"}}, {"finish_reason": "stop"},
        usage={"prompt_tokens": 1, "completion_tokens": 2},
    ), "I cannot", []),
    "refusal": ("responses", response(said({"type": "refusal", "refusal": "No"})), "No", []),
    "reasoning and a custom tool": ("responses", response(
        REASONING | {"encrypted_content": "e"}, said(output_text("One "), output_text("sentence")),
        {"type": "custom_tool_call", "id": "i", "call_id": "c", "name": "sql", "input": "select"},
    ), "One sentence", ["sql"]),
    "out of tokens": ("responses", response(
        said(output_text("Half")), status="incomplete", incomplete_details={"reason": "max_output_tokens"}
    ), "Half", []),
}  # fmt: skip


@pytest.mark.parametrize("name", STREAMS)
def test_we_record_what_the_client_accumulates_and_a_replay_gives_it_the_same(model, name):
    api, sent, text, calls = STREAMS[name]
    stream = b"".join(encoded(api, sent))
    read, (_, theirs) = recorded(api, stream), official(model, api, stream)
    body = json.loads(read.body)
    _, replayed = official(model, api, restreamed(api, body))
    ours = plain(body)
    for each in (ours, theirs, replayed):
        each.pop("incomplete_content", None)  # we keep it even when another block follows
    assert (read.flaw, ours, replayed) == (None, theirs, theirs)
    [turn] = read.turns
    assert (turn.text, [call["name"] for call in turn.tool_calls]) == (text, calls)
    assert plain(json.loads(recorded(api, restreamed(api, body)).body)) == plain(body)


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("thinking", {"thinking", "signature"}),
        ("citation within a sentence", {"citation", "input_json"}),
        ("reasoning and a custom tool", {"response.reasoning_summary_text.delta"}),
        ("reasoning and a custom tool", {"response.custom_tool_call_input.delta"}),
        ("refusal", {"response.refusal.delta"}),
        ("out of tokens", {"response.incomplete"}),
    ],
)
def test_an_agent_that_reads_the_events_itself_gets_them_in_a_replay(model, name, kinds):
    api, sent, *_ = STREAMS[name]
    body = json.loads(recorded(api, b"".join(encoded(api, sent))).body)
    assert kinds <= {event.type for event in official(model, api, restreamed(api, body))[0]}


@pytest.mark.parametrize("asked", [False, True])
def test_a_replay_has_a_chunk_without_choices_only_if_usage_was_asked_for(asked):
    *_, last = wire_format("chat").events(
        reply("chat", Say("Hi")), {"stream_options": {"include_usage": asked}}
    )
    assert (last["choices"] == [], last["usage"]["prompt_tokens"]) == (asked, 11)


@pytest.mark.parametrize("api", ["chat", "messages"])
def test_an_error_within_a_stream_is_one_in_a_replay_too(model, api):
    error = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    stream = b"".join([*events(api, Say("x" * 40))[:5], encoded(api, [error])[0]])
    for each in (stream, restreamed(api, json.loads(recorded(api, stream).body))):
        with pytest.raises((openai.APIError, anthropic.APIError), match="Overloaded"):
            official(model, api, each)


def test_a_response_that_ended_in_an_error_event_is_not_completed_by_a_replay():
    error = {"type": "error", "code": "server_error", "message": "Oops"}
    stream = b"".join([*events("responses", Say("x" * 40))[:5], *encoded("responses", [error])])
    *_, last = wire_format("responses").events(json.loads(recorded("responses", stream).body), {})
    assert last.items() >= error.items()


def test_pings_and_errors_are_known_by_the_name_of_the_event(model):
    first, *rest = events("messages", Say("Hi"))
    stream = b"".join([first, b"event: ping\ndata: alive\n\n", *rest])
    assert official(model, "messages", stream)[1]["content"][0]["text"] == "Hi"
    assert recorded("messages", stream).flaw is None
    assert recorded("messages", first + b"event: error\ndata: Gateway down\n\n").error == "Gateway down"


def test_the_first_choice_is_by_index_and_blank_chunks_erase_nothing():
    sent = chunks({"index": 1, "delta": {"content": "B"}}, {"delta": {"content": "A"}}, {}, id="", model="")
    read = recorded("chat", b"".join(encoded("chat", sent)))
    assert (read.turns[0].text, json.loads(read.body)["model"]) == ("A", "m")


def test_a_shell_call_is_kept_as_far_as_it_came():
    call = {"type": "shell_call", "call_id": "c", "action": {"commands": []}}
    result = {"type": "shell_call_output", "call_id": "c", "output": []}
    sent = [
        ("output_item.added", 0, {"item": call}),
        ("shell_call_command.added", 0, {"command": ""}),
        *(("shell_call_command.delta", 0, {"delta": piece}) for piece in ("l", "s")),
        ("output_item.added", 1, {"item": result}),
        *(("shell_call_output_content.delta", 1, {"delta": {"stdout": piece}}) for piece in ("a.", "txt")),
    ]
    whole = [
        {"type": f"response.{kind}", "output_index": at, "command_index": 0, **rest}
        for kind, at, rest in sent
    ]
    read = recorded("responses", b"".join(encoded("responses", whole)))
    asked, answer = read.turns
    assert (read.flaw, asked.tool_calls[0]["input"]) == ("was cut off", {"commands": ["ls"]})
    assert (answer.role, answer.answers, answer.text) == ("tool", "c", "a.txt")


def test_speech_is_kept_as_its_transcript():
    created, completed = response()
    spoken = [{"type": "response.audio.transcript.delta", "delta": piece} for piece in ("Hel", "lo")]
    sound = {"type": "response.audio.delta", "delta": "c291bmQ="}
    read = recorded("responses", b"".join(encoded("responses", [created, sound, *spoken, completed])))
    assert ([turn.text for turn in read.turns], b"c291" in read.body) == (["Hello"], False)
    assert recorded("responses", restreamed("responses", json.loads(read.body))).turns == read.turns


def test_every_way_to_stop_that_the_clients_know_is_told_from_finishing():
    def finished(api, field, values):
        return {value for value in get_args(values) if not wire_format(api).stopped_early({field: value})}

    assert finished("messages", "stop_reason", BetaStopReason) == {"end_turn", "stop_sequence", "tool_use"}
    assert finished("responses", "status", ResponseStatus) == {"completed"}


def test_compacting_the_history_counts_as_token_use():
    own = {"input_tokens": 10, "output_tokens": 1}
    compaction = {
        "type": "compaction",
        "input_tokens": 500,
        "cache_read_input_tokens": 20,
        "output_tokens": 30,
    }
    assert wire_format("messages").usage(own | {"iterations": [compaction, own | {"type": "message"}]}) == (
        530,
        31,
    )
