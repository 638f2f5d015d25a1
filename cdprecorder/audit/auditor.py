"""Recording an audit: one cassette of the page's tools, then one for each call, each in a fresh context."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import msgspec

from cdprecorder import event_loop
from cdprecorder.audit.activity import Activity
from cdprecorder.audit.inputs import NoInput, checked, made_from
from cdprecorder.browser.options import BrowserOptions
from cdprecorder.browser.storage_state import read_storage_state
from cdprecorder.capture.capture import Capture
from cdprecorder.capture.target import Target
from cdprecorder.capture.tools import Offered
from cdprecorder.cdp import Params
from cdprecorder.event_loop import until
from cdprecorder.recording.driver import Driver
from cdprecorder.recording.observer import Observer
from cdprecorder.recording.options import RecordOptions
from cdprecorder.recording.recording import Recording
from replay.cassette.records import Ended, Gap, Json, StateNoted
from replay.checks.effects.checks import Contract, ToolContract
from replay.errors import InputError
from replay.file_names import safe_name
from replay.suites.model import Case, Suite
from replay.trial.audit import AUDIT, AuditNote, AuditPart, PlannedCall
from replay.trial.windows import SETTLE_SECONDS

DISCOVERY = "tools.cassette"
# Often enough for a poller to show itself as one.
_REHEARSALS = 3
_MORE_TOOLS_SECONDS = 0.2
_MOST_TOOLS = 200
# Chrome would start a second process for each context, for a page that never comes.
_NO_SPARE_PROCESS = "--disable-features=SpareRendererForSitePerProcess"


@dataclass(frozen=True, kw_only=True)
class Audit:
    url: str
    folder: Path
    contract: Mapping[str, ToolContract] = field(default_factory=dict)
    case: str | None = None
    selected: Sequence[str] = ()
    safe: bool = True
    include_values: bool = False
    secrets: Sequence[str] = ()
    seconds: float = 5.0
    settle: float = SETTLE_SECONDS
    jobs: int = 6  # a call mostly waits
    check_site: Callable[[str], None] = lambda _: None  # raises `InputError` for a page that is off limits


def contract_in(suite: Suite) -> tuple[Case, dict[str, ToolContract]]:
    found = [
        (case, each.contract) for case in suite.cases for each in case.checks if isinstance(each, Contract)
    ]
    if len(found) != 1:
        raise InputError(f"an audit needs one `contract` check, and this suite has {len(found)}")
    return found[0]


async def record_audit(audit: Audit, browser: BrowserOptions, *, calls: bool = True) -> None:
    """Without `calls`, it only lists the tools."""
    if browser.attach:
        raise InputError("an audit needs a browser of its own, so it cannot --attach")
    stop = event_loop.stop_signal()
    async with (
        event_loop.starting_up(stop) as started,
        Observer.open(replace(browser, args=[*browser.args, _NO_SPARE_PROCESS])) as observer,
    ):
        started()
        auditor = _Auditor(audit, observer)
        work = asyncio.ensure_future(auditor.record() if calls else auditor.discover())
        await event_loop.first_of(work, stop)
        work.cancel()
        with suppress(asyncio.CancelledError):
            await work
    if stop.done():
        sys.exit(128 + stop.result())


@dataclass
class _Page:
    recording: Recording
    driver: Driver
    activity: Activity

    def note(self, note: AuditNote) -> None:
        self.driver.capture.writer.write(StateNoted(name=AUDIT, value=msgspec.to_builtins(note)))


def _doubt_dismissed(capture: Capture, target: Target, dialog: Params) -> None:
    """Where writes go through, we agree to nothing in the user's name."""
    if dialog["type"] in ("confirm", "prompt"):
        capture.writer.missed(
            ["effects"], "a dialog was dismissed, so what agreeing does is not known", target.tab
        )


def _submit(tool: Offered) -> None:
    """Do as the person would for whom a form tool has filled in its form."""
    name = json.dumps(tool.definition["name"])
    form = f"[...document.forms].find((form) => form.getAttribute('toolname') === {name})"
    script = f"HTMLFormElement.prototype.requestSubmit.call({form})"
    tool.evaluate(script)


