"""The user's own program as a trial's agent."""

import asyncio
import signal
from collections.abc import Sequence

from cdprecorder.playback.task import variables_of
from cdprecorder.runner.endings import TrialStopped, broken, out_of
from cdprecorder.runner.outages import WatchedConversation
from cdprecorder.runner.page_stage import PageStage
from cdprecorder.runner.schedule import Planned
from cdprecorder.sessions.agent_process import run_agent
from replay.cassette.records import ModelRequested, TaskGiven
from replay.suites.run_settings import Limits

_WATCH_SECONDS = 0.02


async def run_program(
    stage: PageStage,
    command: Sequence[str],
    planned: Planned,
    url: str | None,
    system: str | None,
    limits: Limits,
) -> None:
    case, session = planned.case, stage.session
    task = TaskGiven(
        prompt=case.user or case.scenario or "",
        url=url or "",
        system=system or "",
        messages=[message.model_dump(exclude_unset=True) for message in case.messages],
        case=case.id,
        model=planned.model or "",
        condition=planned.condition.id if planned.condition else "",
        seed=planned.seed,
    )
    session.environment |= variables_of(task)
    if task.prompt:
        stage.conversation.noted("user", task.prompt)
    stage.writer.write(task)  # last, since it is redacted in place
    stop: asyncio.Future[signal.Signals] = asyncio.get_running_loop().create_future()
    running = asyncio.create_task(run_agent(session, command, stop, background=True))
    try:
        while not (exceeded := _exceeded(stage, limits)) and not running.done():
            await asyncio.wait([running], timeout=_WATCH_SECONDS)
    finally:
        stop.set_result(signal.SIGTERM)
        ended_by_itself = running.done()
        await asyncio.wait([running])
    code = running.result()
    if session.ended.reason == "environment_failed":
        raise broken(session.ended.detail)
    if exceeded:
        raise exceeded
    if code and ended_by_itself:
        raise TrialStopped("agent_failed", "", code)


def _exceeded(stage: PageStage, limits: Limits) -> TrialStopped | None:
    driver, talk = stage.driver, stage.conversation
    retries = talk.failures if isinstance(talk, WatchedConversation) else 0
    if limits.calls and driver.capture.calls.by_the_agent > limits.calls:
        return out_of("calls", limits.calls)
    if limits.steps and stage.writer.count(ModelRequested) - retries > limits.steps:
        return out_of("steps", limits.steps)
    if limits.tool_seconds and limits.slow_tool == "stop" and driver.longest_running() > limits.tool_seconds:
        return out_of("tool_seconds", limits.tool_seconds)
    return None
