"""`cdprecorder.record()` as a context manager."""

import asyncio

import pytest

from cdprecorder import InputError, Trial
from tests.support.site import tool


def test_async_with_an_async_client(site, cassette, recording):
    from concurrent.futures import ThreadPoolExecutor

    from playwright.async_api import async_playwright

    async def agent():
        async with (
            async_playwright() as playwright,
            recording() as recorder,
        ):
            page = await (await playwright.chromium.connect_over_cdp(recorder.cdp_url)).new_page()
            await page.goto(site.page(tool("one", "return 1")))
            recorder.note(
                answer=str(await page.webmcp.call_tool("one", {})), state={"cart": []}, name="after"
            )

    with ThreadPoolExecutor() as other_thread:
        other_thread.submit(asyncio.run, agent()).result()
    trial = Trial.open(cassette)
    assert (trial.ended.reason, len(trial.calls), trial.answer, trial.state) == (
        "finished",
        1,
        "1",
        {"after": {"cart": []}},
    )


def test_an_exception_passes_through_and_is_the_end_reason(recorded_client, cassette):
    with pytest.raises(ZeroDivisionError), recorded_client() as client:
        with pytest.raises(InputError, match="bad note"):
            client.recorder.note(anwser="misspelt")
        raise ZeroDivisionError("oh")
    ended = Trial.open(cassette).ended
    assert (ended.reason, ended.detail) == ("agent_failed", "ZeroDivisionError: oh")
