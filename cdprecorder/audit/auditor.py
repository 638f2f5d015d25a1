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

from cdprecorder.audit.activity import Activity
from cdprecorder.audit.planner import MOST_TOOLS, Attempt, Planner, Step
from cdprecorder.browser.options import BrowserOptions
from cdprecorder.browser.storage_state import read_storage_state
from cdprecorder.capture.capture import Capture
from cdprecorder.capture.sink import Sink
from cdprecorder.capture.target import Target
from cdprecorder.capture.tools import Offered
from cdprecorder.plumbing import event_loop
from cdprecorder.plumbing.cdp import Params
from cdprecorder.plumbing.event_loop import until
from cdprecorder.recording.driver import CallResult, Driver
from cdprecorder.recording.observer import Observer
from cdprecorder.recording.options import RecordOptions
from cdprecorder.recording.recording import Recording
from replay.cassette.records import Ended, Gap, StateNoted
from replay.cassette.writer import CassetteWriter
from replay.checks.effects.audit import blocked_reads, breaks_a_rule, refusal_in, turned_down
from replay.checks.effects.checks import Contract
from replay.checks.effects.rules import ToolContract
from replay.checks.effects.scope import Traffic
from replay.errors import InputError
from replay.suites.model import Case, Suite
from replay.tool_inputs.from_schema import NoInput, fields_of
from replay.trial.audit import AUDIT, AuditNote, AuditPart
from replay.trial.trial import Trial
from replay.trial.windows import SETTLE_SECONDS

DISCOVERY = "tools.cassette"
# Often enough for a poller to show itself as one.
_REHEARSALS = 3
_MORE_TOOLS_SECONDS = 0.2
# A view offers its tools without these.
_LOOKS = frozenset({"Stylesheet", "Font", "Image"})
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
        work = asyncio.ensure_future(auditor.record(calls=calls))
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


