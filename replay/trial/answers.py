"""The agent's final answer: its last word to the user, among all that its models said."""

from typing import NamedTuple

from replay.cassette.reader import Cassette
from replay.cassette.records import Action, CallStarted, Message, ToolAdded
from replay.trial.prompts import asked_again, prompt_of, was_cut
from replay.trial.spoken import data_in, moves_of, step_in, without_reasoning

# An agent that has finished may still look at the page, scroll it, or close its tab.
_WORK = ("navigate", "click", "drag", "type", "press", "select", "upload")


class LastWord(NamedTuple):
    message: Message | None = None
    text: str | None = None  # empty if the message has nothing for the user
    doubt: str | None = None  # why we cannot tell, in place of the others


def last_word(cassette: Cassette) -> LastWord:
    if not (last := last_message(cassette)):
        return LastWord()
    earlier = [
        each
        for each in cassette.of_kind(Message)
        if each.number < last.number and each.model_call not in (None, last.model_call)
    ]
    text = _for_the_user(cassette, last)
    if _handed_over(cassette, last) is not None or step_in(data_in(last)):
        return LastWord(last, text)
    if reviewed := _reviewed(cassette, [*earlier, last]):
        return LastWord(reviewed, _handed_over(cassette, reviewed))
    if text is None:
        return LastWord()
    doubt = _doubt(cassette, last, earlier[-1] if earlier else None)
    return LastWord(doubt=doubt) if doubt else LastWord(last, text)


def last_message(cassette: Cassette) -> Message | None:
    answered = True
    for message in reversed(cassette.of_kind(Message)):
        # Before the last request, a message that no model call gave is an example in the prompt.
        if message.role == "assistant" and (answered or message.model_call):
            return message
        answered = answered and message.role != "user"
    return None


def _for_the_user(cassette: Cassette, reply: Message) -> str | None:
    """What it says on the way to a call is not an answer."""
    if (answer := _handed_over(cassette, reply)) is not None:
        return answer
    if reply.tool_calls or not reply.text:
        return None
    return "" if step_in(data_in(reply)) else without_reasoning(reply.text)


def _handed_over(cassette: Cassette, reply: Message) -> str | None:
    """The answer in a move that ends the task. A page's own `finish` is no such move."""
    answer = next((move.answer for move in moves_of(reply) if move.answer is not None), None)
    if answer is None or not reply.tool_calls:
        return answer
    offered = {tool.name for tool in cassette.of_kind(ToolAdded)}
    return None if any(call.get("name") in offered for call in reply.tool_calls) else answer


def _reviewed(cassette: Cassette, replies: list[Message]) -> Message | None:
    """The reply that ended the task, if all that followed was data, asked for apart, and not acted on."""
    instructions, first = set(), replies[-1]
    for reply in reversed(replies):
        prompt = prompt_of(cassette, reply)
        if prompt and _handed_over(cassette, reply) is not None:
            return None if prompt.instructions in instructions or _worked(cassette, first.at) else reply
        if not prompt or prompt.goes_on or not (reply.tool_calls or data_in(reply) is not None):
            return None
        instructions.add(prompt.instructions)
        first = reply
    return None


def _doubt(cassette: Cassette, last: Message, before: Message | None) -> str | None:
    """Why text with no call may still not be meant for the user."""
    if not (prompt := prompt_of(cassette, last)):
        return None
    if data_in(last) is not None:
        if _worked(cassette, last.at):
            return f"{last.id} is data that the agent went on to act on"
        if not (prompt.goes_on or prompt.has_tools):
            return f"{last.id} is data that the program asked for, outside any conversation"
    if not before or not (other := prompt_of(cassette, before)):
        return None
    same = other.instructions == prompt.instructions
    if prompt.goes_on and (same or not _has_examples(cassette, before, last)):
        return None
    if _for_the_user(cassette, before) and not (
        same and was_cut(cassette, before) and asked_again(cassette, before, last)
    ):
        # A program may look at the site before it has the agent judged.
        after_a_loop = other.goes_on and other.has_tools and not prompt.has_tools
        if after_a_loop or not ((same and prompt.instructions) or _worked(cassette, before.at)):
            return f"{before.id} and {last.id} end two conversations, and either may be the answer"
    if same or prompt.goes_on:
        return None
    results = (each for each in cassette.of_kind(Message) if each.role == "tool")
    if moves_of(before) and not any(each.number > before.number for each in results):
        return f"{last.id} is from another conversation than {before.id}, which did not end"
    return None


def _has_examples(cassette: Cassette, before: Message, last: Message) -> bool:
    """Whether the prompt of `last` brought replies that no model gave, which only look like a history."""
    return any(
        before.number < each.number < last.number and each.role == "assistant" and not each.model_call
        for each in cassette.of_kind(Message)
    )


def _worked(cassette: Cassette, since: float) -> bool:
    return any(call.at > since and not call.setup for call in cassette.of_kind(CallStarted)) or any(
        action.at > since and action.kind in _WORK for action in cassette.of_kind(Action)
    )
