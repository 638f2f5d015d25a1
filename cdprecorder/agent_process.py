"""Running the user's program against a session, and deciding how its run ended."""

import asyncio
import os
import re
import shutil
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from subprocess import DEVNULL

from cdprecorder.browser.keeper import kept_program, kill_tree_on_windows
from cdprecorder.event_loop import end_reason, first_of
from cdprecorder.session import Session
from replay.cassette.records import Ended
from replay.errors import InputError

# How long an agent gets to exit by itself: after a signal, or once its browser is gone.
_GRACE_SECONDS = 3.0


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
    arguments = [_filled_in(argument, session.environment) for argument in command]
    if sys.platform == "win32":  # it looks only for an `.exe`, and `npx` is a `.cmd`
        arguments[0] = _windows_program(arguments, filled=arguments != list(command))
    kept = background and sys.platform != "win32"
    environment = {**os.environ, **session.environment}
    try:
        if kept:
            agent = await _start_kept(arguments, environment)
        else:
            agent = await asyncio.create_subprocess_exec(
                *arguments,
                env=environment,
                stdin=DEVNULL if background else None,
                stdout=2 if background else None,
            )
    except OSError as error:
        raise InputError(f"cannot run {command[0]}: {error.strerror}") from None
    recording = session.recording
    exited = asyncio.ensure_future(agent.wait())
    browser_gone = asyncio.ensure_future(recording.observer.connection.closed.wait())
    write_failed = asyncio.ensure_future(recording.failed.wait())
    try:
        await first_of(exited, browser_gone, write_failed, stop)
        if not (stop.done() or write_failed.done()):
            await asyncio.wait([exited], timeout=_GRACE_SECONDS)
    finally:
        browser_gone.cancel()
        write_failed.cancel()
        await _stop(agent, exited, stop.result() if stop.done() else signal.SIGTERM, kept=kept)
    code = 128 - exited.result() if exited.result() < 0 else exited.result()
    session.ended = Ended(reason="agent_failed" if code else "finished", exit_code=code)
    if stop.done():
        session.ended.reason = end_reason(stop.result())
        return code or 128 + stop.result()
    return code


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
