"""The peer's side of the re-grading benchmark. Runs in Inspect AI's own environment.

As a program, it writes a log of trials with ten tool calls each, without a model.
"""

import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageTool
from inspect_ai.scorer import CORRECT, INCORRECT, Score, accuracy, scorer
from inspect_ai.solver import solver
from inspect_ai.tool import ToolCall

EXPECTED = [("search", {"query": f"thing{number}"}) for number in range(10)]


@solver
def scripted():
    async def solve(state, _):
        for number, (name, arguments) in enumerate(EXPECTED):
            call = ToolCall(id=str(number), function=name, arguments=arguments)
            state.messages.append(ChatMessageAssistant(content="", tool_calls=[call]))
            state.messages.append(
                ChatMessageTool(content='{"found": 10}', tool_call_id=call.id, function=name)
            )
        return state

    return solve


@scorer(metrics=[accuracy()])
def right_calls():
    async def score(state, _):
        asked = (message.tool_calls or [] for message in state.messages if message.role == "assistant")
        made = [(call.function, call.arguments) for calls in asked for call in calls]
        return Score(value=CORRECT if made == EXPECTED else INCORRECT)

    return score


if __name__ == "__main__":
    samples = [Sample(input="Search for ten things.") for _ in range(int(sys.argv[1]))]
    eval(
        Task(samples, solver=scripted()),
        model="mockllm/model",
        log_dir=sys.argv[2],
        display="none",
        score=False,
    )
