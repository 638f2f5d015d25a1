"""Real input to one tab at a time, written to the new cassette just as an agent's would be."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from cdprecorder.browser.tabs import LOAD_SECONDS
from cdprecorder.capture.actions.moves import Move, move, read_move
from cdprecorder.capture.capture import Capture
from cdprecorder.capture.target import Target
from cdprecorder.playback.steps.errors import Stuck
from cdprecorder.playback.steps.keys import has_key, key_event, modifier_bits
from cdprecorder.plumbing.cdp import Params
from cdprecorder.recording.recording import Recording

Point = tuple[float, float]
_MOST_CLICKS = 100
_BUTTON_BITS = {"left": 1, "right": 2, "middle": 4, "back": 8, "forward": 16}


async def ask(target: Target, method: str, params: Params) -> Params | None:
    """None if the command failed."""
    reply: asyncio.Future[Params | None] = asyncio.get_running_loop().create_future()
    target.post(method, params, lambda result: None if reply.done() else reply.set_result(result))
    try:
        return await asyncio.wait_for(reply, LOAD_SECONDS)
    except TimeoutError:
        raise Stuck(f"the page gave no answer in {LOAD_SECONDS} s") from None


class Hands:
    def __init__(self, recording: Recording, tab: str = "") -> None:
        assert recording.capture
        self.recording, self.tab = recording, tab
        self.capture: Capture = recording.capture
        self._held: list[str] = []
        self._in_turn = asyncio.Lock()

    @property
    def target(self) -> Target:
        if not (target := self.capture.targets.get(self.tab)) or target.crashed:
            raise Stuck("its tab has closed or crashed")
        return target

    @asynccontextmanager
    async def moving(
        self, made: Move | None, method: str = "", params: Params | None = None
    ) -> AsyncIterator[None]:
        """What is done inside is recorded as that move."""
        actions = self.capture.actions
        if made:
            async with self._in_turn:  # moves that are sent at once keep their order
                await self.recording.before_step(self.tab, made)
        draft = actions.moved(self.tab, method, made, self.capture.writer.now(), params) if made else None
        try:
            yield
        finally:
            if draft:
                actions.answered(draft)

    def start_anew(self) -> None:
        """What is typed next is recorded apart from what was typed last."""
        actions = self.capture.actions
        if draft := actions.moved(self.tab, "", move("lead-in", "focus"), self.capture.writer.now()):
            actions.answered(draft)

    async def send(self, method: str, params: Params) -> Params | None:
        # A key or a button can close its tab before it is released.
        if not (target := self.capture.targets.get(self.tab)):
            return None
        async with self.moving(read_move(method, params), method, params):
            return await ask(target, method, params)

    @asynccontextmanager
    async def holding(self, modifiers: Sequence[str]) -> AsyncIterator[None]:
        for key in modifiers:
            self._held.append(key)
            await self._key(key, down=True)
        yield
        while self._held:
            await self._key(self._held.pop(), down=False)

    async def press(self, key: str) -> None:
        await self._key(key, down=True)
        await self._key(key, down=False)

    async def type(self, text: str, *, by_keys: bool) -> None:
        for piece in text if by_keys else [text]:
            await (
                self.press(piece)
                if by_keys and has_key(piece)
                else self.send("Input.insertText", {"text": piece})
            )

    async def _key(self, key: str, *, down: bool) -> None:
        await self.send("Input.dispatchKeyEvent", key_event(key, self._held, down=down))

    async def move_to(self, point: Point, button: str = "none") -> None:
        """`button` is the one that is down."""
        if button == "touch":
            await self._touch("touchMove", point)
        else:
            await self._mouse("mouseMoved", point, button=button, buttons=_BUTTON_BITS.get(button, 0))

    async def click(self, point: Point, button: str, times: int) -> None:
        """All is sent at once, or a busy page would take a double click for two clicks."""
        counts = range(1, min(times, _MOST_CLICKS) + 1)
        await asyncio.gather(
            *(half(point, button, count) for count in counts for half in (self.down, self.up))
        )

    async def down(self, point: Point, button: str, count: int = 1) -> None:
        if button == "touch":
            await self._touch("touchStart", point)
        else:
            await self._mouse(
                "mousePressed", point, button=button, buttons=_BUTTON_BITS[button], clickCount=count
            )

    async def up(self, point: Point, button: str, count: int = 1) -> None:
        if button == "touch":
            await self._touch("touchEnd")
        else:
            await self._mouse("mouseReleased", point, button=button, buttons=0, clickCount=count)

    async def wheel(self, point: Point, distance: Point) -> None:
        await self._mouse("mouseWheel", point, deltaX=distance[0], deltaY=distance[1])

    async def _mouse(self, kind: str, point: Point, **more: object) -> None:
        event = {"type": kind, "x": point[0], "y": point[1], "modifiers": modifier_bits(self._held), **more}
        await self.send("Input.dispatchMouseEvent", event)

    async def _touch(self, kind: str, *points: Point) -> None:
        touches = [{"x": x, "y": y} for x, y in points]
        event = {"type": kind, "touchPoints": touches, "modifiers": modifier_bits(self._held)}
        await self.send("Input.dispatchTouchEvent", event)
