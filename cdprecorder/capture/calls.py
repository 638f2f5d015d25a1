"""Tool calls, however they were made."""

import json
from copy import copy
from dataclasses import dataclass, field

from cdprecorder.capture.remote_objects import describe
from cdprecorder.capture.sink import Sink
from cdprecorder.capture.stacks import Stacks
from cdprecorder.capture.target import Handlers, Target
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import CallEnded, CallStarted, CallStatus, CallTraced, Json

_STATUSES: dict[str, CallStatus] = {"Completed": "completed", "Canceled": "cancelled"}


@dataclass
class _Running:
    number: int
    tab: str
    frame: str
    name: str
    at: float
    traced: bool = False
    in_polyfill: bool = False
    ended: list[CallEnded] = field(default_factory=list)


def _parsed(text: Json) -> Json:
    try:
        return json.loads(text) if isinstance(text, str) else text
    except (ValueError, RecursionError):
        return text


class CallTracker:
    def __init__(self, writer: Sink, stacks: Stacks) -> None:
        self._writer, self._stacks = writer, stacks
        self.setting_up = False
        self.last_activity = self.last_started = -1.0
        self.by_the_agent = 0
        self._numbers: dict[str, int] = {}  # by invocation id, or by mark for a polyfill's call
        self._running: dict[str, _Running] = {}
        self._expected: dict[tuple[str, str], list[CallEnded]] = {}
        self._early_responses: dict[str, Params] = {}
        # By ticket: the tool that is asked for, and the call that asks, or None for the page's other code.
        self._callers: dict[str, tuple[str, int | None]] = {}
        self._names: dict[str, str] = {}  # by tool id, of those that have gone too
        self.events: Handlers = {
            "WebMCP.toolsAdded": self._learn_names,
            "WebMCP.toolInvoked": self._invoked,
            "WebMCP.toolResponded": self._responded,
        }
        self.reports: Handlers = {
            "entered": self._entered,
            "left": self._left,
            "nesting": self._nesting,
            "nestingOver": self._nesting_over,
        }

    def tool_code_is_running(self, tab: str) -> bool:
        return any(call.traced and call.tab == tab for call in self._running.values())

    def running_code(self) -> list[tuple[str, str, float]]:
        """The tab, frame and start of each call whose tool function has not returned."""
        return [(call.tab, call.frame, call.at) for call in self._running.values() if call.traced]

    def expect(self, frame: str, name: str) -> list[CallEnded]:
        """A list that will hold how the next call of this tool ends, as it was before redaction."""
        ended = self._expected[frame, name] = []
        return ended

    def forget(self, ended: list[CallEnded]) -> bool:
        """Stop expecting a call. False if it has already started."""
        before = len(self._expected)
        self._expected = {key: each for key, each in self._expected.items() if each is not ended}
        return len(self._expected) < before

    def refused(self, tab: str, params: Params, error: str, at: float) -> None:
        """Chrome sends no event for a call that it refuses, such as one to a tool that does not exist."""
        name = self._name_in(params)
        call = self._start(tab, str(params.get("frameId", "")), name, params.get("input"), at)
        self._writer.write(CallEnded(call=call.number, status="error", error=error, refused=True))

    def _learn_names(self, _: Target, params: Params) -> None:
        self._names |= {tool["toolId"]: tool["name"] for tool in params["tools"] if "toolId" in tool}

    def _name_in(self, params: Params) -> str:
        identity = str(params.get("toolId"))
        return str(params.get("toolName") or self._names.get(identity, identity))

    def responded_to_client(self, params: Params) -> None:
        """Only the caller is told that a navigation to another origin cut its call off."""
        if "cross-origin" in params.get("errorText", "") and params["invocationId"] in self._running:
            self._responded(None, params)

    def _start(self, tab: str, frame: str, name: str, given: Json, at: float = 0) -> _Running:
        number = self._writer.next_number(CallStarted)
        ticket = next((ticket for ticket, (asked, _) in self._callers.items() if asked == name), None)
        parent = self._callers.pop(ticket)[1] if ticket else None
        self.by_the_agent += not (parent or self.setting_up)
        self._writer.write(
            CallStarted(
                at=at,
                number=number,
                name=name,
                input=given,
                tab=tab,
                frame=frame,
                parent=parent,
                setup=self.setting_up,
                by_page=bool(ticket) and not parent,
            )
        )
        self.last_activity = self._writer.now()
        if not parent:
            self.last_started = self.last_activity
            self._stacks.step_begins(at or self.last_activity)
        return _Running(
            number, tab, frame, name, self.last_activity, ended=self._expected.pop((frame, name), [])
        )

    def _track(self, key: str, call: _Running) -> _Running:
        self._running[key], self._numbers[key] = call, call.number
        return call

    def _invoked(self, target: Target, params: Params) -> None:
        key, name = params["invocationId"], self._name_in(params)
        self._track(
            key, self._start(target.tab, params.get("frameId", ""), name, _parsed(params.get("input")))
        )
        if early := self._early_responses.pop(key, None):
            self._responded(target, early)

    def _responded(self, _: Target | None, params: Params) -> None:
        key = params["invocationId"]
        if key not in self._numbers:
            self._early_responses[key] = params
            return
        status = _STATUSES.get(params["status"], "error")
        thrown = describe(params["exception"]).partition("\n    at ")[0] if "exception" in params else ""
        self._end(key, status, params.get("output"), params.get("errorText") or thrown)

    def _end(self, key: str, status: CallStatus, output: Json, error: str) -> None:
        self.last_activity = self._writer.now()
        problem = error if status == "error" else None
        ended = CallEnded(call=self._numbers[key], status=status, output=output, error=problem)
        if call := self._running.pop(key, None):
            call.ended.append(copy(ended))
        self._writer.write(ended)

    def _entered(self, target: Target, report: Params) -> None:
        """The tool's function has started. A polyfill that hands its tools to Chrome reports it twice."""
        frame, name, polyfill = report["frameId"], report["name"], bool(report.get("polyfill"))
        same_tool = [call for call in self._running.values() if (call.frame, call.name) == (frame, name)]
        if polyfill:
            call = next((call for call in same_tool if not call.in_polyfill), None)
            call = call or self._track(
                report["mark"], self._start(target.tab, frame, name, report.get("input"))
            )
            call.in_polyfill = True
        elif not (call := next((call for call in reversed(same_tool) if not call.traced), None)):
            return
        self._stacks.call_of_mark[report["mark"]] = call.number
        if not call.traced:
            call.traced = True
            self._writer.write(CallTraced(call=call.number))

    def _left(self, _: Target, report: Params) -> None:
        if report["mark"] in self._running:
            status: CallStatus = "error" if "error" in report else "completed"
            self._end(report["mark"], status, _parsed(report.get("output")), report.get("error", ""))

    def _nesting(self, _: Target, report: Params) -> None:
        stack = self._stacks.read(report["stackTrace"])
        if stack and (stack.call or not (stack.evaluated or stack.cut)):
            self._callers[report["ticket"]] = report["name"], stack.call

    def _nesting_over(self, _: Target, report: Params) -> None:
        self._callers.pop(report["ticket"], None)
