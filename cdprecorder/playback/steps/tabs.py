"""Which tab of the replay stands for which of the recording."""

from collections import deque
from collections.abc import Callable

from cdprecorder.browser.tabs import new_tab
from cdprecorder.playback.steps.errors import Stuck
from cdprecorder.playback.steps.hands import Hands, ask
from cdprecorder.plumbing.event_loop import until
from replay.cassette.records import Action, Emulated, TargetOpened
from replay.trial.trial import Trial


class Tabs:
    def __init__(self, trial: Trial, hands: Hands) -> None:
        self._hands = hands
        pages = (each for each in trial.records(TargetOpened) if each.type == "page")
        self._openers = {each.target: each.opener for each in pages}
        # One that was made on a page is a step too, and is taken as that.
        steps = {action.at for action in trial.actions}
        self._settings = deque(each for each in trial.records(Emulated) if each.at not in steps)
        self._sized = {
            each.tab for each in trial.records(Emulated) if each.method.endswith("MetricsOverride")
        }
        self._live: dict[str, str] = {}

    async def turn_to(self, recorded: str, moment: float, patient: Callable[[], bool]) -> None:
        """With the size and the other settings that it had been given by `moment`."""
        hands = self._hands
        if recorded in self._live or (self._live and not recorded):
            hands.tab = self._live.get(recorded, hands.tab)
        else:
            hands.tab = self._live[recorded] = await self._open(recorded, patient)
            await hands.recording.claim(hands.tab)
            # Or only the tab in front would have a focus, and draw frames.
            await ask(hands.target, "Emulation.setFocusEmulationEnabled", {"enabled": True})
        for setting in [each for each in self._settings if each.tab == recorded and each.at <= moment]:
            self._settings.remove(setting)
            if setting.method.startswith("Emulation.") and isinstance(setting.arguments, dict):
                await hands.send(setting.method, setting.arguments)

    async def keep_size(self, action: Action) -> None:
        """A window that the agent never sized was as large as its browser made it."""
        if action.tab in self._sized or not (
            action.viewport and action.reached and action.reached.frame == action.tab
        ):
            return
        target, (width, height) = self._hands.target, action.viewport
        reply = await ask(target, "Runtime.evaluate", {"expression": "innerWidth + ' ' + innerHeight"})
        if reply and reply["result"].get("value") != f"{width} {height}":
            size = {"width": width, "height": height, "deviceScaleFactor": 0, "mobile": False}
            await ask(target, "Emulation.setDeviceMetricsOverride", size)

    async def _open(self, recorded: str, patient: Callable[[], bool]) -> str:
        recording = self._hands.recording
        observer, scope = recording.observer, recording.scope
        if not self._live and (first := next(iter(observer.tabs_of(scope)), None)):
            return first
        if (opener := self._openers.get(recorded)) not in self._live:
            scope.creating += 1
            tab = await new_tab(observer.connection, scope.home)
            recording.created_tab(tab, "about:blank")
            return tab
        # The popups of a tab are told apart by the order in which it opened them.
        place = [tab for tab, by in self._openers.items() if by == opener].index(recorded)

        def popups() -> list[str]:
            return [tab for tab, by in self._hands.capture.openers.items() if by == self._live[opener or ""]]

        await until(lambda: len(popups()) > place or not patient(), None)
        if len(popups()) <= place:
            raise Stuck("the page has not opened the tab that this step was taken in")
        return popups()[place]
