"""The state that one step left is reported before the next can change it, whichever frame that reaches."""

import asyncio
from contextlib import suppress
from functools import partial

from cdprecorder.capture.actions.moves import Move
from cdprecorder.capture.capture import Capture
from cdprecorder.capture.target import Target

_LONGEST_WAIT_SECONDS = 0.25  # a page that hangs must still be left


class StepBoundaries:
    def __init__(self) -> None:
        self._last_tab = ""
        self._unanswered: set[Target] = set()  # each is waited for only once

    async def before(self, capture: Capture, tab: str, made: Move | None) -> None:
        if made and not capture.actions.may_begin_a_step(tab, made):
            return
        tabs, self._last_tab = {tab, self._last_tab}, tab or self._last_tab
        targets = [
            target
            for target in capture.targets.values()
            if target.has_frames and target.tab in tabs and not capture.dialogs.is_open(target.tab)
        ]
        frames = [frame for target in targets for frame in target.our_contexts]
        reports_by_itself = frames == [tab] and (not made or made.is_announced)
        if capture.stacks.has_steps and not reports_by_itself:
            await self._sync(capture, [target for target in targets if target not in self._unanswered])

    async def _sync(self, capture: Capture, targets: list[Target]) -> None:
        answers = {target: asyncio.Event() for target in targets}
        self._unanswered.update(targets)
        for target, answer in answers.items():
            capture.sync_target(target, partial(self._answered, target, answer))
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_WAIT_SECONDS):
                for answer in answers.values():
                    await answer.wait()

    def _answered(self, target: Target, answer: asyncio.Event) -> None:
        self._unanswered.discard(target)
        answer.set()
