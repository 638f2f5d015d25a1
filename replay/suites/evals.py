"""WebMCP Evals' `evals.json`."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from pydantic import ConfigDict, Field, TypeAdapter

from replay.cassette.records import Json
from replay.checks.matcher import LOOSE_OPERANDS, Expected
from replay.checks.strict_model import Mistake, Model, Text, one_of
from replay.suites.model import Suite
from replay.text.words import nearest

# WebMCP Evals has only a limit on steps, and grades a run that reaches it like any other.
LIMITS = {
    "seconds": None,
    "tool_seconds": None,
    "calls": None,
    "result_characters": None,
    "steps": 6,
    "running_out": "grade",
}


class Tolerant(Model):
    """The format ignores unknown keys. We refuse only those that look like a misspelt one."""

    model_config = ConfigDict(extra="ignore")

    @classmethod
    def reject_unknown_key(cls, key: str, known: list[str], data: dict[str, Any]) -> None:
        absent = [name for name in known if name not in data]
        if meant := nearest("arguments" if key == "args" else key, absent, cutoff=0.75):
            raise Mistake(f"unknown field; did you mean {meant!r}?", key)


class _Call(Tolerant):
    nullable = ("arguments", "result", "mockOutput", "optional")

    functionName: Text
    arguments: Expected = None
    result: Expected = None
    mockOutput: Json = None
    optional: bool | None = None

    def translated(self) -> Json:
        call: dict[str, Json] = {"name": self.functionName}
        if self.arguments is not None:
            call["input"] = self.arguments
        if self.given("result"):
            call["output"] = self.result
        if self.given("mockOutput"):
            call["mock_output"] = self.mockOutput
        if self.optional:
            call["optional"] = True
        return call


class _Ordered(Tolerant):
    ordered: "list[_Node]"

    def translated(self) -> Json:
        return {"ordered": [node.translated() for node in self.ordered]}


class _Unordered(Tolerant):
    unordered: "list[_Node]"

    def translated(self) -> Json:
        return {"unordered": [node.translated() for node in self.unordered]}


if TYPE_CHECKING:
    _Node = _Unordered | _Ordered | _Call
else:
    _Node = one_of("call or group", {"unordered": _Unordered, "ordered": _Ordered, "functionName": _Call})


class _Message(Tolerant):
    nullable = ("type", "arguments", "response")

    type: str | None = None
    role: str = "user"
    content: str = ""
    name: Text = "tool"
    arguments: dict[str, Json] | None = None
    response: Json = None

    def translated(self) -> dict[str, Json]:
        if self.type == "functioncall":
            return {"role": "assistant", "tool_calls": [{"name": self.name, "input": self.arguments or {}}]}
        if self.type == "functionresponse":
            result = self.response.get("result") if isinstance(self.response, dict) else None
            return {"role": "tool", "name": self.name, "output": self.response if result is None else result}
        return {"role": "user" if self.role == "user" else "assistant", "text": self.content}


class _Eval(Tolerant):
    nullable = ("name", "expectedCall")

    name: str | None = None
    messages: list[_Message] = Field(default_factory=list)
    expectedCall: list[_Node] | None = None

    @property
    def label(self) -> str:
        return (self.name or "").strip()

    def translated(self, case_id: str) -> Json:
        messages = [message.translated() for message in self.messages]
        first_text = self.messages[0].content.strip() if self.messages else ""
        case: dict[str, Json] = {
            "id": case_id,
            "name": self.label or first_text or case_id,
            "checks": [{"calls": [node.translated() for node in self.expectedCall or []]}],
        }
        if messages and messages[-1]["role"] == "user":
            case["user"] = messages.pop()["text"]
        return case | {"messages": messages}


def has_case_with(data: Json, *keys: str) -> bool:
    return isinstance(data, list) and any(isinstance(case, dict) and case.keys() & keys for case in data)


def recognises(data: Json) -> bool:
    return has_case_with(data, "messages", "expectedCall") and not has_case_with(data, "checks")


def translate(data: Json) -> Suite:
    evals = TypeAdapter(list[_Eval]).validate_python(data, context=LOOSE_OPERANDS)
    labels = Counter(case.label for case in evals)
    cases = []
    for position, case in enumerate(evals, 1):
        case_id = case.label
        while not case_id or labels[case_id] > (case_id == case.label):
            case_id = f"{case_id} ({position})" if case_id else f"Case {position}"
        cases.append(case.translated(case_id))
    return Suite.model_validate({"limits": LIMITS, "cases": cases}, context=LOOSE_OPERANDS)
