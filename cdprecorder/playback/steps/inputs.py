"""Each kind of step that is taken on an element, with the pointer or the keyboard."""

import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from cdprecorder.capture.actions.moves import move
from cdprecorder.playback.steps.elements import Elements, Found, Wanted
from cdprecorder.playback.steps.errors import Stuck
from cdprecorder.playback.steps.hands import Hands, Point, ask
from replay.cassette.records import Action, Json

T = TypeVar("T")
_INSIST_SECONDS = 0.5  # after which what covers an element is taken to be a bar that stays
_RESTLESS_SECONDS = 2.0  # after which an element that still moves is hit where it is
_PASSING_SECONDS = 1.0  # of search for what the pointer only happened to be over
_ROUNDING = 0.1  # of a pixel
_UNKNOWN = "the recording does not say which element it reached"


@dataclass
class Inputs:
    """For one action."""

    action: Action
    hands: Hands
    elements: Elements
    patient: Callable[[], bool]
    fill: Callable[[str, str], str]  # gives a text of the recording as it is to be given to that origin
    same_pages: bool  # as were recorded, so that a point means what it meant

    def __post_init__(self) -> None:
        self._wanted = self.elements.wanted(self.action.reached)
        self._began = self.hands.capture.writer.now()

    @property
    def _waited(self) -> float:
        return self.hands.capture.writer.now() - self._began

    async def _ready(self, check: Callable[[Found], Awaitable[T]]) -> tuple[Found, T]:
        if not self._wanted:
            raise Stuck(_UNKNOWN)
        return await self.elements.when_ready(self._wanted, check, self.patient)

    async def _aim(self) -> Point:
        """Leaves the pointer there."""
        action, wanted = self.action, self._wanted
        if not wanted and self.same_pages and action.path:
            await self._approach(action.path[0])
            return action.path[0]

        async def under_pointer(found: Found) -> Point:
            how = {"insist": self._waited > _INSIST_SECONDS, "still": self._waited < _RESTLESS_SECONDS}
            point = await found.point(
                action.reached, None, scroll=True, enabled=bool(wanted and wanted.was_enabled), **how
            )
            await self._approach(point := self._exact(point))
            # The pointer's coming can itself move the element, or cover it.
            if (again := self._exact(await found.point(action.reached))) != point:
                await self._approach(again)
            return again

        def is_patient() -> bool:
            return self._waited < _INSIST_SECONDS and self.patient()

        if wanted:
            with suppress(Stuck):
                return (await self.elements.when_ready(wanted, under_pointer, is_patient))[1]
            await self._approach(action.path[0])  # it may have been the pointer's coming that showed it
        return (await self._ready(under_pointer))[1]

    def _exact(self, point: Point) -> Point:
        """A place within an element is recorded rounded, which can put it in the next pixel."""
        return next((each for each in self.action.path[:1] if math.dist(each, point) < _ROUNDING), point)

    async def _approach(self, point: Point) -> None:
        if self.action.button != "touch":
            await self.hands.move_to(point)

    async def _in_passing(self, *, scroll: bool) -> Point | None:
        """A hover or a wheel commits to nothing, so without its element the recorded point will do."""
        if self._wanted:
            with suppress(Stuck):
                _, point = await self.elements.when_ready(
                    self._wanted,
                    lambda found: found.point(self.action.reached, scroll=scroll),
                    lambda: scroll and self._waited < _PASSING_SECONDS,
                )
                return point
        return self.action.path[-1] if self.action.path else None

    async def click(self) -> None:
        action, hands = self.action, self.hands
        if not action.path:  # a script's
            found, _ = await self._ready(lambda found: found.call("state", False))
            async with hands.moving(move("whole", "script")):
                await found.call("click")
            return
        point = await self._aim()
        async with hands.holding(action.modifiers):
            await hands.click(point, action.button, action.count)

    async def drag(self) -> None:
        action, hands = self.action, self.hands
        destination, place = self._destination(), None
        if destination:  # nothing is picked up that cannot be put down
            place, _ = await self.elements.when_ready(
                destination, lambda found: found.call("state", False), self.patient
            )
        point = start = await self._aim()
        async with hands.holding(action.modifiers):
            await hands.down(start, action.button)
            for x, y in action.path[1:]:
                point = x + start[0] - action.path[0][0], y + start[1] - action.path[0][1]
                await hands.move_to(point, action.button)
            if destination and place:
                try:
                    point = await self._over(destination, place)
                except Stuck:
                    if not self.same_pages:
                        raise  # with the button still down, so that nothing is dropped
            await hands.move_to(point, action.button)  # a page hears `dragover` only from the second move
            await hands.up(point, action.button)

    def _destination(self) -> Wanted | None:
        """None if only the way counts: it ended on itself, as what follows the pointer does, or on what holds it."""
        dropped, source = self.action.dropped, self._wanted
        if not (dropped and source and (wanted := self.elements.wanted(dropped))):
            return None
        pair = source.element, wanted.element
        return None if any(a is b or a in b.elements() for a, b in (pair, pair[::-1])) else wanted

    async def _over(self, destination: Wanted, place: Found) -> Point:
        try:
            point = await place.point(self.action.dropped, scroll=True)
        except Stuck:  # it has been drawn again, as the items of a list that is being sorted are
            _, point = await self.elements.when_ready(
                destination,
                lambda found: found.point(self.action.dropped, scroll=True),
                lambda: self._waited < _RESTLESS_SECONDS,
            )
        await self.hands.move_to(point, self.action.button)
        return point

    async def hover(self) -> None:
        if point := await self._in_passing(scroll=True):
            *way, (x, y) = self.action.path or [point]
            for each in way:
                await self.hands.move_to((each[0] + point[0] - x, each[1] + point[1] - y))
            await self.hands.move_to(point)

    async def scroll(self) -> None:
        """Without a distance a client scrolled something into view, as the next step will if it needs to."""
        if self.action.distance and (point := await self._in_passing(scroll=False)):
            await self.hands.move_to(point)
            async with self.hands.holding(self.action.modifiers):
                await self.hands.wheel(point, self.action.distance)

    async def _focused(self) -> tuple[Found, Json]:
        action, enabled = self.action, bool(self._wanted and self._wanted.was_enabled)

        async def with_focus(found: Found) -> Json:
            state = await found.call("state", enabled)
            if action.replaces or not state["focused"]:
                async with self.hands.moving(move("lead-in", "focus")):
                    await found.call("focus", action.replaces)
            elif action.kind == "type":
                self.hands.start_anew()
            return state

        return await self._ready(with_focus)

    async def focus(self) -> None:
        if self._wanted:
            await self._focused()

    async def type(self) -> None:
        found, state = await self._focused()
        text = self.fill(self.action.text, found.origin)
        # To empty a field with a key would be another step: a `press`.
        if self.action.replaces and (state["whole"] or (state["field"] and not text)):
            async with self.hands.moving(move("lead-in", "focus")):
                await found.call("set", text)
        elif text:
            await self.hands.type(text, by_keys=not self.action.inserted)
        elif self.action.replaces:
            await self.hands.press("Delete")

    async def press(self) -> None:
        action = self.action
        # No page hears the keys that go to the browser's own list of options.
        origin = (await self._focused())[0].origin if self._wanted else ""
        key = action.text
        for modifier in action.modifiers:
            key = key.removeprefix(f"{modifier}+")
        async with self.hands.holding([each for each in action.modifiers if each != key]):
            if key:
                await self.hands.press(self.fill(key, origin))

    async def select(self) -> None:
        async def offered(found: Found) -> str:
            await found.call("state", True)
            await found.call("offers", label := self.fill(self.action.text, found.origin))
            return label

        found, label = await self._ready(offered)
        async with self.hands.moving(move("whole", "select")):
            await found.call("set", label)

    async def upload(self, files: list[Path]) -> None:
        found, handle = await self._ready(lambda found: found.call("element", by_value=False))
        async with self.hands.moving(move("whole", "upload", files=[each.name for each in files])):
            await ask(
                found.target, "DOM.setFileInputFiles", {"objectId": handle, "files": list(map(str, files))}
            )
