"""Running the agent again, on a recording's model replies."""

import json
import os
import signal
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

import msgspec

from cdprecorder.playback.modes import Replay
from cdprecorder.playback.recorded_model import FIRST_DIFFERENCE, RecordedModel
from cdprecorder.playback.recorded_site import RecordedSite, never_recorded
from cdprecorder.playback.renaming import Renaming
from cdprecorder.playback.task import task_of, variables_of
from cdprecorder.plumbing import event_loop
from cdprecorder.recording.driver import Driver
from cdprecorder.sessions.agent_process import check_program, run_agent
from cdprecorder.sessions.session import Session, open_session
from replay.cassette.placeholders import PLACEHOLDER
from replay.cassette.records import SecretRemoved, StateNoted, TaskGiven
from replay.diff.ids import differing_ids
from replay.errors import InputError, RecordingError
from replay.models.providers import tapped_providers
from replay.text.urls import origin_of, path_and_query
from replay.text.words import plural
from replay.trial.noise import site_of
from replay.trial.trial import Trial

_SET_UP_SECONDS = 45.0


class AgentReplay(Replay):
    async def agent(self, command: Sequence[str], live_from: str | None = None) -> list[str]:
        check_program(command)
        site = None if self.url else RecordedSite(self.trial, self.trial.steps)
        trial, task = self.trial, task_of(self.trial)
        old_sites = [site_of(trial), origin_of(task.url if task else "")] if self.url else []
        model = RecordedModel(trial, dict.fromkeys(old_sites, self._site), self.secrets, live_from)
        task = task and self._task_for_now(task, model.names)
        model.require_values()
        # An agent that opened the site itself will do so again.
        start = task.url if task else self._start() if trial.cassette.started.url else None
        self._allow(start or "")
        stop = event_loop.stop_signal()
        model.on_problem = lambda: None if stop.done() else stop.set_result(signal.SIGTERM)
        options = replace(
            self._options(),
            url=None if site else start or None,
            command=command,
            secrets=[*model.names.secrets.values()],
        )
        async with (
            event_loop.starting_up(stop) as started,
            site.serving(self.browser) if site else nullcontext(self.browser) as browser,
            open_session(self.output, options, browser, rule_on=self._rule()) as session,
        ):
            assert session.recording.capture
            session.recording.capture.conversation.earlier = model
            self._guard_sockets(session.recording)
            if site:
                await site.stand_in(session.recording)
                model.on_turn, model.pages_are_in_the_past = site.release, True
                site.release(0, model.next_request)
                if start:
                    await session.recording.open_url(start)
            if task:
                await self._give(task, session, model.names)
            started()
            if not live_from:  # clients refuse to start without a key, though none is needed
                keys = [provider.key_variables for provider in tapped_providers().values()]
                session.environment |= {each[0]: "unused" for each in keys if not any(map(os.getenv, each))}
            await run_agent(session, command, stop)
            if session.ended.reason == "environment_failed":
                raise RecordingError(session.ended.detail)
            if model.problem:  # the replay's result, and not a run that was cut short
                session.ended.reason = "agent_failed"
        if not site:
            return self._outcome(model)
        self.warnings += site.warnings
        return self._outcome(model) + never_recorded(Trial.open(self.output))

    def _task_for_now(self, task: TaskGiven, names: Renaming) -> TaskGiven:
        given = {name: getattr(task, name) for name in ("url", "prompt", "system", "messages")}
        if self.url and path_and_query(self.url) != "/":
            given["url"] = self.url
        needed = json.dumps([given, [call.input for call in self.trial.calls if call.setup]])
        variables = {str(each.placeholder): each.variable for each in self.trial.records(SecretRemoved)}
        for found in PLACEHOLDER.finditer(needed):
            if not (number := found[1]):
                raise InputError("the case was recorded without its payload, so it cannot be replayed")
            if number not in names.secrets:
                # A cassette can name any variable, and its replies can send the agent anywhere with the value.
                flag = f"--value {number}={variables.get(number, 'VARIABLE')}"
                raise InputError(
                    f"the case needs the value of {found[0]}; if you trust the cassette, pass {flag}"
                )
        return msgspec.structs.replace(task, **names.carry_all(given), at=0.0)

    async def _give(self, task: TaskGiven, session: Session, names: Renaming) -> None:
        """As `run` did: the set-up calls, the prompt and the variables."""
        recording = session.recording
        assert recording.capture
        if calls := [call for call in self.trial.calls if call.setup and call.parent is None]:
            driver = Driver(recording, as_client=False)
            recording.change_phase("setup")
            for call in calls:
                await driver.wait_for_tool(call.name)
                given = names.carry_all(call.input)
                outcome = await driver.call(call.name, given, _SET_UP_SECONDS, setup=True)
                for pair in differing_ids(call.output, outcome.output):
                    names.add_id(pair.old, pair.new, pair.key or "")
            await recording.flush()
            recording.change_phase("agent")
        if any(noted.name == "before" for noted in self.trial.records(StateNoted)):
            self.warnings.append("the suite's hooks were not run; `run --reuse` runs them")
        session.environment |= variables_of(task)
        if task.prompt:
            recording.capture.conversation.noted("user", task.prompt)
        recording.writer.write(task)

    def _outcome(self, model: RecordedModel) -> list[str]:
        if model.problem:
            return [
                model.problem,
                f"To let the real model go on from there, add --live-from {FIRST_DIFFERENCE}",
            ]
        if model.live:
            self.notes.append(
                f"The real model took over after {plural(model.reused, 'request')}: {model.live}"
            )
        elif model.unused:
            return [f"the agent did not make {plural(model.unused, 'recorded request')}"]
        return []
