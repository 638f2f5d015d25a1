"""Chrome previews a logged object one level deep. What is nested in it has to be asked for."""

from functools import partial

from cdprecorder.capture.page_scripts import logged_objects_script
from cdprecorder.capture.sink import Sink
from cdprecorder.capture.target import Target
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import ConsoleDetailed

_MOST_MESSAGES = 200  # so that a page which logs all the time is not slowed


class LoggedObjects:
    def __init__(self, writer: Sink) -> None:
        self._writer, self._asked = writer, 0

    def read(self, target: Target, message: int, logged: list[Params]) -> None:
        nested = [each["objectId"] for each in logged if _is_nested(each)]
        if nested and self._asked < _MOST_MESSAGES:
            self._asked += 1
            call = {
                "functionDeclaration": logged_objects_script(),
                "objectId": nested[0],
                "arguments": [{"objectId": each} for each in nested],
                "returnByValue": True,
                "silent": True,
                "throwOnSideEffect": True,  # a proxy's traps are the page's code
            }
            target.post("Runtime.callFunctionOn", call, partial(self._write, message))

    def _write(self, message: int, reply: Params | None) -> None:
        if reply and isinstance(objects := reply["result"].get("value"), list):
            self._writer.write(ConsoleDetailed(message=message, objects=objects))


def _is_nested(remote: Params) -> bool:
    preview = remote.get("preview")
    if not preview or "objectId" not in remote or remote.get("subtype") not in (None, "array"):
        return False
    return bool(preview.get("overflow")) or any(each["type"] == "object" for each in preview["properties"])
