"""Talks to a model through the official clients, in every API, streamed and not, and types a secret."""

import os

import anthropic
import openai

from tests.support.clients import raw_client

SECRET = os.environ["DOOR"]
SCHEMA = {"type": "object", "properties": {"to": {"type": "string"}}}


def chat(task, streamed):
    api = openai.OpenAI().chat.completions
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": task}]
    tools = [{"type": "function", "function": {"name": "search", "parameters": SCHEMA}}]
    while True:
        if streamed:
            with api.stream(model="scripted", messages=messages, tools=tools) as stream:
                message = stream.get_final_completion().choices[0].message
        else:
            message = api.create(model="scripted", messages=messages, tools=tools).choices[0].message
        if not message.tool_calls:
            return message.content
        messages += [
            message,
            {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "2 flights"},
        ]


def responses(task, streamed):
    api = openai.OpenAI().responses
    tools = [{"type": "function", "name": "search", "parameters": SCHEMA}]
    given = {"model": "scripted", "instructions": "Be brief.", "tools": tools}
    items = [{"role": "user", "content": task}]
    while True:
        if streamed:
            with api.stream(input=items, **given) as stream:
                reply = stream.get_final_response()
        else:
            reply = api.create(input=items, **given)
        if reply.output[-1].type != "function_call":
            return reply.output_text
        result = {"type": "function_call_output", "call_id": reply.output[-1].call_id, "output": "2 flights"}
        if streamed:
            items, given["previous_response_id"] = [result], reply.id
        else:
            items += [*reply.output, result]


def messages(task, streamed):
    api = anthropic.Anthropic().messages
    tools = [{"name": "search", "input_schema": SCHEMA}]
    given = {"model": "scripted", "system": "Be brief.", "tools": tools, "max_tokens": 100}
    history = [{"role": "user", "content": task}]
    while True:
        if streamed:
            with api.stream(messages=history, **given) as stream:
                reply = stream.get_final_message()
        else:
            reply = api.create(messages=history, **given)
        if reply.content[-1].type != "tool_use":
            return reply.content[0].text
        result = {"type": "tool_result", "tool_use_id": reply.content[-1].id, "content": "2 flights"}
        history += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": [result]}]


with raw_client(os.environ["CDP_WS_URL"]) as client:
    client.open("data:text/html,<input autofocus>")
    client.evaluate("document.querySelector('input').focus()")
    client.send("Input.insertText", text=SECRET)
for talk in (chat, responses, messages):
    for streamed in (False, True):
        print(talk(f"Fly by {talk.__name__}, {streamed}. The door opens to {SECRET}", streamed), flush=True)
os._exit(0)
