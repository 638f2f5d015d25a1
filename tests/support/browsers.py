"""A browser that the test owns, as a user's running browser would be."""

import asyncio
import json
import threading
from concurrent.futures import Future

from cdprecorder.browser.launcher import open_browser
from cdprecorder.browser.options import BrowserOptions
from tests.support.clients import http, until

LOOPBACK_ONLY = (
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.0.0.*"
)
WITH_BACK_FORWARD_CACHE = BrowserOptions(args=["--enable-features=BackForwardCache"])


class RunningBrowser:
    def __init__(self, *args):
        self._options = BrowserOptions(args=args)
        self._started, self._stop = Future(), Future()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._run()))

    async def _run(self):
        try:
            async with open_browser(self._options) as browser:
                self._started.set_result(browser)
                await asyncio.wrap_future(self._stop)
        except Exception as error:
            self._started.set_exception(error)

    def __enter__(self):
        self._thread.start()
        browser = self._started.result()
        self.url, self.socket_url = str(browser.url("")), str(browser.socket_url)
        return self

    def tabs(self):
        listed = json.loads(http(f"{self.url}/json/list")[1])
        return {target["id"] for target in listed if target["type"] == "page"}

    def close_tabs(self, but):
        def all_closed():
            for tab in (others := self.tabs() - but):
                http(f"{self.url}/json/close/{tab}")
            return not others

        until(all_closed)

    def __exit__(self, *_):
        self._stop.set_result(None)
        self._thread.join()
