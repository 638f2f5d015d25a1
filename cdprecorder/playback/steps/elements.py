"""The live element of a step, in whichever frame, once it can take the step."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from functools import cache
from importlib.resources import files
from typing import NamedTuple, TypeVar

from cdprecorder.capture.target import Target
from cdprecorder.playback.steps.errors import Stuck
from cdprecorder.playback.steps.finding import Sought
from cdprecorder.playback.steps.hands import Hands, Point, ask
from cdprecorder.playback.steps.trees import LiveTrees, RecordedTrees
from replay.cassette.records import Json, Navigated, Reached
from replay.trial.dom.tree import Element
from replay.trial.trial import Trial

T = TypeVar("T")
_RETRY_SECONDS = 0.02


@cache
def _aim_script() -> str:
    return (files(__package__) / "aim.js").read_text("utf-8")


class Found(NamedTuple):
    sought: Sought
    target: Target
    context: int
    node: int
    origin: str  # of its document
    owner: "Found | None"  # the `<iframe>` that it is in

    async def call(self, function: str, *arguments: Json, by_value: bool = True) -> Json:
        """One of the functions in `aim.js`. Raises `Stuck` if that gives a reason."""
        script = f"{_aim_script()}\ncdprecorderAim(...{json.dumps([function, self.node, *arguments])})"
        params = {"expression": script, "contextId": self.context, "silent": True, "awaitPromise": True}
        reply = await ask(self.target, "Runtime.evaluate", {**params, "returnByValue": by_value})
        if not reply or "exceptionDetails" in reply:
            raise Stuck(f"{self.sought} has left the page")
        if reply["result"]["type"] == "string":
            raise Stuck(f"{self.sought} {reply['result']['value']}")
        return reply["result"].get("value" if by_value else "objectId")

    async def point(self, reached: Reached | None, within: Point | None = None, **how: bool) -> Point:
        """Where input reaches it, in the tab's viewport."""
        place = {"point": reached.point, "size": reached.size} if reached and reached.size else {}
        x, y = await self.call("point", {**place, **how, "within": within})
        return await self.owner.point(None, (x, y), **how) if self.owner else (x, y)

    async def frame(self) -> str:
        handle = await self.call("element", by_value=False)
        described = await ask(self.target, "DOM.describeNode", {"objectId": handle})
        self.target.post("Runtime.releaseObject", {"objectId": handle}, None)
        return str(described["node"].get("frameId", "")) if described else ""


class Wanted(NamedTuple):
    """An element of the recording, after the frames that lead to it."""

    chain: list[Sought]
    element: Element

    @property
    def was_enabled(self) -> bool:
        said = self.element.attributes
        return "disabled" not in said and "readonly" not in said and said.get("aria-disabled") != "true"


class Elements:
    def __init__(
        self,
        trial: Trial,
        hands: Hands,
        then: RecordedTrees,
        now: LiveTrees,
        reword: Callable[[str], str],
        allow: Callable[[str], None],
    ) -> None:
        self._hands, self._then, self._now, self._reword = hands, then, now, reword
        self._allow = allow
        self._parents = {page.frame: page.parent for page in trial.records(Navigated) if page.parent}

    def wanted(self, reached: Reached | None) -> Wanted | None:
        """None if the recording does not hold it."""
        if not reached or not (tree := self._then.frames.get(reached.frame)):
            return None
        if not (element := tree.elements.get(reached.node)):
            return None
        chain, frame, seen = [Sought(tree, element, self._reword)], reached.frame, set()
        while parent := self._parents.get(frame):
            if frame in seen or not (owner := self._then.owner(frame, parent)):
                return None
            seen.add(frame)
            chain.insert(0, Sought(self._then.frames[parent], owner, self._reword))
            frame = parent
        return Wanted(chain, element)

    async def find(self, wanted: Wanted) -> Found:
        found, frame = None, self._hands.tab
        for sought in wanted.chain:
            frame = await found.frame() if found else frame
            target = self._hands.capture.frames.owners.get(frame)
            origin = await self._sync(target, frame) if target else None
            if not (target and origin and (tree := self._now.of(frame))):
                raise Stuck(f"{sought} is in a page or a frame that has not loaded")
            found = Found(sought, target, tree.context, sought.find(tree).id, origin, found)
        assert found
        self._allow(found.origin)
        return found

    async def frame(self, recorded: str, patient: Callable[[], bool]) -> str:
        """The live frame that stands for one inside the recorded page."""
        parent = self._parents.get(recorded, "")
        owner = self._then.owner(recorded, parent)
        if not (owner and (wanted := self.wanted(Reached(frame=parent, node=owner.id)))):
            raise Stuck("the recording does not say which frame it ran in")

        async def loaded(found: Found) -> str:
            target = self._hands.capture.frames.owners.get(frame := await found.frame())
            if not (target and await self._sync(target, frame) and frame in target.page_contexts):
                raise Stuck(f"{found.sought} has not loaded")
            return frame

        return (await self.when_ready(wanted, loaded, patient))[1]

    async def _sync(self, target: Target, frame: str) -> str | None:
        """Has the frame report its last changes, and gives its origin."""
        if not (context := target.our_contexts.get(frame)):
            return None
        script = {"expression": "cdprecorderSync.lightly(), origin", "contextId": context, "silent": True}
        reply = await ask(target, "Runtime.evaluate", script)
        return reply["result"].get("value") if reply else None

    async def when_ready(
        self, wanted: Wanted, check: Callable[[Found], Awaitable[T]], patient: Callable[[], bool]
    ) -> tuple[Found, T]:
        """The element is sought anew each time, since a page may draw it again."""
        while True:
            try:
                found = await self.find(wanted)
                return found, await check(found)
            except Stuck:
                if not patient():
                    raise
            await asyncio.sleep(_RETRY_SECONDS)
