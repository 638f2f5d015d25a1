"""The user's own program as a trial's agent."""

import asyncio
import json
import signal
from collections.abc import Sequence

from cdprecorder.agent_process import run_agent
from cdprecorder.runner.endings import TrialStopped, out_of
from cdprecorder.runner.outages import WatchedConversation
from cdprecorder.runner.page_stage import PageStage
from cdprecorder.runner.schedule import Planned
from replay.cassette.records import ModelRequested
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
    given = {
        "PROMPT": case.user or case.scenario,
        "URL": url,
        "CASE": case.id,
        "MODEL": planned.model,
        "CONDITION": planned.condition and planned.condition.id,
        "SEED": planned.seed,
        "SYSTEM": system,
        "MESSAGES": json.dumps([message.model_dump(exclude_unset=True) for message in case.messages]),
    }
    session.environment |= {
        f"CDPRECORDER_{name}": "" if value is None else str(value) for name, value in given.items()
    }
    if prompt := case.user or case.scenario:
        stage.conversation.noted("user", prompt)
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