class _Auditor:
    def __init__(self, audit: Audit, observer: Observer) -> None:
        self._audit, self._observer = audit, observer
        self._state = read_storage_state(observer.options.storage_state)

    async def record(self) -> None:
        calls = await self.discover()
        turns = asyncio.Semaphore(self._audit.jobs)

        async def call(planned: PlannedCall, given: Json) -> None:
            async with turns:
                with suppress(InputError):  # its cassette says so
                    await self._call(planned, given)

        outcomes = await asyncio.gather(*(call(*each) for each in calls), return_exceptions=True)
        if error := next(filter(None, outcomes), None):
            raise error

    async def discover(self) -> list[tuple[PlannedCall, Json]]:
        """Record which tools there are, and give the calls to make."""
        audit = self._audit
        wanted = {*audit.selected, *(name for name, rules in audit.contract.items() if not rules.skip)}
        async with self._open(DISCOVERY, None) as page:
            driver = page.driver
            await page.activity.run_older_timers(_REHEARSALS)
            await until(lambda: driver.tools() and wanted <= driver.tools().keys(), audit.seconds)
            tools, now = driver.capture.tools, driver.capture.writer.now
            await until(lambda: now() - tools.last_change > _MORE_TOOLS_SECONDS, audit.seconds)
            if len(driver.tools()) > _MOST_TOOLS and not audit.selected:
                raise InputError(f"the page has more than {_MOST_TOOLS} tools; choose some with --tool")
            plan = [each for tool in driver.tools().values() for each in self._plan(tool.definition)]
            page.note(AuditNote(plan=[planned for planned, _ in plan]))
        return [(planned, given) for planned, given in plan if planned.file]

    def _plan(self, tool: Params) -> list[tuple[PlannedCall, Json]]:
        name, schema = tool["name"], tool["inputSchema"]
        rules = self._audit.contract.get(name) or ToolContract()
        read_only = (tool["annotations"] or {}).get("readOnly") is True
        if rules.skip or not (read_only or rules.execute) or name not in (self._audit.selected or [name]):
            return []
        try:
            inputs = [checked(given, schema) for given in rules.given_inputs] or [made_from(schema)]
        except NoInput as problem:
            return [(PlannedCall(name, problem=str(problem)), None)]
        return [
            (PlannedCall(name, f"{safe_name(name)}.{number}.cassette"), given)
            for number, given in enumerate(inputs, 1)
        ]

    async def _call(self, planned: PlannedCall, given: Json) -> None:
        audit, name = self._audit, planned.tool
        async with self._open(planned.file, name) as page:
            driver, capture, guard = page.driver, page.driver.capture, page.recording.watch.guard
            if name not in driver.tools():
                await page.activity.run_older_timers(_REHEARSALS)
                await driver.wait_for_tool(name, audit.seconds)
            if guard:
                guard.stay()
            await page.activity.workers_started()
            await page.activity.run_older_timers(_REHEARSALS)
            tool = driver.tools().get(name)
            origins = {
                capture.frames.origin(frame) for frame in (capture.actions.tab, tool.frame if tool else None)
            }
            for origin in origins:
                audit.check_site(origin)
            if tool:
                await page.activity.drawn(tool)
            await page.recording.flush()
            if guard:
                guard.seal(origins)
            page.activity.call_begins()
            driver.confirms = guard is not None
            if not guard:
                capture.listen("Page.javascriptDialogOpening", partial(_doubt_dismissed, capture))
            calling = asyncio.create_task(driver.call(name, given, audit.seconds))
            # A form answers from the page that it leads to, which the guard does not let it reach.
            stopped = asyncio.create_task(
                until(lambda: tool and tool.is_form and guard and guard.stopped_a_navigation, None)
            )
            try:
                await event_loop.first_of(calling, stopped)
                timed_out = calling.done() and calling.result().timed_out
            finally:
                calling.cancel()
                stopped.cancel()
            if tool and tool.is_form and calling.done() and calling.result().status == "pending":
                _submit(tool)
            if timed_out:
                page.note(AuditNote(timed_out_after=audit.seconds))
                for target in capture.targets.values():
                    target.post("Runtime.terminateExecution", {}, None)
            elif not await page.activity.call_is_over(tool, audit.settle, audit.seconds):
                reason = "what the call had started was still going on"
                capture.writer.write(Gap(at=capture.writer.now(), subjects=["effects"], reason=reason))

    @asynccontextmanager
    async def _open(self, file: str, tool: str | None) -> AsyncIterator[_Page]:
        audit = self._audit
        part = AuditPart(tool, list(audit.selected), audit.include_values)
        options = RecordOptions(
            case=audit.case,
            tags={"tool": tool} if tool else {},
            url=audit.url,
            secrets=audit.secrets,
            safe=audit.safe,
            provenance={AUDIT: msgspec.to_builtins(part)},
        )
        recording = await Recording.prepare(self._observer, self._state, fenced=True, safe=audit.safe)
        ended = Ended(reason="interrupted")
        try:
            await recording.begin(audit.folder / file, options, timers=True)
            page = _Page(recording, Driver(recording), Activity(recording))
            await recording.open_url(audit.url)
            capture = page.driver.capture
            audit.check_site(capture.frames.origin(capture.actions.tab) or audit.url)
            yield page
            ended = Ended(reason="finished")
        except InputError as error:
            ended = Ended(reason="environment_failed", detail=str(error))
            raise
        finally:
            try:
                await recording.end(ended)
            finally:
                await recording.discard_tabs()
