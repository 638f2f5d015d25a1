"""The one trial loop: hooks around an agent, under limits, into a cassette."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, nullcontext
from dataclasses import replace
from pathlib import Path

from cdprecorder.plumbing.event_loop import first_of
from cdprecorder.runner.builtin_agent import BuiltinAgent, default_system_prompt
from cdprecorder.runner.endings import TimeRanOut, TrialStopped, broken, within
from cdprecorder.runner.hooks import HookContext
from cdprecorder.runner.listed_stage import listed_stage
from cdprecorder.runner.outages import WatchedClient, WatchedConversation
from cdprecorder.runner.page_stage import PageStage, WarmBrowser, page_stage, startup_seconds
from cdprecorder.runner.program_agent import run_program
from cdprecorder.runner.recorded_client import RecordedClient
from cdprecorder.runner.reuse import Reuse
from cdprecorder.runner.schedule import Planned
from cdprecorder.runner.scripted_calls import make_calls, smoke_calls
from cdprecorder.runner.setup import Setup
from cdprecorder.runner.simulated_user import brief, converse
from cdprecorder.runner.site_watch import SiteWatch
from cdprecorder.runner.stage import Stage
from replay.cassette.records import Ended, Json, StateNoted
from replay.models.chat import Chat
from replay.suites.run_settings import BrowserSettings

# Each hook that follows the agent has this long, whatever is left of the trial's time.
_CLOSING_HOOK_SECONDS = 10.0


def warm_browser(setup: Setup, exits: AsyncExitStack) -> WarmBrowser:
    options, settings = setup.browser, setup.suite.browser
    if settings and not options.attach:
        options = replace(options, path=options.path or settings.path, args=[*settings.args, *options.args])
    return WarmBrowser(options, exits, startup_seconds(settings))


async def run_trial(
    setup: Setup,
    planned: Planned,
    path: Path,
    browser: WarmBrowser,
    *,
    closing: Callable[[], None],
    done: Callable[[], None],
) -> None:
    """From `closing` on it must not be cancelled. After `done`, only the saving of the cassette is left."""
    async with _stage(setup, planned, path, browser) as stage:
        await _Trial(setup, planned, stage).run(closing)
        done()


def _stage(
    setup: Setup, planned: Planned, path: Path, browser: WarmBrowser
) -> AbstractAsyncContextManager[Stage]:
    suite, case, base = setup.suite, planned.case, setup.recording
    provenance = {
        "agent": "program" if setup.command else "smoke" if setup.smoke else "built-in",
        "model": planned.model,
        "user_model": (setup.user_model or planned.model) if case.scenario and not setup.command else None,
        "seed": planned.seed,
        "trial": planned.number,
        "case_hash": case.definition,
        "case_fields": dict(case.field_hashes),
        "task_hash": setup.task_hash(planned),
        "site_hash": setup.site_hash,
        "suite": suite.name,
        "metadata": suite.metadata or None,
    }
    options = replace(
        base,
        case=case.id,
        tags={**base.tags, **planned.tags},
        command=setup.command,
        secrets=[*base.secrets, *setup.keys(planned)],
        metadata_only=base.metadata_only or suite.metadata_only,
        model_tap=base.model_tap and bool(setup.command),
        provenance={name: value for name, value in provenance.items() if value is not None},
    )
    if source := setup.tools_of(planned):
        return listed_stage(path, options, source, setup.folder, case)
    return page_stage(path, options, browser, suite.browser or BrowserSettings(), own_agent=not setup.command)


class _Trial:
    def __init__(self, setup: Setup, planned: Planned, stage: Stage) -> None:
        self._setup, self._planned, self._stage = setup, planned, stage
        self._page = stage if isinstance(stage, PageStage) else None
        self._limits = setup.limits_of(planned)
        self._site: SiteWatch | None = None
        self._armed: list[str] = []
        talk = stage.conversation
        self._clients: list[WatchedClient | WatchedConversation] = (
            [talk] if isinstance(talk, WatchedConversation) else []
        )
        self._began = False  # the application was prepared, so its state afterwards means something
        self._context = HookContext(
            planned.case,
            planned.condition,
            planned.model,
            planned.number,
            planned.seed,
            setup.url_of(planned),
            None,
        )
        if page := self._page:
            loop = asyncio.get_running_loop()
            self._context.cdp_url = page.session.environment["CDP_URL"]
            self._context._evaluate = lambda expression: asyncio.run_coroutine_threadsafe(
                page.evaluate(expression), loop
            )

    async def run(self, closing: Callable[[], None]) -> None:
        working = asyncio.create_task(self._work())
        browser_gone = asyncio.create_task(
            (self._page.browser_gone if self._page else asyncio.Event()).wait()
        )
        try:
            await first_of(working, browser_gone)
            self._stage.ended = broken("the browser died").ended if browser_gone.done() else working.result()
        except asyncio.CancelledError:
            self._stage.ended = Ended(reason="interrupted")
            raise
        finally:
            closing()
            working.cancel()
            browser_gone.cancel()
            await asyncio.wait([working])
            await self._close()

    async def _work(self) -> Ended:
        try:
            ended = await self._work_within_limits()
            if self._site and ended.reason != "environment_failed":
                outage = await self._site.outage(stopped=ended.reason != "finished")
                return broken(outage).ended if outage else ended
            return ended
        finally:
            if self._site:
                self._site.stop()

    async def _work_within_limits(self) -> Ended:
        try:
            async with within("seconds", self._limits.seconds):
                await self._prepare()
                async with within("conversation_seconds", self._limits.conversation_seconds):
                    await self._let_the_agent_work()
        except TrialStopped as stopped:
            return (self._outage(stopped) or self._meaning_of(stopped)).ended
        except Exception as error:
            return broken(f"{type(error).__name__}: {error}").ended
        return outage.ended if (outage := self._outage(None)) else Ended(reason="finished")

    def _outage(self, stopped: TrialStopped | None) -> TrialStopped | None:
        """A program may swallow its provider's error, and our own client may be waiting when the time is up."""
        talk = self._stage.conversation
        if isinstance(talk, WatchedConversation) and talk.outage:
            return broken(f"the agent's model failed: {talk.outage}")
        if isinstance(stopped, TimeRanOut) and any(each.stalled(stopped.seconds) for each in self._clients):
            return broken(f"a model's provider gave no reply within the limit: {stopped}")
        return None

    def _meaning_of(self, stopped: TrialStopped) -> TrialStopped:
        """Only what an agent did can be graded as it stands."""
        if stopped.ended.reason != "budget":
            return stopped
        graded = self._limits.running_out == "grade"
        if not self._began:
            detail = f"{stopped}, before the agent had started"
            early = (
                broken(f"a limit stopped the trial: {detail}") if graded else TrialStopped("budget", detail)
            )
            early.ended.before_the_agent = True
            return early
        if graded and self._setup.smoke:
            return TrialStopped("call_failed", f"no result within the limit: {stopped}")
        return stopped

    async def _prepare(self) -> None:
        prepares = bool(self._setup.hooks or self._planned.case.setup)
        if prepares:
            await self._stage.change_phase("setup")
        await self._hook("prepare")
        await self._hook("reset")
        await self._hook("snapshot", "before")
        await self._stage.open(self._context.url)
        await self._hook("establish_session")
        if self._page and not self._planned.case.faults:  # a fault may take the site down on purpose
            connection = self._page.session.recording.observer.connection
            self._site = SiteWatch(connection, self._page.driver.capture, self._context.url)
        if self._page:
            await self._page.wait_for_tools()
        await make_calls(self._stage, self._planned.case.setup, self._limits.tool_seconds, setup=True)
        await self._stage.catch_up()
        for fault in self._planned.case.faults:
            self._context.fault = fault
            self._armed.append(fault)  # one that half worked needs disarming too
            await self._hook("arm_fault", f"arm_fault:{fault}")
        if prepares:
            await self._stage.change_phase("agent")
        self._began = True

    async def _let_the_agent_work(self) -> None:
        setup, planned, stage, limits = self._setup, self._planned, self._stage, self._limits
        if reuse := await asyncio.to_thread(Reuse.of, setup, planned, self._context.url):
            stage.conversation.earlier = reuse.model
        if setup.smoke:
            await make_calls(stage, smoke_calls(planned.case), limits.tool_seconds, setup=False)
        elif setup.command and self._page:
            await run_program(
                self._page, setup.command, planned, self._context.url, setup.system_of(planned), limits
            )
        else:
            await self._run_builtin_agent(reuse.user_turns() if reuse else iter(()))

    async def _run_builtin_agent(self, user_turns: Iterator[str]) -> None:
        setup, planned, stage, case = self._setup, self._planned, self._stage, self._planned.case

        async def ask_the_hook(request: Json) -> Json:
            return await setup.hooks.call("model", replace(self._context, request=request))

        model = ask_the_hook if "model" in setup.hooks else setup.agent.endpoint(planned.model or "")
        system = setup.system_of(planned)
        async with RecordedClient(model, stage.conversation, planned.model or "hook") as client:
            self._clients.append(client)
            chat = Chat(
                client,
                default_system_prompt() if system is None else system,
                seed=planned.seed,
                max_tokens=setup.max_tokens,
            )
            agent = BuiltinAgent(chat, stage, self._limits)
            agent.remember(case.messages)
            if case.scenario:
                async with WatchedClient(setup.user_endpoint(planned)) as user:
                    self._clients.append(user)
                    playing = Chat(user, brief(case.scenario), seed=planned.seed)
                    await converse(playing, agent, stage, self._limits, user_turns)
            else:
                await agent.take_turn(case.user)
        if agent.ran_out:
            raise agent.ran_out

    async def _close(self) -> None:
        stage, context = self._stage, self._context
        if not self._setup.hooks:
            return
        context.phase = "after"
        context.error = None if stage.ended.reason == "finished" else stage.ended.detail or stage.ended.reason
        if self._began and stage.ended.reason != "interrupted":
            await stage.settle()
            await stage.change_phase("cleanup")
            await self._closing_hook("runtime_evidence", "runtime")
            await self._closing_hook("snapshot", "after")
        else:
            await stage.change_phase("cleanup")
        for context.fault in reversed(self._armed):
            await self._closing_hook("disarm_fault", f"disarm_fault:{context.fault}")
        await self._closing_hook("cleanup")

    async def _closing_hook(self, name: str, stored_as: str | None = None) -> None:
        """One that fails stops none of the others, but the trial is not to be trusted."""
        try:
            await asyncio.wait_for(self._hook(name, stored_as), _CLOSING_HOOK_SECONDS)
        except (TrialStopped, TimeoutError) as failure:
            problem = str(failure) or f"the hook {name} took more than {_CLOSING_HOOK_SECONDS:g} s"
            self._stage.writer.write(StateNoted(name=f"{name}_error", value=problem))
            reason = self._stage.ended.reason
            if reason == "finished" or (reason == "budget" and self._limits.running_out == "grade"):
                self._stage.ended = broken(problem).ended

    async def _hook(self, name: str, stored_as: str | None = None) -> None:
        if name in self._setup.hooks:
            with self._page.setting_up() if self._page else nullcontext():
                value = await self._setup.hooks.call(name, self._context)
            if value is not None or name == "snapshot":
                self._stage.writer.write(StateNoted(name=stored_as or name, value=value))
