"""Chrome previews a logged object one level deep. What is nested in it has to be asked for."""

from functools import partial

from cdprecorder.capture.page_scripts import logged_objects_script
from cdprecorder.capture.remote_objects import describe
from cdprecorder.capture.sink import Sink
from cdprecorder.capture.target import Target
from cdprecorder.cdp import Params
from replay.cassette.records import ConsoleDetailed

_MOST_MESSAGES = 200  # so that a page which logs all the time is not slowed


class LoggedObjects:
    def __init__(self, writer: Sink) -> None:
        self._writer, self._asked = writer, 0

    def read(self, target: Target, message: int, logged: list[Params]) -> None:
        nested = {place: each["objectId"] for place, each in enumerate(logged) if _is_nested(each)}
        if nested and self._asked < _MOST_MESSAGES:
            self._asked += 1
            call = {
                "functionDeclaration": logged_objects_script(),
                "objectId": next(iter(nested.values())),
                "arguments": [{"objectId": each} for each in nested.values()],
                "returnByValue": True,
                "silent": True,
            }
            target.post("Runtime.callFunctionOn", call, partial(self._write, message, logged, list(nested)))

    def _write(self, message: int, logged: list[Params], places: list[int], reply: Params | None) -> None:
        if reply and isinstance(values := reply["result"].get("value"), list):
            read = dict(zip(places, values, strict=False))
            texts = (describe({"value": read[n]} if n in read else each) for n, each in enumerate(logged))
            self._writer.write(ConsoleDetailed(message=message, text=" ".join(texts)))


def _is_nested(remote: Params) -> bool:
    preview = remote.get("preview")
    if not preview or "objectId" not in remote or remote.get("subtype") not in (None, "array"):
        return False
    return bool(preview.get("overflow")) or any(each["type"] == "object" for each in preview["properties"])
