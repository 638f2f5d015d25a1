"""A model that plays the user. It sees its scenario and what the agent says: never tools, the page or the checks."""

from collections.abc import Iterator

from cdprecorder.runner.builtin_agent import BuiltinAgent
from cdprecorder.runner.endings import broken, out_of
from cdprecorder.runner.stage import Stage
from replay.models.chat import Chat
from replay.models.client import ModelError
from replay.suites.run_settings import Limits

END = "[[END_CONVERSATION]]"
_OPENING = "(The assistant is waiting for your first message.)"
_SILENCE = "(The assistant said nothing.)"


def brief(scenario: str) -> str:
    return (
        "Play a person who is using an assistant on a website. Write only that person's next message, briefly and "
        "in everyday words. Say what you want, not how to get it, and name no tools or ids. When asked for a detail, "
        "give it, making one up if you must and keeping to it. Do not help the assistant with its job. Once you have "
        f"what you came for, or clearly will not get it, end your message with {END}\n\nYour situation:\n{scenario}"
    )


async def converse(
    user: Chat, agent: BuiltinAgent, stage: Stage, limits: Limits, earlier: Iterator[str]
) -> None:
    """The user's model is asked once `earlier` has run out."""
    heard = _OPENING
    for turn in range(limits.turns + 1):
        # Where running out is a failure, the user gets a last chance to say that it has finished.
        if turn == limits.turns and limits.running_out == "grade":
            break
        user.add("user", heard)
        try:
            if said := next(earlier, ""):
                user.add("assistant", said)
            else:
                said = (await user.complete()).text.strip()
        except ModelError as error:
            raise broken(f"the user's model failed: {error}") from None
        if END in said:
            if closing := said.replace(END, "").strip():
                stage.conversation.noted("user", closing)
            if not turn:
                raise broken("the user's model ended the conversation before the agent had a turn")
            return
        if not said:
            raise broken("the user's model said nothing")
        if turn < limits.turns:
            heard = (await agent.take_turn(said)).strip() or _SILENCE
    raise out_of("turns", limits.turns)
