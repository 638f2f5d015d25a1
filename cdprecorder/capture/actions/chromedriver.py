"""The scripts that chromedriver sends for Selenium: each is a function and its arguments, inside one wrapper."""

import json
import re

from cdprecorder.capture.actions.moves import Move, move, read_move
from cdprecorder.capture.actions.scripts import change_by_client

MARK = re.compile(
    rb"return callFunction\.apply\(null, arguments\) \}\\n\)\.apply\(null, \[|window\.cdc_\w+_Array = "
)

_WRAPPER = "return callFunction.apply(null, arguments) }\n).apply(null, ["
_AGENTS_OWN = re.compile(r"return execute(?:Async)?Script\.apply\(null, arguments\) \}\n, ")
_SELENIUM_READS = re.compile(
    r"/\* (?:isDisplayed|getAttribute|findElements) \*/"
)  # sent as if they were the agent's
_SETUP = re.compile(r"\(function \(\) \{(?:window\.cdc_\w+ = window\.\w+;)+\}\) \(\);")


def read_chromedriver_script(method: str, source: str) -> Move | None:
    if _SETUP.fullmatch(source):
        return None
    call = source.partition(_WRAPPER)[2]
    if not call:
        return read_move(method, {"expression": source})
    if own := _AGENTS_OWN.search(call):
        body, arguments, *_ = json.JSONDecoder().raw_decode(call, own.end())[0]
        if _SELENIUM_READS.match(body):
            return None
        given = [{"value": each} for each in arguments]
        return read_move(method, {"functionDeclaration": f"function() {{ {body}\n}}", "arguments": given})
    function = call.rpartition(", [")[0]
    if "must be user-editable" in function:  # `clear`
        return move("lead-in", "focus")._replace(may_empty=True)
    if "return focus.apply(" in function:
        return move("lead-in", "focus")
    if ".selected=" in function:  # a click on an option
        return move("whole", "select")
    kind = "scroll" if "scrollTop+=" in function else change_by_client(function)
    return move("lead-in" if kind in ("focus", "scroll") else "whole", kind) if kind else None
