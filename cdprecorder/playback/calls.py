"""Making a recording's tool calls again."""

from collections.abc import Callable

from cdprecorder.playback.values import Translator
from cdprecorder.recording.driver import Driver
from replay.trial.calls import Call

_TOOL_SECONDS = 45.0


async def make_call(driver: Driver, call: Call, translator: Translator, allow: Callable[[str], None]) -> None:
    """`allow` raises for a page whose tools must not be called; a redirect can lead to one."""
    if call.tool:
        await driver.wait_for_tool(call.name)
    capture, tool = driver.capture, driver.tools().get(call.name)
    tab = capture.targets.get(capture.actions.tab or "")
    allow(tab.url if tab else "")
    origin = capture.frames.origin(tool.frame if tool else capture.actions.tab)
    allow(origin)
    seconds = _TOOL_SECONDS if call.status in ("completed", "error") else 1
    outcome = await driver.call(call.name, translator.give(call.input, origin), seconds, setup=call.setup)
    translator.learn(call.output, outcome.output)
