"""Frames and their navigation."""

from collections.abc import Iterator

from cdprecorder.capture.sink import Sink
from cdprecorder.capture.target import Handlers, Target
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import FrameRemoved, Navigated
from replay.text.urls import origin_of

WORLD = "cdprecorder"


def subtrees(reply: Params | None) -> Iterator[Params]:
    """Each frame's part of a reply that holds a `frameTree`."""
    if reply:
        yield reply["frameTree"]
        for child in reply["frameTree"].get("childFrames", ()):
            yield from subtrees({"frameTree": child})


class FrameTracker:
    def __init__(self, writer: Sink) -> None:
        self._writer = writer
        self._urls: dict[str, str] = {}
        self._parents: dict[str, str] = {}
        # Of every frame so far: one that has gone may still send a request.
        self.owners: dict[str, Target] = {}
        self.loading: set[str] = set()
        self.arriving: dict[str, str] = {}  # the tab of each inner frame whose next document is on its way
        self.events: Handlers = {
            "Page.frameStartedNavigating": self._set_out,
            "Page.frameRequestedNavigation": self._will_load,
            "Page.frameStoppedLoading": self._stopped,
            "Page.frameAttached": self._attached,
            "Page.frameNavigated": lambda target, params: self._navigated(target, params["frame"]),
            "Page.navigatedWithinDocument": self._moved,
            "Page.frameDetached": self._detached,
            "Runtime.executionContextCreated": self._context_created,
            "Runtime.executionContextDestroyed": self._context_destroyed,
            "Runtime.executionContextsCleared": self._contexts_cleared,
        }

    def seed(self, target: Target, reply: Params | None) -> None:
        """Take in the frames that were there before we were."""
        for frame in (tree["frame"] for tree in subtrees(reply)):
            if frame["id"] not in self._urls and ":" in frame["url"][1:]:
                self._navigated(target, frame)

    def origin(self, frame: str | None) -> str:
        """A blank or `srcdoc` frame has its parent's origin."""
        while frame:
            if origin := origin_of(self._urls.get(frame, "")):
                return origin
            frame = self._parents.get(frame)
        return ""

    def has_page(self, frame: str) -> bool:
        return self._urls.get(frame, "about:blank") != "about:blank"

    def origins(self) -> set[str]:
        return set(map(origin_of, self._urls.values()))

    def within(self, frame: str) -> Iterator[str]:
        """The frame and all that it holds."""
        yield frame
        for child in [child for child, parent in self._parents.items() if parent == frame]:
            yield from self.within(child)

    def _will_load(self, _: Target, params: Params) -> None:
        if params.get("disposition") == "currentTab":
            self.loading.add(params["frameId"])

    def _set_out(self, target: Target, params: Params) -> None:
        if params["frameId"] != target.tab and "ameDocument" not in params["navigationType"]:
            self.arriving[params["frameId"]] = target.tab

    def _stopped(self, _: Target, params: Params) -> None:
        self.loading.discard(params["frameId"])
        self.arriving.pop(params["frameId"], None)

    def _attached(self, target: Target, params: Params) -> None:
        self.owners[params["frameId"]] = target
        self._parents[params["frameId"]] = params["parentFrameId"]

    def _navigated(self, target: Target, frame: Params) -> None:
        url = frame.get("unreachableUrl") or frame["url"] + frame.get("urlFragment", "")
        self._urls[frame["id"]], self.owners[frame["id"]] = url, target
        self.arriving.pop(frame["id"], None)
        if parent := frame.get("parentId"):
            self._parents[frame["id"]] = parent
        if frame["id"] == target.id:
            target.url = url
        self._writer.write(
            Navigated(
                tab=target.tab, frame=frame["id"], url=url, parent=parent, failed="unreachableUrl" in frame
            )
        )

    def _moved(self, target: Target, params: Params) -> None:
        frame, url = params["frameId"], params["url"]
        parent = self._parents.get(frame)
        self._writer.write(Navigated(tab=target.tab, frame=frame, url=url, parent=parent, same_document=True))

    def _detached(self, target: Target, params: Params) -> None:
        # A frame that moves to another process is swapped, and goes on there.
        if params.get("reason") != "swap":
            self.arriving.pop(params["frameId"], None)
            self._urls.pop(params["frameId"], None)
            self._parents.pop(params["frameId"], None)
            self._writer.write(FrameRemoved(tab=target.tab, frame=params["frameId"]))

    def _context_created(self, target: Target, params: Params) -> None:
        context = params["context"]
        if frame := context.get("auxData", {}).get("frameId"):
            target.frame_of_context[context["id"]] = frame
            if context.get("name") == WORLD:
                target.our_contexts[frame] = context["id"]
            elif context["auxData"].get("isDefault"):
                target.page_contexts[frame] = context["id"]

    def _context_destroyed(self, target: Target, params: Params) -> None:
        frame = target.frame_of_context.pop(params["executionContextId"], "")
        if target.our_contexts.get(frame) == params["executionContextId"]:
            del target.our_contexts[frame]

    def _contexts_cleared(self, target: Target, _: Params) -> None:
        target.frame_of_context.clear()
        target.our_contexts.clear()
