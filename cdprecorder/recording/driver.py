"""Using a recorded page's tools ourselves. The capture already knows them all, so no second connection is needed."""

from typing import NamedTuple, Self

from cdprecorder.browser.tabs import LOAD_SECONDS
from cdprecorder.capture.actions.moves import move
from cdprecorder.capture.capture import Capture
from cdprecorder.capture.page_scripts import hook_call
from cdprecorder.capture.target import Target
from cdprecorder.capture.tools import Offered
from cdprecorder.plumbing.cdp import Params
from cdprecorder.plumbing.event_loop import until
from cdprecorder.recording.recording import Recording
from replay.cassette.records import CallStatus, Json
from replay.checks.call_results import FORM_SECONDS, as_told
from replay.trial.calls import NO_SUCH_TOOL

_TOOL_APPEARS_SECONDS = 5.0
# Chrome answers some calls from the document that they led to. Others are never answered.
_NEW_DOCUMENT_SECONDS = 1.0
_NAVIGATED = "The page navigated before the tool gave a result."


class CallResult(NamedTuple):
    status: CallStatus  # `pending` for a form that is waiting, `cancelled` if the time ran out
    output: Json = None
    error: str | None = None
    timed_out: bool = False

    @classmethod
    def after_waiting(cls, seconds: float | None) -> Self:
        return cls("cancelled", error=f"no result in {seconds:g} s", timed_out=True)

    @property
    def told(self) -> Json:
        """The result as checks read it."""
        return as_told(self.status, self.output, self.error)


class Driver:
    """Stands in for a client, in the tab that the recording has opened."""

    def __init__(self, recording: Recording, *, as_client: bool = True) -> None:
        assert recording.capture
        self.recording = recording
        self.capture: Capture = recording.capture
        self.confirms = False  # whether a dialog is accepted
        self._left: dict[str, float] = {}  # when each frame last lost its document
        self.capture.listen("Page.frameNavigated", lambda _, params: self._leave(params["frame"]["id"]))
        self.capture.listen("Page.frameDetached", lambda _, params: self._leave(params["frameId"]))
        if as_client:
            recording.client_connected("cdprecorder")
            self.capture.listen("Page.javascriptDialogOpening", self.answer_dialog)

    def tools(self) -> dict[str, Offered]:
        """By name. Of two with one name, that of the top frame of the current tab is meant."""
        tab = self.capture.actions.tab
        ranked = sorted(
            self.capture.tools.offered.values(), key=lambda tool: (tool.target.tab != tab, tool.frame != tab)
        )
        tools: dict[str, Offered] = {}
        for tool in ranked:
            tools.setdefault(tool.definition["name"], tool)
        return tools

    def _leave(self, frame: str) -> None:
        self._left |= dict.fromkeys(self.capture.frames.within(frame), self.capture.writer.now())

    def longest_running(self) -> float:
        """In seconds. Neither a form that waits for a person nor a call whose document has gone is running."""
        capture = self.capture
        starts = [
            at
            for tab, frame, at in capture.calls.running_code()
            if tab in capture.targets and self._left.get(frame, 0) <= at
        ]
        return capture.writer.now() - min(starts) if starts else 0

    async def wait_for_tool(self, name: str, seconds: float = _TOOL_APPEARS_SECONDS) -> bool:
        return await until(lambda: name in self.tools(), seconds)

    async def navigate(self, url: str) -> None:
        await self.recording.before_step(self.capture.actions.tab or "", move("whole", "navigate"))
        asked = self.capture.writer.now()
        await self.recording.open_url(url)
        self.capture.actions.navigated(self.capture.actions.tab or "", url, asked)

    async def call(self, name: str, given: Json, seconds: float | None, *, setup: bool = False) -> CallResult:
        """Returns once any navigation that the tool started has loaded."""
        calls, tool = self.capture.calls, self.tools().get(name)
        calls.setting_up = setup
        try:
            if not tool:
                return self.refuse(name, given, NO_SUCH_TOOL)
            await self.recording.before_step(tool.target.tab)
            self.capture.actions.use(tool.target.tab)
            outcome = await self._invoke(tool, given, seconds)
        finally:
            calls.setting_up = False
        if outcome.status != "cancelled":
            await until(lambda: tool.target.tab not in self.capture.frames.loading, LOAD_SECONDS)
        return outcome

    async def _invoke(self, tool: Offered, given: Json, seconds: float | None) -> CallResult:
        name, calls = tool.definition["name"], self.capture.calls
        ended, now = calls.expect(tool.frame, name), self.capture.writer.now
        started = now()
        replies: list[Params | None] = []
        if tool.native:
            which = {"toolId": tool.id} if tool.id else {"toolName": name}
            tool.target.post(
                "WebMCP.invokeTool", {"frameId": tool.frame, **which, "input": given}, replies.append
            )
        else:
            tool.evaluate(hook_call("call", name, given), replies.append)
        waits_for_a_person = tool.is_form and not (tool.definition["annotations"] or {}).get("autosubmit")

        def over() -> bool:
            return (
                bool(ended)
                or replies == [None]
                or tool.target.crashed
                or tool.target.id not in self.capture.targets
            )

        def left_behind() -> bool:
            left = self._left.get(tool.frame, 0)
            return (
                started < left < now() - _NEW_DOCUMENT_SECONDS
                and tool.frame not in self.capture.frames.loading
            )

        await until(lambda: over() or left_behind(), FORM_SECONDS if waits_for_a_person else seconds)
        if ended:
            return CallResult(ended[0].status, ended[0].output, ended[0].error)
        if replies == [None] and calls.forget(ended):
            return self.refuse(name, given, "the browser refused the call")
        if over():
            return CallResult("error", error="the page went away")
        if self._left.get(tool.frame, 0) > started:
            return CallResult("completed", _NAVIGATED)
        if waits_for_a_person:
            return CallResult("pending")
        if replies and replies[0] and "invocationId" in replies[0]:
            tool.target.post("WebMCP.cancelInvocation", replies[0], None)
        return CallResult.after_waiting(seconds)

    def refuse(self, name: str, given: Json, error: str) -> CallResult:
        asked = {"toolName": name, "input": given}
        self.capture.calls.refused(self.capture.actions.tab or "", asked, error, self.capture.writer.now())
        return CallResult("error", error=error)

    def answer_dialog(self, target: Target, dialog: Params) -> None:
        accept = self.confirms or dialog["type"] == "beforeunload"
        answer = {"accept": accept, "promptText": dialog.get("defaultPrompt") or "example"}
        target.post("Page.handleJavaScriptDialog", answer, None)
