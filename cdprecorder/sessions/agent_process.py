"""Running the user's program against a session, and deciding how its run ended."""

import asyncio
import logging
import os
import re
import shutil
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from subprocess import DEVNULL

from cdprecorder.browser.keeper import kept_program, kill_tree_on_windows
from cdprecorder.launches.branch import branch_of
from cdprecorder.launches.browsers import Browsers
from cdprecorder.launches.escapes import Escapes
from cdprecorder.launches.hub import HUB_SETTING, Hub
from cdprecorder.plumbing.event_loop import end_reason, first_of
from cdprecorder.sessions.session import Session
from replay.cassette.records import SUBJECTS, Ended, Gap, Subject
from replay.errors import InputError

# How long an agent gets to exit by itself: after a signal, or once its browser is gone.
_GRACE_SECONDS = 3.0

logger = logging.getLogger("cdprecorder")


def check_program(command: Sequence[str]) -> None:
    if not command:
        raise InputError("name the agent's command after `--`")
    if not shutil.which(command[0]):
        raise InputError(f"the agent's program {command[0]} does not exist or cannot be run")


def _filled_in(argument: str, variables: Mapping[str, str]) -> str:
    """`{prompt}` stands for CDPRECORDER_PROMPT. A value that itself holds a placeholder is left alone."""

    def value(found: re.Match[str]) -> str:
        return variables.get(name := found[1].upper(), variables.get(f"CDPRECORDER_{name}", found[0]))

    return re.sub(r"\{([a-z_]+)\}", value, argument)


async def run_agent(
    session: Session,
    command: Sequence[str],
    stop: "asyncio.Future[signal.Signals]",
    *,
    background: bool = False,
) -> int:
    """Returns the agent's exit code, as a shell gives it. `stop` carries a signal that we have received.

    In the `background` it has no input, prints to stderr, and whatever it started ends with it, or with us.
    """
    recording, guard = session.recording, session.recording.scope.guard
    browsers = Browsers(
        recording.observer.options,
        lambda observer, _: branch_of(recording, observer),
        guard.gateway.context_settings if guard else None,
    )
    escapes: list[str] = []

    def doubt(escape: str) -> None:
        escapes.append(escape)
        subjects: list[Subject] = [each for each in SUBJECTS if each != "conversation"]
        reason = "the agent also had a browser that was not recorded"
        recording.writer.write(Gap(at=0, subjects=subjects, reason=reason))

    code, session.ended = await run_command(
        command,
        session.environment,
        browsers,
        stop,
        gone=recording.observer.connection.closed,
        failed=recording.failed,
        background=background,
        # Safe mode and a replay keep requests from the site, which another browser would not.
        on_escape=None if guard or recording.scope.rule_on else doubt,
    )
    if escapes and not recording.connected:
        session.ended = Ended(reason="environment_failed", detail=escapes[0], exit_code=code)
        return 3
    if escapes:
        logger.warning(
            "the cassette has a gap: %s. If it is no part of the task, pass --own-browsers", *escapes
        )
    return code


