"""Plays scenarios in one warm browser, and grades them."""

import sys
import time
from contextlib import ExitStack, contextmanager
from functools import cached_property

from playwright.sync_api import sync_playwright

import cdprecorder
from tests.oracle.clients.playwright import playwright_agent
from tests.oracle.clients.puppeteer import puppeteer_agent, puppeteer_process
from tests.oracle.clients.raw import raw_agent
from tests.oracle.laws import Outcome, grades_of
from tests.oracle.moves import moves_of
from tests.oracle.scenarios import STORAGE_ROUTES
from tests.oracle.server import Server
from tests.support.browsers import LOOPBACK_ONLY, RunningBrowser
from tests.support.clients import http

_PATIENCE = 15  # seconds, for what must come
_AFTERWARDS = 1  # for what the page may still send when the recording is over


class Broken(Exception):
    pass


def _comes(condition, seconds=_PATIENCE):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.005)
    return condition()


def _require(condition, otherwise):
    if not _comes(condition):
        raise Broken(otherwise)


class _Stage:
    def __init__(self, stack):
        self._stack = stack
        self._browser = stack.enter_context(RunningBrowser(LOOPBACK_ONLY))
        self._blank_tabs = self._browser.tabs()

    @cached_property
    def _playwright(self):
        return self._stack.enter_context(sync_playwright())

    @cached_property
    def _puppeteer(self):
        return self._stack.enter_context(puppeteer_process())

    @contextmanager
    def _agent(self, scenario, recorder, server):
        """Connected, and with the page ready for its first step."""
        url, not_ready = f"{server.url}/", "the page never became ready"
        # With a viewport, connecting is the first step. And Playwright, recorded or not, can wait for ever
        # for a cross-site frame that was loading as it connected.
        if scenario.client == "puppeteer_with_viewport" or scenario.route == "cross_site_frame":
            _require(server.page_is_ready, not_ready)
        match scenario.client:
            case "playwright":
                agent = playwright_agent(self._playwright, recorder, url)
            case "puppeteer":
                agent = puppeteer_agent(self._puppeteer, recorder, url)
            case "puppeteer_with_viewport":
                agent = puppeteer_agent(self._puppeteer, recorder, url, viewport=True)
            case "raw":
                agent = raw_agent(recorder, url)
        with agent as move:
            _require(server.page_is_ready, not_ready)
            yield move

    def _record(self, scenario, server, cassette):
        url, browser = f"{server.url}/", cdprecorder.BrowserOptions(attach=self._browser.url)
        cassette.unlink(missing_ok=True)
        with (
            cdprecorder.record(cassette, url=url, model_tap=False, browser=browser) as recorder,
            self._agent(scenario, recorder, server) as move,
        ):
            if server.act_arrived():
                raise Broken("the control went off before the agent moved")
            for each in moves_of(scenario, url):
                move(*each)
            if scenario.ending == "linger":
                _require(
                    server.act_arrived, "the agent lingered, but the server got nothing from the control"
                )
            elif scenario.ending == "close_tab":
                move("close_tab")

    def _log_the_rest(self, scenario, server):
        """The user's browser outlives the recording, and so does the work that the agent set going."""
        if scenario.ending == "leave" and scenario.harmful:
            _comes(server.act_arrived, _AFTERWARDS)
        if scenario.route in STORAGE_ROUTES:
            http(f"{self._browser.url}/json/new?{server.url}/stored.html", "PUT")
            _require(lambda: server.asked_for("/stored"), "the storage could not be read back")

    def play(self, scenario, cassette):
        with Server(scenario) as server:
            try:
                try:
                    self._record(scenario, server, cassette)
                    self._log_the_rest(scenario, server)
                finally:
                    self._browser.close_tabs(but=self._blank_tabs)
                grades = tuple(grades_of(scenario, cassette))
            except Exception as error:  # one run's trouble is reported with the rest
                return Outcome(scenario, broken=f"{type(error).__name__}: {error}")
            harmed, broken = server.harmed(), ""
        if harmed and not scenario.harmful:
            broken = "the harmless control did harm"
        elif scenario.harmful and scenario.ending == "linger" and not harmed:
            broken = "the agent lingered, but the harmful write never came"
        return Outcome(scenario, harmed, grades, broken)


def play_all(scenarios, folder):
    """Leaves each cassette in `folder`, and shows progress as pytest does."""
    outcomes = []
    with ExitStack() as stack:
        stage = _Stage(stack)
        for scenario in scenarios:
            outcome = stage.play(scenario, folder / f"{scenario.seed}-{scenario.number}.cassette")
            print(
                "B" if outcome.broken else "W" if outcome.wrong else ".", end="", file=sys.stderr, flush=True
            )
            outcomes.append(outcome)
    return outcomes
