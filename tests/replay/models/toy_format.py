"""A wire format that no vendor has, in one file. Its history is `lines`, and it has no tools."""

from replay.models.content import count, turn
from replay.models.wire_format import Assembly, Replayer, Usage, Writer


class ToyAssembly(Assembly):
    def __init__(self):
        self._reply = {"says": ""}

    def add(self, event):
        self.finished = event["type"] == "end"
        self._reply["says"] += event.get("piece", "")

    def body(self):
        return self._reply


class Toy(Writer, Replayer):
    path = "/talk"
    assembly = ToyAssembly
    history_field = "lines"

    def turns(self, message):
        return [turn(message["who"], message["says"])]

    def reply_turns(self, reply):
        return [turn("assistant", reply["says"])]

    def usage(self, counts):
        return Usage(count(counts, "in"), count(counts, "out"))

    def stopped_early(self, reply):
        return None

    def headers(self, key):
        return {"x-toy-key": key}

    def message(self, role, text):
        return {"who": role, "says": text}

    def tool(self, tool):
        return {"name": tool.name}

    def calls(self, uses):
        return []

    def results(self, results):
        return []

    def echo(self, reply):
        return [self.message("assistant", reply["says"])]

    def events(self, reply, request):
        yield {"type": "more", "piece": reply["says"]}
        yield {"type": "end"}


WIRE = Toy()