async def run_command(
    command: Sequence[str],
    variables: Mapping[str, str],
    browsers: Browsers,
    stop: "asyncio.Future[signal.Signals]",
    *,
    gone: asyncio.Event,
    failed: asyncio.Event,
    background: bool = False,
    on_escape: Callable[[str], None] | None = None,
) -> tuple[int, Ended]:
    """What it launches goes to `browsers`. It is stopped if its browser is `gone`, or the recording has `failed`.

    Without `on_escape`, it is also stopped if it launches a browser out of our reach.
    """
    arguments = [_filled_in(argument, variables) for argument in command]
    if sys.platform == "win32":  # it looks only for an `.exe`, and `npx` is a `.cmd`
        arguments[0] = _windows_program(arguments, filled=arguments != list(command))
    kept = background and sys.platform != "win32"
    async with Hub.open(browsers) as hub:
        watched = not browsers.options.own_browsers
        escapes = Escapes((HUB_SETTING, hub.environment[HUB_SETTING]), kills=not on_escape)
        environment = {**os.environ, **(hub.environment if watched else {}), **variables}
        agent = await _start(arguments, environment, kept=kept, background=background)
        exited = asyncio.ensure_future(agent.wait())
        escaped = asyncio.ensure_future(escapes.watch(agent.pid) if watched else asyncio.sleep(0))
        fatal = [escaped] if watched and not on_escape else []
        browser_gone = asyncio.ensure_future(gone.wait())
        write_failed = asyncio.ensure_future(failed.wait())
        try:
            await first_of(exited, browser_gone, write_failed, *fatal, stop)
            if not (stop.done() or write_failed.done() or any(each.done() for each in fatal)):
                await asyncio.wait([exited], timeout=_GRACE_SECONDS)
        finally:
            browser_gone.cancel()
            write_failed.cancel()
            try:
                await _stop(agent, exited, stop.result() if stop.done() else signal.SIGTERM, kept=kept)
            finally:
                escapes.stop()
        if (escape := await escaped) and on_escape:
            on_escape(escape)
            escape = None
    code = 128 - exited.result() if exited.result() < 0 else exited.result()
    if problem := escape or (browsers.died and "a browser that the agent had launched died"):
        return 3, Ended(reason="environment_failed", detail=problem, exit_code=code)
    if stop.done():
        return code or 128 + stop.result(), Ended(reason=end_reason(stop.result()), exit_code=code)
    return code, Ended(reason="agent_failed" if code else "finished", exit_code=code)


async def _start(
    arguments: Sequence[str], environment: Mapping[str, str], *, kept: bool, background: bool
) -> asyncio.subprocess.Process:
    try:
        if kept:
            return await _start_kept(arguments, environment)
        return await asyncio.create_subprocess_exec(
            *arguments,
            env=environment,
            stdin=DEVNULL if background else None,
            stdout=2 if background else None,
        )
    except OSError as error:
        raise InputError(f"cannot run {arguments[0]}: {error.strerror}") from None


def _windows_program(arguments: Sequence[str], *, filled: bool) -> str:
    program = shutil.which(arguments[0]) or arguments[0]
    # `cmd` reads a batch file's arguments as commands, however they are quoted.
    if (
        filled
        and program.lower().endswith((".cmd", ".bat"))
        and re.search(r'["%&|<>^!\n]', "".join(arguments[1:]))
    ):
        raise InputError(
            f"{program} is a batch file, which cannot safely take these arguments; read CDPRECORDER_PROMPT instead"
        )
    return program


async def _start_kept(arguments: Sequence[str], environment: Mapping[str, str]) -> asyncio.subprocess.Process:
    """The process is the program's keeper, which stands for it."""
    ours, theirs = os.pipe()
    with os.fdopen(ours, errors="replace") as errors:
        try:
            keeper = await asyncio.create_subprocess_exec(
                *kept_program(arguments, _GRACE_SECONDS, theirs),
                env=environment,
                stdin=DEVNULL,
                stdout=2,
                pass_fds=[theirs],
                start_new_session=True,
            )
        finally:
            os.close(theirs)
        if problem := await asyncio.to_thread(errors.read):
            await keeper.wait()
            raise InputError(problem.strip())
    return keeper


async def _stop(
    agent: asyncio.subprocess.Process, exited: "asyncio.Future[int]", how: signal.Signals, *, kept: bool
) -> None:
    # A terminal sends Ctrl-C to the agent too, and a second one would cut its own clean-up short.
    if how == signal.SIGINT:
        await asyncio.wait([exited], timeout=1)
    with suppress(ProcessLookupError):
        if not exited.done():
            if sys.platform == "win32":
                await asyncio.to_thread(kill_tree_on_windows, agent.pid)
            else:
                agent.send_signal(how)
            await asyncio.wait([exited], timeout=_GRACE_SECONDS)
        if not (exited.done() or kept):  # a keeper does this itself, and must live to clear up
            agent.kill()
    await exited
