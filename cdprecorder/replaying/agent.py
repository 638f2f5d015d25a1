"""Running the agent again, on a recording's model replies."""

import os
import signal
from collections.abc import Sequence
from dataclasses import replace

from cdprecorder import event_loop
from cdprecorder.agent_process import check_program, run_agent
from cdprecorder.replaying.modes import Replay
from cdprecorder.replaying.recorded_model import RecordedModel
from cdprecorder.session import open_session
from replay.errors import InputError
from replay.models.providers import tapped_providers


class AgentReplay(Replay):
    async def agent(self, command: Sequence[str]) -> list[str]:
        check_program(command)
        if not self.url:
            raise InputError("replaying an agent needs its site; give --url")
        model = RecordedModel(self.trial, self._translator, self._noise)
        # An agent that opened the site itself will do so again.
        start = self._start() if self.trial.cassette.started.url else None
        stop = event_loop.stop_signal()
        model.diverged.add_done_callback(lambda _: None if stop.done() else stop.set_result(signal.SIGTERM))
        async with model.serving() as upstream:
            options = replace(self._options(), url=start, command=command, model_upstream=upstream)
            async with (
                event_loop.starting_up(stop) as started,
                open_session(self.output, options, self.browser) as session,
            ):
                started()
                # Clients refuse to start without a key, though none is needed.
                keys = [provider.key_variables for provider in tapped_providers().values()]
                session.environment |= {each[0]: "unused" for each in keys if not any(map(os.getenv, each))}
                await run_agent(session, command, stop)
                if model.diverged.done():  # the replay's result, and not a run that was cut short
                    session.ended.reason = "agent_failed"
        return [model.diverged.result()] if model.diverged.done() else []
