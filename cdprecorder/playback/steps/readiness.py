"""Waiting until the page is as ready as it was when a step was recorded.

Recorded times only say when to give up. Whatever fails to come is left for the diff to report.
"""

import asyncio
import re
from collections import Counter

from cdprecorder.browser.tabs import LOAD_SECONDS
from cdprecorder.playback.steps.arrivals import Arrivals
from cdprecorder.playback.steps.hands import Hands, ask
from cdprecorder.playback.steps.timers import Timers
from cdprecorder.playback.steps.trees import LiveTrees, RecordedTrees, Tree
from cdprecorder.plumbing.event_loop import until
from replay.trial.dom.tree import Text
from replay.trial.steps import Step, end_of
from replay.trial.trial import Trial

_WORD = re.compile(r"(?<![\w-])[^\W\d_]{2,}(?![\w-])")
_GRACE_SECONDS = 1.5  # for a page that is slower than it was
_REACTION_SECONDS = 0.75  # what a page does later than this after a step or a response, it does by itself
_NOTICE_SECONDS = 10.0
_POLL_SECONDS = 0.02


def _texts(tree: Tree | None) -> list[str]:
    shown = (each for each in tree.elements.values() if each.visible) if tree else ()
    return [child.data for each in shown for child in each.children if type(child) is Text]


def _words(tree: Tree | None) -> Counter[str]:
    words = Counter(_WORD.findall(" ".join(_texts(tree))))
    del words["redacted"]
    return words


def _size(tree: Tree | None) -> int:
    return len(tree.elements) if tree else 0


class Readiness:
    def __init__(self, trial: Trial, hands: Hands, then: RecordedTrees, now: LiveTrees) -> None:
        self._hands, self._then, self._live = hands, then, now
        self._arrivals, self._now = Arrivals(trial, hands.capture), hands.capture.writer.now
        self._timers = Timers(trial, hands)
        self._ended_then = self._began = self._ended = 0.0  # of the last step
        self._brought: set[str] = set()  # the texts that steps brought up in the recording
        self._astray: set[str] = set()  # words that already differ, as those of a random tip do
        self._words: dict[str, Counter[str]] = {}  # by recorded tab, as the last step there found them

    def opened(self) -> None:
        self._ended = self._now()

    def stepped(self, step: Step, began: float) -> None:
        self._ended_then, self._began, self._ended = end_of(step), began, self._now()
        self._timers.stepped(step, began)

    async def wait(self, tab: str, moment: float) -> None:
        """For what the recorded `tab` had by `moment`. It leaves the recorded trees at that moment."""
        await self._for_arrivals(moment)
        last_cause = max(self._ended_then, self._arrivals.last_expected)
        earlier = set(_texts(self._then.frames.get(tab)))
        self._then.advance(min(last_cause + _REACTION_SECONDS, moment))
        soon = _words(self._then.frames.get(tab))
        self._brought |= set(_texts(self._then.frames.get(tab))) - earlier
        self._then.advance(moment)
        before, words = self._words.get(tab, Counter()), _words(self._then.frames.get(tab))
        self._words[tab] = words
        pause = max(min(moment - last_cause, _REACTION_SECONDS), 0)
        self._timers.answered(self._arrivals.last_expected, self._arrivals.last_progress)
        await self._timers.wait(moment)
        least = {word: count for word, count in (soon & words).items() if count > before[word]}
        most = {word: count for word in before if (count := max(soon[word], words[word])) < before[word]}
        for word in self._astray:
            least.pop(word, None)
            most.pop(word, None)
        await self._for_words(least, most, pause + _GRACE_SECONDS / 3)
        now = _words(self._live.of(self._hands.tab))
        self._astray = set((words - now) + (now - words))

    async def wait_for_the_end(self, tab: str, moment: float) -> None:
        """The last page is compared, so what came late must have come, and a passing notice must have gone."""
        await self.wait(tab, moment)
        final = self._words[tab]
        tail = min(moment - max(self._ended_then, self._arrivals.last_expected), _NOTICE_SECONDS)
        as_recorded = max(self._ended, self._arrivals.last_progress) + tail
        if final - _words(self._live.of(self._hands.tab)):
            await self._for_timers(as_recorded)
        passing = {text for text in self._brought if not final.keys() >= set(_WORD.findall(text))}

        async def lingers() -> bool:
            if not passing.isdisjoint(_texts(live := await self._synced())):
                return True
            # What has no words, such as a highlight, may be on a timer of any step's.
            return _size(live) > _size(self._then.frames.get(tab)) and any(
                due <= as_recorded + _GRACE_SECONDS for due in await self._dues(since=0)
            )

        if not await lingers():
            return
        # A timer that had not run by the recording's end may take away a notice that must still be there.
        unrun = (due - _GRACE_SECONDS for due in await self._dues() if due > as_recorded)
        deadline = min([self._now() + _NOTICE_SECONDS, *(max(each, as_recorded) for each in unrun)])
        while self._now() < deadline and await lingers():
            await asyncio.sleep(5 * _POLL_SECONDS)

    async def _synced(self) -> Tree | None:
        if not (target := self._hands.capture.targets.get(self._hands.tab)):
            return None
        self._hands.capture.sync_target(target, lambda: None)
        await ask(target, "Runtime.evaluate", {"expression": "0"})
        return self._live.of(target.id)

    async def _for_arrivals(self, moment: float) -> None:
        arrivals = self._arrivals
        arrivals.expect_until(moment)
        patience = max(arrivals.last_expected - self._ended_then, 0) + _GRACE_SECONDS
        patience += arrivals.head_start(self._ended_then)

        def is_hopeless() -> bool:
            quiet = self._now() - max(self._ended, arrivals.last_progress)
            limit = _REACTION_SECONDS if arrivals.lacks_only_repeats else patience
            return quiet > limit and not arrivals.under_way(LOAD_SECONDS)

        await until(lambda: arrivals.complete or is_hopeless(), None)
        arrivals.forgive()

    async def _for_timers(self, deadline: float) -> None:
        """Those that the last step set, however long, if they had had the time to run."""
        while self._now() < deadline and (dues := [due for due in await self._dues() if due <= deadline]):
            await asyncio.sleep(max(max(dues) - self._now(), 0) + _POLL_SECONDS / 4)

    async def _dues(self, since: float | None = None) -> list[float]:
        """When each timer is due of the last step's, or of all that steps have set `since`."""
        since = self._began if since is None else since
        return [
            each.due for each in await self._timers.pending() if each.began >= since and not each.is_frame
        ]

    async def _for_words(self, least: dict[str, int], most: dict[str, int], patience: float) -> None:
        """Until the words that the last step brought are there, and those that it took away have gone."""
        deadline, fewest = self._now() + patience, len(least) + len(most)
        while fewest and self._hands.tab in self._hands.capture.targets:
            words = _words(await self._synced())
            wrong = sum(words[each] < count for each, count in least.items())
            wrong += sum(words[each] > count for each, count in most.items())
            if wrong < fewest:
                deadline, fewest = self._now() + patience, wrong
            if not wrong or self._now() > deadline:
                return
            await asyncio.sleep(_POLL_SECONDS)
