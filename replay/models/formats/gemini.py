"""Gemini's own API, `generateContent`. It is read and replayed; we ask Gemini through Chat Completions."""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Self

import msgspec

from replay.cassette.records import Json
from replay.models.bodies import json_bytes
from replay.models.content import count, tool_call, turn, unless_finished
from replay.models.wire_format import Assembly, Object, Replayer, Request, RequestHead, Turn, Usage

_PATH = re.compile(r"/(?:models|tunedModels|endpoints)/([^:]+):(generateContent|streamGenerateContent)$")
_TEXT_FIELDS = frozenset({"text", "thought", "thoughtSignature", "thought_signature"})


def _field(holder: Object, name: str) -> Json:
    """The API takes each name in snake case too."""
    return holder.get(name, holder.get(re.sub("[A-Z]", r"_\g<0>", name).lower()))


def _listed(value: Json) -> list[Json]:
    """The API takes one item in place of a list."""
    return value if isinstance(value, list) else [value] if value else []


def _joined(parts: list[Object]) -> list[Object]:
    """With pieces of text put together, so that a secret in them can be found."""
    whole: list[Object] = []
    for part in parts:
        before = whole[-1] if whole else {}
        if all("text" in each and each.keys() <= _TEXT_FIELDS for each in (before, part)) and bool(
            before.get("thought")
        ) == bool(part.get("thought")):
            whole[-1] = before | part | {"text": before["text"] + part["text"]}
        elif part != {"text": ""}:
            whole.append(part)
    return whole


class GeminiAssembly(Assembly):
    def __init__(self) -> None:
        self._reply: Object = {}
        self._candidates: dict[int, Object] = {}
        self._parts: dict[int, list[Object]] = {}

    def add(self, event: Object) -> None:
        self._reply |= event
        for piece in event.get("candidates") or ():
            index = piece.get("index") or 0
            self._candidates[index] = self._candidates.get(index, {}) | piece
            parts = (piece.get("content") or {}).get("parts") or ()
            self._parts[index] = _joined([*self._parts.get(index, ()), *parts])
        reasons = [each.get("finishReason") for each in self._candidates.values()]
        self.finished = all(reasons) if reasons else bool(_blocked(self._reply))

    def body(self) -> Object:
        candidates = [
            self._candidates[index] | {"content": {"role": "model", "parts": self._parts[index]}}
            for index in sorted(self._parts)
        ]
        return self._reply | ({"candidates": candidates} if candidates else {})


def _blocked(reply: Object) -> str | None:
    """Why the prompt itself was refused."""
    reason = (reply.get("promptFeedback") or {}).get("blockReason")
    return str(reason) if reason else None


class _Speaker(msgspec.Struct):
    role: Json = None


def _is_the_models(content: bytes | memoryview) -> bool:
    try:
        return bool(msgspec.json.decode(content, type=_Speaker).role == "model")
    except msgspec.DecodeError:
        return False


class Gemini(Replayer):
    assembly = GeminiAssembly
    history_field = "contents"
    system_field = "systemInstruction"
    usage_field = "usageMetadata"
    streams_as_array = True

    def __init__(self, in_url: Object | None = None, *, as_events: bool = True) -> None:
        self._in_url, self._as_events = in_url or {}, as_events

    def recognise(self, head: RequestHead) -> Self | None:
        if not (found := _PATH.search(head.path)):
            return None
        in_url = {"model": found[1], "stream": found[2].startswith("stream")}
        return type(self)(in_url, as_events=head.query.get("alt") == "sse")

    def complete(self, request: Request) -> Request:
        """The official clients send a streamed reply back as one message for each chunk."""
        history: list[bytes | memoryview] = []
        for is_reply, contents in groupby(request.history, _is_the_models):
            if is_reply:
                parts = [part for each in contents for part in _listed(json.loads(bytes(each)).get("parts"))]
                history.append(json_bytes({"role": "model", "parts": _joined(parts)}))
            else:
                history += contents
        settings = request.settings | self._in_url
        if "system_instruction" in settings:
            settings[self.system_field] = settings.pop("system_instruction")
        return Request(settings, history)

    def instructions(self, value: Json) -> Turn:
        return turn("system", value if isinstance(value, str) else _listed(value["parts"]))

    def turns(self, message: Json) -> list[Turn]:
        """Results travel inside a user's message, and are messages of their own here."""
        parts = [part for part in _listed(message.get("parts")) if not part.get("thought")]
        said, results = turn("assistant" if message.get("role") == "model" else "user", parts), []
        for part in parts:
            if call := _field(part, "functionCall"):
                said.tool_calls.append(tool_call(call.get("id"), call.get("name"), call.get("args") or {}))
            elif result := _field(part, "functionResponse"):
                text = json.dumps(result.get("response"), ensure_ascii=False)
                results.append(turn("tool", text, result.get("id")))
            elif media := _field(part, "inlineData") or _field(part, "fileData"):
                kind = str(_field(media, "mimeType")).partition("/")[0]
                said.attachments.append(kind if kind in ("image", "audio") else "file")
        return results if results and not (said.text or said.attachments) else [*results, said]

    def reply_turns(self, reply: Object) -> list[Turn]:
        if _blocked(reply):
            return []
        return self.turns((reply["candidates"][0].get("content") or {}) | {"role": "model"})

    def stopped_early(self, reply: Object) -> str | None:
        return _blocked(reply) or unless_finished(reply["candidates"][0].get("finishReason"))

    def usage(self, counts: Object) -> Usage:
        """A count of 0 is left out. Thinking is output, and what its own tools returned is input."""
        if (prompt := count(counts, "promptTokenCount")) is None:
            return Usage()
        read = prompt + (count(counts, "toolUsePromptTokenCount") or 0)
        written = [count(counts, name) for name in ("candidatesTokenCount", "thoughtsTokenCount")]
        if (total := count(counts, "totalTokenCount")) is None and written[0] is None:
            return Usage(read)
        return Usage(read, max(sum(filter(None, written)), (total or 0) - read))

    def continues(self, request: Object) -> Json:
        return _field(request, "cachedContent")

    def events(self, reply: Object, request: Object) -> Iterator[Object]:
        yield reply

    def stream(self, reply: Object, request: Object) -> str:
        return f"data: {json.dumps(reply)}\r\n\r\n" if self._as_events else json.dumps([reply])


WIRE = Gemini()
