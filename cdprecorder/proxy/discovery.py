"""The `/json/*` pages, with every address turned into ours so that no traffic goes round the proxy."""

import json
from urllib.parse import unquote

import aiohttp
from aiohttp import web

from cdprecorder.browser.tabs import new_tab
from cdprecorder.plumbing.cdp import Params
from cdprecorder.proxy.access import Route
from cdprecorder.proxy.recording_router import RecordingRouter
from cdprecorder.recording.recording import Recording


class Discovery:
    def __init__(self, router: RecordingRouter, http: aiohttp.ClientSession, browser_path: str) -> None:
        self._router, self._http, self._browser_path = router, http, browser_path

    async def answer(self, request: web.BaseRequest, route: Route) -> web.Response:
        _, _, verb, target, *_ = [*route.path.split("/"), "", ""]
        opens_tab = verb == "new" and request.method == "PUT"
        recording = await (
            self._router.admit(route.client, None) if opens_tab else self._router.preview(route.client)
        )
        address = f"{request.host}{route.prefix}"
        if opens_tab:
            return web.json_response(
                await self._new_tab(recording, request.rel_url.raw_query_string, address)
            )
        if verb == "close":
            await recording.save_before_closing(target)
        query = f"?{request.rel_url.raw_query_string}" if request.query_string else ""
        status, mime, body = await self._ask(recording, request.method, route.path + query)
        if status == 200 and route.path.startswith("/json") and verb in ("", "list", "version"):
            return web.json_response(self._ours(recording, json.loads(body), address))
        return web.Response(status=status, body=body, content_type=mime)

    async def _ask(self, recording: Recording, method: str, path: str) -> tuple[int, str, bytes]:
        async with self._http.request(method, recording.observer.browser.url(path)) as response:
            return response.status, response.content_type, await response.read()

    def _ours(
        self, recording: Recording, found: Params | list[Params], address: str
    ) -> Params | list[Params]:
        if isinstance(found, dict):
            return {**found, "webSocketDebuggerUrl": f"ws://{address}{self._browser_path}"}
        own = recording.observer.tabs_of(recording.scope)
        return [
            self._entry(recording, entry, address)
            for entry in found
            if not recording.scope.home or entry["id"] in own
        ]

    def _entry(self, recording: Recording, entry: Params, address: str) -> Params:
        theirs = recording.observer.browser.socket_url.raw_authority
        frontend = entry.get("devtoolsFrontendUrl", "").replace(theirs, address)
        socket = f"ws://{address}/devtools/page/{entry['id']}"
        return {**entry, "devtoolsFrontendUrl": frontend, "webSocketDebuggerUrl": socket}

    async def _new_tab(self, recording: Recording, query: str, address: str) -> Params:
        """Chrome's own `/json/new` knows only the default context, and loads before we can watch."""
        connection, url = recording.observer.connection, unquote(query.partition("&")[0]) or "about:blank"
        tab = await new_tab(connection, recording.scope.home)
        await recording.claim(tab)
        if url != "about:blank":
            if recording.capture:
                recording.capture.actions.use(tab)
                recording.capture.actions.navigated(tab, url)
            connection.post("Page.navigate", {"url": url}, recording.observer.session_of(tab))
            await recording.observer.armed()
        _, _, listing = await self._ask(recording, "GET", "/json/list")
        entry = next(entry for entry in json.loads(listing) if entry["id"] == tab)
        return {**self._entry(recording, entry, address), "url": url}
