"""Takes the steps of a plan in turn, each once the page is ready for it."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cdprecorder.capture.actions.moves import move
from cdprecorder.playback.calls import make_call
from cdprecorder.playback.plan import Plan
from cdprecorder.playback.steps.commands import Commands
from cdprecorder.playback.steps.dialogs import Dialogs
from cdprecorder.playback.steps.elements import Elements
from cdprecorder.playback.steps.errors import Stuck
from cdprecorder.playback.steps.hands import Hands
from cdprecorder.playback.steps.inputs import Inputs
from cdprecorder.playback.steps.readiness import Readiness
from cdprecorder.playback.steps.site_values import SiteValues
from cdprecorder.playback.steps.tabs import Tabs
from cdprecorder.playback.steps.trees import LiveTrees, RecordedTrees, Tree
from cdprecorder.playback.values import Translator
from cdprecorder.plumbing.event_loop import until
from cdprecorder.recording.driver import Driver
from replay.cassette.records import Action, Navigated, Phase
from replay.errors import InputError
from replay.text.urls import origin_of
from replay.trial.calls import Call
from replay.trial.steps import Step, end_of, moment_before, time_of
from replay.trial.trial import Trial
from replay.trial.wording import describe_action, verb_of

# `waiting`: the page is about to be given time for what came before the step. `before`: the step is about to be
# taken. `after`: it has been. After the last step comes `waiting` with no step.
Hook = Callable[[Literal["waiting", "before", "after"], Step | None], Awaitable[None]]

_PATIENCE_SECONDS = 5.0  # for an element, beyond the time that it took to come in the recording
_LONGEST_PAUSE = 25.0
_PROMPT_SECONDS = 0.5  # a call this soon after an action may be the page's own
_OWN_CALL_SECONDS = 2.0


@dataclass
class Performer:
    trial: Trial
    plan: Plan
    driver: Driver
    translator: Translator
    start: str  # the first page
    allow: Callable[[str], None]  # raises for a page that must not be used; a redirect can lead to one
    files: Mapping[str, Path]  # to upload, by name
    same_pages: bool  # the site is served from the recording
    hook: Hook = lambda _, __: asyncio.sleep(0)
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._hands = hands = Hands(self.driver.recording)
        self._then, self._now = RecordedTrees(self.trial), LiveTrees(hands.capture)
        self._tabs, self._commands = Tabs(self.trial, hands), Commands(hands)
        self._elements = Elements(self.trial, hands, self._then, self._now, self.translator.carry, self.allow)
        self._readiness = Readiness(self.trial, hands, self._then, self._now)
        dialogs = [step for step in self.plan.steps if isinstance(step, Action) and step.kind == "dialog"]
        self._dialogs = Dialogs(self.driver, dialogs, self.translator)
        self._values = SiteValues(self.trial, self.plan.steps, self.translator, hands.capture.writer.learn)
        self._steps = deque(self.plan.steps)  # still to take
        self._tab = next((step.tab for step in self.plan.steps if step.tab), "")  # the recorded one last used
        self._ended = 0.0  # of the last step, in the recording
        self._calls, self._acted, self._just_acted = 0, False, False
        self._phase: Phase = "agent"
        self._has_hooks = any(
            isinstance(step, Action) and self.trial.is_setup(step) for step in self.plan.steps
        )

    async def open(self) -> None:
        """As far as the first page."""
        pages, opening = self.trial.navigations, self.plan.opening
        await self._enter(self._phase_of(self.plan.steps[0]))
        self._tab = pages[0].tab if pages and not opening else self._tab
        await self._tabs.turn_to(self._tab, 0, lambda: False)
        self._hands.capture.actions.use(self._hands.tab)
        if self.start and not opening:
            await self.driver.recording.open_url(self.start)
        self._readiness.opened()
        while opening in self._steps:
            await self._take(self._steps.popleft())

    async def perform(self) -> list[str]:
        """Gives the lines that say why it stopped early, if it did."""
        for step in self._steps:
            try:
                await self._take(step)
            except InputError as error:
                raise InputError(*self._printable([str(error)])) from None
            except Stuck as stuck:
                what = f"call {step.name}" if isinstance(step, Call) else verb_of(step)
                lines = [f"stopped at {step.id} ({what}): {stuck.reason}"]
                return self._printable([*lines, *(f"  nearest: {each}" for each in stuck.nearest)])
        await self.hook("waiting", None)
        try:
            await self._enter("agent")
            if self._phase == "agent":
                await self._readiness.wait_for_the_end(self._tab, self.plan.end)
        except Stuck as stuck:
            return [f"after the last step, {stuck.reason}"]
        return []

    def _printable(self, lines: list[str]) -> list[str]:
        """They quote the live page, which no redactor has been through."""
        search = self.driver.recording.redactor.everything
        return [search.scrub_text(line) if search else line for line in self.translator.hide(lines)]

    async def _take(self, step: Step) -> None:
        now = self._hands.capture.writer.now
        patience = _PATIENCE_SECONDS + min(max(time_of(step) - self._ended, 0), _LONGEST_PAUSE)
        deadline = now() + patience
        await self.hook("waiting", step)
        if isinstance(step, Action) and step.kind == "dialog":
            await self._await_dialog(step, patience)
            return
        if (phase := self._phase_of(step)) == "cleanup":
            await self._enter(phase)
        self._tab = step.tab or self._tab
        await self._tabs.turn_to(self._tab, time_of(step), lambda: now() < deadline)
        await self._readiness.wait(self._tab, moment_before(step))
        deadline = max(deadline, now() + _PATIENCE_SECONDS)
        await self._enter(phase)
        self._learn_values(step)
        await self.hook("before", step)
        began = now()
        if isinstance(step, Call):
            await self._call(step, patience)
        else:
            self._acted |= step.kind != "navigate"
            await self._act(step, lambda: now() < deadline)
        self._ended, self._just_acted = end_of(step), isinstance(step, Action) and step.kind != "navigate"
        self._readiness.stepped(step, began)
        await self.hook("after", step)

    def _phase_of(self, step: Step) -> Phase:
        if not self._has_hooks or self.trial.agent_from <= time_of(step) < self.trial.cleanup_from:
            return "agent"
        return "setup" if time_of(step) < self.trial.agent_from else "cleanup"

    async def _enter(self, phase: Phase) -> None:
        """What a suite's hooks did in the page is done again, and is no more the agent's than it was."""
        if phase == "cleanup" != self._phase:
            await self._readiness.wait_for_the_end(self._tab, self.plan.end)
            await self.driver.recording.flush()
        if self._phase != "cleanup":
            self._phase = phase
            self.driver.recording.change_phase(phase)

    async def _call(self, call: Call, patience: float) -> None:
        capture = self._hands.capture
        self._calls += not call.setup
        if call.by_page and not call.setup:
            await until(lambda: capture.calls.by_the_agent >= self._calls, patience)
            if capture.calls.by_the_agent < self._calls:
                raise Stuck("the page made this call itself, and has not made it again")
            return
        # A script may have made this call, and it must not be made twice.
        if self._just_acted and not call.setup and call.started - self._ended < _PROMPT_SECONDS:
            await until(lambda: capture.calls.by_the_agent >= self._calls, _OWN_CALL_SECONDS)
        if call.setup or not self._acted or capture.calls.by_the_agent < self._calls:
            capture.actions.use(self._hands.tab)
            await make_call(self.driver, call, self.translator, self.allow)

    def _learn_values(self, step: Step) -> None:
        tab = self._hands.tab
        pages = (
            each.url
            for each in reversed(self.trial.navigations)
            if each.tab == self._tab and each.at < time_of(step)
        )
        then = self._then.frames.get(self._tab, Tree()), next(pages, "")
        self._values.learn(step, then, (self._now.of(tab) or Tree(), self._now.url_of(tab)))

    async def _await_dialog(self, step: Action, patience: float) -> None:
        dialogs = self._dialogs
        await self.hook("before", step)
        await until(lambda: step not in dialogs.to_come or dialogs.unexpected, patience)
        if step in dialogs.to_come:
            raise Stuck(
                f'the {step.target} "{step.name}" was not answered: {dialogs.unexpected or "it did not open"}'
            )
        await self.hook("after", step)

    async def _act(self, action: Action, patient: Callable[[], bool]) -> None:
        hands, commands, problem = self._hands, self._commands, None
        hands.capture.actions.looked()
        if action.kind not in ("setting", "viewport", "tab"):
            hands.capture.actions.use(hands.tab)
        if action.kind == "navigate" and action.target == "(history)":
            await commands.go_through_history(self._led_to(action))
        elif action is self.plan.opening:
            async with hands.moving(move("whole", "navigate", target=self.start)):
                await hands.recording.open_url(self.start)
        elif action.kind == "navigate":
            url = self._fill(action.target, origin_of(self.translator.carry(action.target)))
            self.allow(url)
            await commands.navigate(url, may_fail=bool(action.error))
        elif action.kind == "tab":
            await commands.close_or_show(action)
        elif action.kind in ("setting", "viewport"):
            problem = await commands.set(action)
        elif action.kind == "script":
            self.allow(hands.target.url)
            frame = await self._elements.frame(action.frame, patient) if action.frame else hands.tab
            self.allow(origin := hands.capture.frames.origin(frame))
            script, arguments = self.translator.give([action.script, action.arguments], origin)
            problem = await commands.run_script(action, frame, script, arguments)
        else:
            self.allow(hands.target.url)
            await self._tabs.keep_size(action)
            inputs = Inputs(action, hands, self._elements, patient, self._fill, self.same_pages)
            if action.kind == "upload":
                await inputs.upload([self.files[name] for name in action.files])
            else:
                await getattr(inputs, action.kind)()
        if problem:
            what = verb_of(action) if action.kind == "script" else describe_action(action)
            self.warnings.append(f"{action.id} ({what}) was not repeated: {problem}")

    def _fill(self, text: str, origin: str) -> str:
        return str(self.translator.give(text, origin))

    def _led_to(self, action: Action) -> str | None:
        later = (
            each for each in self.trial.records(Navigated) if each.frame == action.tab and each.at > action.at
        )
        return next((self.translator.translate(each.url) for each in later), None)
