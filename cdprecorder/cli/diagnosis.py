"""Trying out what a recording depends on, and saying how to fix what does not work."""

import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from aiohttp import web

from cdprecorder.browser.finder import find_browser
from cdprecorder.browser.options import BrowserOptions
from cdprecorder.plumbing.local_server import local_server
from cdprecorder.recording.driver import Driver
from cdprecorder.recording.options import RecordOptions
from cdprecorder.sessions.session import open_session
from replay.errors import CdprecorderError
from replay.models.chat import Chat
from replay.models.client import ModelClient, ModelError
from replay.models.endpoint import ModelEndpoint, first_set
from replay.models.providers import PROVIDERS
from replay.models.tools import Tool, ToolResult
from replay.text.urls import bare_url

_PAGE = """<!doctype html><link rel=icon href="data:,"><script>
document.modelContext?.registerTool({name: "ping", description: "Answers", execute: () => "pong"})</script>"""
_TOOL_SECONDS = 3
_PING, _FINISH = Tool("ping", "Tests the line."), Tool("hang.up", "Ends the test.")


class Finding(NamedTuple):
    state: Literal["ok", "unset", "problem"]
    subject: str
    message: str


async def examine(browser: BrowserOptions, models: Sequence[str]) -> AsyncIterator[Finding]:
    for finding in await _try_the_browser(browser):
        yield finding
    for finding in _settings():
        yield finding
    for model in models:
        yield await _ask(model)


async def _try_the_browser(browser: BrowserOptions) -> list[Finding]:
    async def page(_: web.BaseRequest) -> web.Response:
        return web.Response(text=_PAGE, content_type="text/html")

    try:
        where = bare_url(browser.attach or "") or find_browser(browser.path)
        with tempfile.TemporaryDirectory() as folder:
            async with (
                local_server(page) as url,
                open_session(
                    Path(folder, "doctor.cassette"), RecordOptions(url=url, model_tap=False), browser
                ) as session,
            ):
                driver, product = Driver(session.recording), session.recording.observer.product
                await driver.wait_for_tool("ping", _TOOL_SECONDS)
                works = (await driver.call("ping", {}, _TOOL_SECONDS)).output == "pong"
                await session.recording.observer.connection.send(
                    "Target.closeTarget", {"targetId": driver.capture.actions.tab}
                )
    except CdprecorderError as error:
        return [Finding("problem", "browser", str(error))]
    fix = (
        "restart it with --enable-features=WebMCP"
        if browser.attach
        else "install version 156 or later, and pass no flag that disables it"
    )
    return [
        Finding("ok", "browser", f"{product} at {where}"),
        Finding("ok", "WebMCP", "a tool was found, called and recorded")
        if works
        else Finding("problem", "WebMCP", f"this browser does not have it; {fix}"),
    ]


def _settings() -> Iterator[Finding]:
    """Nothing is sent. A provider that is not set up is a problem only once it is used."""
    for name, provider in PROVIDERS.items():
        key, base_url = first_set(provider.key_variables), first_set(provider.base_url_variables)
        if provider.needs_key and not (key or base_url):
            yield Finding("unset", name, f"to use it, set {' or '.join(provider.key_variables)}")
            continue
        extras = (*provider.header_variables, provider.custom_headers_variable)
        headers = [variable for variable in extras if first_set([variable])]
        try:
            endpoint = ModelEndpoint.of(f"{name}:model")
        except CdprecorderError as error:
            suspects = " and ".join(filter(None, (key, base_url, *headers)))
            yield Finding("problem", name, f"{error}; check {suspects}")
        else:
            used = " and ".join([f"the key in {key}" if key else "no key", *headers])
            yield Finding("ok", name, f"{bare_url(endpoint.base_url)}, with {used} (not tried)")


async def _ask(model: str) -> Finding:
    try:
        async with ModelClient(endpoint := ModelEndpoint.of(model), timeout=60, retries=0) as client:
            called = await _converse(Chat(client))
    except ModelError as error:
        provider = endpoint.provider
        refused = error.status in (401, 403)
        variables = provider.key_variables if refused else provider.base_url_variables
        suspect = "the model's name" if error.status == 404 else first_set(variables) or variables[0]
        # A request that was understood and refused says nothing against the settings.
        return Finding("problem", model, str(error) if error.status == 400 else f"{error}; check {suspect}")
    except CdprecorderError as error:
        return Finding("problem", model, str(error))
    if not called:
        return Finding("ok", model, "it answered twice, but did not call the tool that it was asked to call")
    return Finding("ok", model, "it called a tool, and answered its result")


async def _converse(chat: Chat) -> bool:
    """Two turns with other tools in each, as on a page. Returns whether the model made a call."""
    chat.add("user", "Call ping, then reply with its result alone.")
    if calls := (await chat.complete([_PING])).calls:
        chat.add_results([ToolResult(call.id, "pong") for call in calls])
    else:
        chat.add("user", "Reply with one word.")
    await chat.complete([_PING, _FINISH])
    return bool(calls)
