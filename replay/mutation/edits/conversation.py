"""Keeping what the model said, and was told, in step with what happened."""

from msgspec.structs import replace

from replay.cassette.records import Answer, Json, Message, ModelReplied
from replay.mutation.edits.edit import Edit
from replay.trial.calls import Call
from replay.trial.wording import compact

GIVES_UP = "I could not finish the task."


def answer(edit: Edit, text: str) -> None:
    """In the place of the agent's answer, if it gave one."""
    edit.change(Answer, lambda noted: replace(noted, text=text))
    trial = edit.original.trial
    if not (last := trial.last_words) and not any(each.model_call for each in trial.conversation):
        return
    kept = next((each for each in edit.of_kind(Message) if last and each.number == last.number), None)
    if kept:
        # What came later, such as the agent's own review, was about the old answer.
        edit.keep(lambda record: not isinstance(record, Message) or record.number <= kept.number)
        edit.put(kept, replace(kept, text=text, tool_calls=[]))
        edit.change(
            ModelReplied,
            lambda each: replace(each, body=None) if each.model_call == kept.model_call else each,
        )
    elif last or not any(each.number == trial.conversation[-1].number for each in edit.of_kind(Message)):
        moment = max(each.at for each in edit.records if each.at <= edit.original.closing)
        edit.add(moment, Message(number=edit.next_number(Message), role="assistant", text=text))


def tell_result(edit: Edit, call: Call, result: Json) -> None:
    """In the place of what the model was told of this call."""
    original = edit.original
    asked = next((each for each in reversed(original.trial.conversation) if each.at <= call.started), None)
    if not (asked and asked.tool_calls):
        return
    earlier = sum(asked.at <= each.started < call.started for each in original.calls)
    told = [each for each in edit.of_kind(Message) if each.role == "tool" and each.number > asked.number]
    if told[earlier:]:
        edit.put(told[earlier], replace(told[earlier], text=compact(result)))
    else:
        moment = max(each.at for each in edit.records if each.at <= (call.ended or call.started))
        edit.add(moment, Message(number=edit.next_number(Message), role="tool", text=compact(result)))


def around_a_call(edit: Edit, name: str, given: Json, result: Json) -> tuple[list[Message], list[Message]]:
    """What comes before and after one more call, if the conversation has the agent's calls."""
    offered = {tool.name for tool in edit.original.trial.tools}
    if not any(
        call.get("name") in offered for each in edit.original.trial.conversation for call in each.tool_calls
    ):
        return [], []
    number = edit.next_number(Message)
    asking = Message(
        number=number, role="assistant", tool_calls=[{"id": f"call_{number}", "name": name, "input": given}]
    )
    return [asking], [Message(number=number + 1, role="tool", text=compact(result))]
