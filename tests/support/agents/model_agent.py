"""An agent loop on an official client: `model_agent.py API stream|whole PROMPT`."""

import json
import os
import sys
from contextlib import nullcontext

from tests.support.clients import raw_client

api, streamed, messages = sys.argv[1], sys.argv[2] == "stream", [{"role": "user", "content": sys.argv[3]}]


def chat(use):
    from openai import OpenAI

    asked, completions = {"model": "scripted", "messages": messages}, OpenAI().chat.completions
    with completions.stream(**asked) if streamed else nullcontext() as stream:
        said = (stream.get_final_completion() if streamed else completions.create(**asked)).choices[0].message
    calls = [
        (call.id, call.function.name, json.loads(call.function.arguments)) for call in said.tool_calls or ()
    ]
    made = [
        {"id": call[0], "type": "function", "function": {"name": call[1], "arguments": json.dumps(call[2])}}
        for call in calls
    ]
    messages.append({"role": "assistant", "tool_calls": made})
    messages.extend({"role": "tool", "tool_call_id": call[0], "content": use(*call[1:])} for call in calls)
    return said.content


def responses(use):
    from openai import OpenAI

    asked, client = {"model": "scripted", "input": messages}, OpenAI().responses
    with client.stream(**asked) if streamed else nullcontext() as stream:
        said = stream.get_final_response() if streamed else client.create(**asked)
    for call in (item for item in said.output if item.type == "function_call"):
        output = use(call.name, json.loads(call.arguments))
        messages.append(call.model_dump(include={"type", "call_id", "name", "arguments"}))
        messages.append({"type": "function_call_output", "call_id": call.call_id, "output": output})
    return said.output_text


def anthropic(use):
    from anthropic import Anthropic

    asked, client = {"model": "scripted", "messages": messages, "max_tokens": 99}, Anthropic().messages
    with client.stream(**asked) if streamed else nullcontext() as stream:
        said = stream.get_final_message() if streamed else client.create(**asked)
    for call in (block for block in said.content if block.type == "tool_use"):
        result = {"type": "tool_result", "tool_use_id": call.id, "content": use(call.name, call.input)}
        messages.append(
            {"role": "assistant", "content": [call.model_dump(include={"type", "id", "name", "input"})]}
        )
        messages.append({"role": "user", "content": [result]})
    return "".join(block.text for block in said.content if block.type == "text")


with raw_client(os.environ["CDP_WS_URL"]) as browser:
    browser.attach(
        next(
            tab["targetId"]
            for tab in browser.send("Target.getTargets")["targetInfos"]
            if "/shop" in tab["url"]
        )
    )
    browser.send("WebMCP.enable")
    step = {"chat": chat, "responses": responses, "messages": anthropic}[api]
    while not (answer := step(lambda name, given: json.dumps(browser.call(name, **given)["output"]))):
        pass
    print(answer)
