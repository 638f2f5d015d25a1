"""The tools on offer. Chrome does not say when a document takes its tools with it, so we do."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from cdprecorder.capture.frames import FrameTracker
from cdprecorder.capture.sink import Sink
from cdprecorder.capture.stacks import page_frame
from cdprecorder.capture.target import Handlers, Target, Then
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import Gap, Json, ToolAdded, ToolRemoved

WEBMCP_OFF = "WebMCP is off in this browser; start it with --enable-features=WebMCP"


@dataclass
class Offered:
    target: Target
    frame: str
    is_form: bool
    definition: Params
    native: bool  # Chrome knows of it, so Chrome reports its calls
    since: float
    id: str | None = None  # by which a newer Chrome wants it called

    def evaluate(self, script: str, then: Then | None = None) -> None:
        """In the page's own world, in the tool's frame."""
        self.target.evaluate(script, self.target.page_contexts.get(self.frame), then)


class ToolTracker:
    def __init__(self, writer: Sink, frames: FrameTracker, warn: Callable[[str], None]) -> None:
        self._writer, self._frames, self._warn = writer, frames, warn
        self.offered: dict[tuple[str, str], Offered] = {}  # by frame and name
        self._navigation_started: dict[str, float] = {}
        self._unlisted: dict[str, str] = {}  # frames whose earlier tools we still wait for, with their tabs
        self._off = False
        self._output_schemas: dict[tuple[str, str], Json] = {}  # of tools that are being registered
        self.ever_offered: dict[str, Params] = {}  # the first definition of each name
        self.last_change = self.last_removal = -1.0
        self.events: Handlers = {
            "WebMCP.toolsAdded": self._added,
            "WebMCP.toolsRemoved": self._removed,
            "Page.frameStartedNavigating": self._navigating,
            "Page.frameNavigated": self._navigated,
            "Page.frameDetached": self._detached,
        }
        self.reports: Handlers = {
            "tool": self._reported,
            "toolRemoved": self._reported_gone,
            "outputSchema": self._output_schema_reported,
            "webmcpOff": lambda *_: self.webmcp_is_off(),
            "insecure": self._insecure,
            "unwatched": self._unwatched,
            "listing": lambda target, report: self._unlisted.update({report["frameId"]: target.tab}),
            "listed": self._listed,
        }

    def target_closed(self, target: Target) -> None:
        self._remove(key for key, tool in self.offered.items() if tool.target is target)

    def wrap_up(self) -> None:
        reason = "Chrome did not list the tools of a frame that was already open"
        for tab in set(self._unlisted.values()):
            self._writer.write(Gap(subjects=["tools"], reason=reason, tab=tab))

    def _listed(self, _: Target, report: Params) -> None:
        self._unlisted.pop(report["frameId"], None)

    def webmcp_is_off(self) -> None:
        if not self._off:
            self._off = True
            self._warn(WEBMCP_OFF)
            self._writer.write(Gap(subjects=["tools", "calls"], reason=WEBMCP_OFF))

    def _insecure(self, _: Target, report: Params) -> None:
        self._warn(f"WebMCP does not exist on {report['origin']}, which is not secure; see --secure-origin")

    def _unwatched(self, target: Target, _: Params) -> None:
        reason = "the page's WebMCP polyfill could not be watched"
        self._writer.write(Gap(subjects=["tools", "calls"], reason=reason, tab=target.tab))

    def _added(self, target: Target, params: Params) -> None:
        for tool in params["tools"]:
            self._add(target, tool, native=True)

    def _reported(self, target: Target, report: Params) -> None:
        """From the page: a polyfill's tool, or one that a frame registered before we came."""
        known = self.offered.get((report["frameId"], report["name"]))
        if not (known and known.native):
            self._add(target, report, native=not report.get("polyfill"))

    def _output_schema_reported(self, _: Target, report: Params) -> None:
        self._output_schemas[report["frameId"], report["name"]] = report["schema"]

    def _add(self, target: Target, tool: Params, *, native: bool) -> None:
        key = tool["frameId"], tool["name"]
        definition = {name: tool.get(name) for name in ("name", "description", "inputSchema", "annotations")}
        known, is_form = self.offered.get(key), "backendNodeId" in tool
        self.offered[key] = Offered(
            target, key[0], is_form, definition, native, self._writer.now(), tool.get("toolId")
        )
        self.ever_offered.setdefault(key[1], definition)
        output_schema = self._output_schemas.pop(key, None)
        if known and known.definition == definition:
            return
        self.last_change = self._writer.now()
        source = page_frame(tool.get("stackTrace"))
        self._writer.write(
            ToolAdded(
                name=tool["name"],
                tab=target.tab,
                frame=tool["frameId"],
                description=str(tool.get("description") or ""),
                input_schema=tool.get("inputSchema"),
                output_schema=tool.get("outputSchema", output_schema),
                annotations=tool.get("annotations") or {},
                kind="form" if is_form else "script" if native else "polyfill",
                script=source["url"] if source else None,
                line=source["lineNumber"] + 1 if source else None,
            )
        )

    def _removed(self, _: Target, params: Params) -> None:
        self._remove((tool["frameId"], tool["name"]) for tool in params["tools"])

    def _reported_gone(self, _: Target, report: Params) -> None:
        self._remove([(report["frameId"], report["name"])])

    def _navigating(self, _: Target, params: Params) -> None:
        self._navigation_started[params["frameId"]] = self._writer.now()

    def _navigated(self, _: Target, params: Params) -> None:
        frame = params["frame"]["id"]
        started = self._navigation_started.pop(frame, None)
        # A page that comes back from the cache announces its tools before it is announced itself.
        restored = started is not None and params.get("type") == "BackForwardCacheRestore"
        before = started if restored and started else self._writer.now()
        gone = set(self._frames.within(frame))
        self._remove(key for key, tool in self.offered.items() if key[0] in gone and tool.since < before)

    def _detached(self, target: Target, params: Params) -> None:
        gone = set(self._frames.within(params["frameId"]))
        self._remove(key for key, tool in self.offered.items() if key[0] in gone and tool.target is target)

    def _remove(self, keys: Iterable[tuple[str, str]]) -> None:
        for frame, name in list(keys):
            if self.offered.pop((frame, name), None):
                self.last_change = self.last_removal = self._writer.now()
                self._writer.write(ToolRemoved(name=name, frame=frame))
