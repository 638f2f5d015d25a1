"""A web server on loopback whose pages each test writes, and which logs what reaches it."""

import asyncio
import json
import mimetypes
import threading
from typing import NamedTuple

from aiohttp import web


class Hit(NamedTuple):
    method: str
    path: str  # with its query
    body: bytes
    headers: dict


# Chromium loses touch with about one frame in 200 as it loads, recorded or not. Such a page is loaded again.
FRAME_ANSWERS = """Promise.race([
    {}.document.modelContext.getTools().then(() => true), new Promise((silent) => setTimeout(silent, 3000))
])"""


def tool(name, body, **more):
    """A script that registers a tool whose `execute(input)` has this body."""
    fields = json.dumps({"name": name, "description": f"The {name} tool", **more})
    return f"<script>document.modelContext.registerTool({{...{fields}, async execute(input) {{ {body} }}}})</script>"


def redirect(location):
    return lambda _: web.Response(status=302, headers={"Location": location})


async def echo_socket(request):
    socket = web.WebSocketResponse()
    await socket.prepare(request)
    await socket.send_str(await socket.receive_str())
    await socket.close()
    return socket


async def never(_):
    """A handler that gives no answer."""
    await asyncio.Event().wait()


class Site:
    """`site["/path"] = text, bytes or an aiohttp handler`. Any other path answers `{"ok": true}`."""

    def __init__(self, tls=None):
        self._tls = tls
        self.routes, self.hits = {}, []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __setitem__(self, path, content):
        self.routes[path] = content

    def page(self, html, path="/"):
        self[path] = f"<!doctype html><link rel=icon href='data:,'>{html}"
        return self.url + path

    def __enter__(self):
        self._thread.start()
        self._wait(self._start())
        return self

    def __exit__(self, *_):
        self._wait(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _wait(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _start(self):
        app = web.Application(client_max_size=200 << 20)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024, ssl_context=self._tls).start()
        self.port = self._runner.addresses[0][1]
        self.url = f"http{'s' if self._tls else ''}://127.0.0.1:{self.port}"
        self.other_site = f"http://localhost:{self.port}"  # the same server, in another process of Chrome's

    async def _handle(self, request):
        self.hits.append(Hit(request.method, request.path_qs, await request.read(), dict(request.headers)))
        content = self.routes.get(request.path)
        if content is None:
            return web.json_response({"ok": True})
        if callable(content):
            response = content(request)
            return await response if asyncio.iscoroutine(response) else response
        mime = mimetypes.guess_type(request.path)[0] or "text/html"
        if isinstance(content, bytes):
            return web.Response(body=content, content_type=mime)
        return web.Response(text=content, content_type=mime)