def _note(writer: Sink, note: AuditNote) -> None:
    writer.write(StateNoted(name=AUDIT, value=msgspec.to_builtins(note)))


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
        self._planner = Planner(audit.contract, audit.selected, safe=audit.safe)
        self._listing: tuple[CassetteWriter, Ended] | None = (
            None  # open until the calls have shown all the tools
        )

    async def record(self, *, calls: bool) -> None:
        ended = Ended(reason="interrupted")
        try:
            attempts = await self._discover()
            while calls and attempts:
                await self._make(attempts)
                attempts = self._planner.next()
            for attempt in self._planner.superseded():
                (self._audit.folder / attempt.file).unlink()
            assert self._listing
            writer, ended = self._listing
            _note(writer, self._planner.note())
        finally:
            if self._listing:
                self._listing[0].close(ended)

    async def _make(self, attempts: list[Attempt]) -> None:
        turns = asyncio.Semaphore(self._audit.jobs)

        async def call(attempt: Attempt) -> None:
            async with turns:
                with suppress(InputError):  # its cassette says so
                    await self._record(attempt)

        outcomes = await asyncio.gather(*map(call, attempts), return_exceptions=True)
        if error := next(filter(None, outcomes), None):
            raise error

    async def _discover(self) -> list[Attempt]:
        """Record which tools the start page has, and give the first calls to make."""
        audit = self._audit
        wanted = {*audit.selected, *(name for name, rules in audit.contract.items() if not rules.skip)}
        async with self._open(DISCOVERY, None) as page:
            driver = page.driver
            await page.activity.run_older_timers(_REHEARSALS)
            await until(lambda: driver.tools() and wanted <= driver.tools().keys(), audit.seconds)
            tools, now = driver.capture.tools, driver.capture.writer.now
            await until(lambda: now() - tools.last_change > _MORE_TOOLS_SECONDS, audit.seconds)
            if len(driver.tools()) > MOST_TOOLS and not audit.selected:
                raise InputError(f"the page has more than {MOST_TOOLS} tools; choose some with --tool")
            return self._planner.first([tool.definition for tool in driver.tools().values()])

    async def _record(self, attempt: Attempt) -> None:
        async with self._open(attempt.file, attempt) as page:
            driver, capture, guard = page.driver, page.driver.capture, page.recording.scope.guard
            if attempt.route:
                page.recording.change_phase("setup")
            for step in attempt.route:
                await self._call(page, await self._ready(page, step), step, attempt, setup=True)
                await page.activity.run_older_timers(_REHEARSALS)
            tool = await self._ready(page, attempt.step)
            page.recording.change_phase("agent")
            page.activity.call_begins()
            began, moves = capture.writer.now(), []
            capture.listen("Page.navigatedWithinDocument", lambda _, params: moves.append(params))
            if not guard:
                capture.listen("Page.javascriptDialogOpening", partial(_doubt_dismissed, capture))
            result = await self._call(page, tool, attempt.step, attempt, setup=False)
            if result.timed_out:
                _note(capture.writer, AuditNote(timed_out_after=self._audit.seconds))
                for target in capture.targets.values():
                    target.post("Runtime.terminateExecution", {}, None)
            elif not await page.activity.call_is_over(tool, self._audit.settle, self._audit.seconds):
                reason = "what the call had started was still going on"
                capture.writer.write(Gap(at=capture.writer.now(), subjects=["effects"], reason=reason))
            attempt.answered = bool(tool) and not result.timed_out
            attempt.seen, attempt.offered = dict(capture.tools.ever_offered), list(driver.tools())
            attempt.moved = attempt.answered and (bool(moves) or capture.tools.last_change > began)
            attempt.leaves = bool(guard and guard.stopped_a_navigation)
        unfilled = attempt.input == {} and bool(fields_of(attempt.definition["inputSchema"]))
        if unfilled or attempt.unasked or result.status == "pending" or refusal_in(result.told):
            self._look_into(attempt, unfilled=unfilled)

    async def _ready(self, page: _Page, step: Step) -> Offered | None:
        """Wait for the tool, let the page do what it does by itself, and then fence it in."""
        driver, capture, guard = page.driver, page.driver.capture, page.recording.scope.guard
        if step.tool not in driver.tools():
            await page.activity.run_older_timers(_REHEARSALS)
            await driver.wait_for_tool(step.tool, self._audit.seconds)
        if guard:
            guard.stay()
        await page.activity.workers_started()
        await page.activity.run_older_timers(_REHEARSALS)
        tool = driver.tools().get(step.tool)
        origins = {
            capture.frames.origin(frame) for frame in (capture.actions.tab, tool.frame if tool else None)
        }
        for origin in origins:
            self._audit.check_site(origin)
        if tool:
            await page.activity.drawn(tool)
        await page.recording.flush()
        if guard:
            guard.seal(origins, hold=bool(tool and self._planner.permit(tool.definition) != "asked"))
        driver.confirms = guard is not None
        return tool

    async def _call(
        self, page: _Page, tool: Offered | None, step: Step, attempt: Attempt, *, setup: bool
    ) -> CallResult:
        driver, guard = page.driver, page.recording.scope.guard
        if not tool:
            return await driver.call(step.tool, step.given or {}, 0, setup=setup)
        try:
            # A name may stand for another tool on this route than where we first saw it.
            if not self._planner.permit(tool.definition):
                raise NoInput("here it may write")
            attempt.input = step.input(tool.definition["inputSchema"], attempt.results)
        except NoInput as problem:
            return driver.refuse(step.tool, {}, str(problem))
        calling = asyncio.create_task(driver.call(step.tool, attempt.input, self._audit.seconds, setup=setup))
        # A form answers from the page that it leads to, which the guard does not let it reach.
        stopped = asyncio.create_task(
            until(lambda: tool.is_form and guard and guard.stopped_a_navigation, None)
        )
        try:
            await event_loop.first_of(calling, stopped)
            result = calling.result() if calling.done() else CallResult("pending")
            if calling.done() and result.status == "pending":
                _submit(tool)
        finally:
            calling.cancel()
            stopped.cancel()
        # What one tool was given, such as an item to add, may be what another needs.
        attempt.results += [(step.tool, attempt.input), (step.tool, result.output)]
        return result

    def _look_into(self, attempt: Attempt, *, unfilled: bool) -> None:
        """Whose an effect is, only the cassette can say."""
        trial = Trial.open(self._audit.folder / attempt.file)
        rules = self._audit.contract.get(attempt.step.tool) or ToolContract()
        for call in trial.agent_calls[-1:]:
            effects = Traffic().of_call(call, trial)
            attempt.idle = unfilled and attempt.answered and not effects
            held = [seen.effect.request for seen in blocked_reads(effects)]
            attempt.held = attempt.unasked and not all(each and each.sent.type in _LOOKS for each in held)
            attempt.turned_down = attempt.answered and turned_down(call, effects, rules) is not None
            attempt.harmless = not trial.gaps("network", "effects") and not any(
                seen.mutating is not False or breaks_a_rule(seen, rules, call.read_only) for seen in effects
            )

    @asynccontextmanager
    async def _open(self, file: str, attempt: Attempt | None) -> AsyncIterator[_Page]:
        audit, tool = self._audit, attempt.step.tool if attempt else None
        part = AuditPart(tool, list(audit.selected), audit.include_values, bool(attempt and attempt.unasked))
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
                if stays_open := not attempt and ended.reason == "finished":
                    self._listing = recording.writer, ended  # `end` may give it a more exact reason
                await recording.end(ended, close=not stays_open)
            finally:
                await recording.discard_tabs()
