"""The suite's own Python around a trial. It runs outside our event loop, so that it cannot hold up a limit."""

import asyncio
import inspect
import json
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec

from cdprecorder.runner.endings import broken
from replay.cassette.records import Json
from replay.checks.user_code import UserCodeError, load_module
from replay.errors import InputError
from replay.suites.model import Case
from replay.suites.run_settings import Condition
from replay.text.words import nearest

NAMES = (
    "prepare", "reset", "snapshot", "establish_session", "arm_fault",
    "model", "runtime_evidence", "disarm_fault", "cleanup",
)  # fmt: skip
_TOUCH_SHARED_STATE = ("prepare", "reset", "snapshot", "arm_fault", "cleanup")
_BLOCKED_SECONDS = 1.0


@dataclass
class HookContext:
    """What each hook is given. One object lasts for the whole trial."""

    case: Case
    condition: Condition | None
    model: str | None
    trial: int
    seed: int | None
    url: str | None  # `prepare` and `reset` may change it
    cdp_url: str | None  # of the trial's browser context
    phase: str = "before"  # for `snapshot`; `after` once the agent has stopped
    fault: str | None = None  # for `arm_fault` and `disarm_fault`
    request: Json = None  # for `model`: a Chat Completions request
    error: str | None = None  # why the trial stopped early
    data: dict[str, Any] = field(default_factory=dict)  # the hooks' own
    _evaluate: Callable[[str], Future[Json]] | None = None

    def evaluate(self, expression: str) -> Json:
        """The value of a JavaScript expression in the page."""
        if not self._evaluate:
            raise RuntimeError("this trial has no page")
        return self._evaluate(expression).result()


class Hooks:
    def __init__(self, file: Path | None = None) -> None:
        self._functions: dict[str, Callable[[HookContext], Any]] = {}
        self._gave_up_on_one = False
        if file:
            self._load(file)

    def _load(self, file: Path) -> None:
        try:
            module = load_module(file)
        except OSError as error:
            raise InputError(f"cannot read the hooks in {file}: {error.strerror}") from None
        except UserCodeError as error:
            raise InputError(f"{file}:{error.line or 1}: {error}") from None
        for name, member in vars(module).items():
            if name in NAMES and callable(member):
                self._functions[name] = member
            elif _is_public_function_of(module, member) and (
                meant := nearest(name, NAMES - vars(module).keys(), 0.85)
            ):
                # A misspelt `reset` would let one trial's state leak into the next.
                raise InputError(f"{file}: {name} is not a hook; did you mean {meant!r}?")
        if not self._functions:
            raise InputError(f"{file} defines none of the hooks: {', '.join(NAMES)}")

    def __contains__(self, name: str) -> bool:
        return name in self._functions

    def __bool__(self) -> bool:
        return bool(self._functions)

    @property
    def touch_shared_state(self) -> bool:
        return any(map(self.__contains__, _TOUCH_SHARED_STATE))

    async def call(self, name: str, context: HookContext) -> Json:
        """What the hook returned, as JSON. If this is cancelled, a hook that cannot be is left behind."""
        function = self._functions[name]
        if inspect.iscoroutinefunction(function):
            result = asyncio.run_coroutine_threadsafe(_guarded(function(context)), await self._free_loop())
        else:
            result = Future()
            threading.Thread(target=_run_into, args=(result, function, context), daemon=True).start()
        try:
            value = await asyncio.wrap_future(result)
            return json.loads(msgspec.json.encode(value, enc_hook=_as_json))
        except asyncio.CancelledError:
            self._gave_up_on_one = True
            raise
        except Exception as error:
            raise broken(f"the hook {name} failed: {type(error).__name__}: {error}") from None

    async def _free_loop(self) -> asyncio.AbstractEventLoop:
        """An async hook that blocked for good must not keep the clean-up, or later trials, from running."""
        if self._gave_up_on_one:
            self._gave_up_on_one = False
            answer = asyncio.run_coroutine_threadsafe(asyncio.sleep(0), self._loop)
            try:
                await asyncio.wait_for(asyncio.wrap_future(answer), _BLOCKED_SECONDS)
            except TimeoutError:
                self.__dict__.pop("_loop", None)
        return self._loop

    @cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        """Async hooks share one loop, so that a connection made by one serves the others."""
        loop = asyncio.new_event_loop()
        threading.Thread(target=loop.run_forever, daemon=True).start()
        return loop


def _is_public_function_of(module: ModuleType, member: object) -> bool:
    return inspect.isfunction(member) and member.__module__ == module.__name__ and member.__name__[0] != "_"


def _as_json(value: object) -> Json:
    dump = getattr(value, "model_dump", None)
    return dump(mode="json") if dump else str(value)


async def _guarded(work: Awaitable[Any]) -> Any:
    try:
        return await work
    except SystemExit as error:
        raise RuntimeError(f"it exited with {error.code}") from None


def _run_into(result: Future[Any], function: Callable[[HookContext], Any], context: HookContext) -> None:
    with suppress(RuntimeError):
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(function(context))
            except BaseException as error:
                result.set_exception(error if isinstance(error, Exception) else RuntimeError(repr(error)))
