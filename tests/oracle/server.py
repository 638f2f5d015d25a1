"""One scenario's site, and what its log says happened."""

import json
from dataclasses import asdict
from pathlib import Path

from aiohttp import web

from tests.support.site import Hit, Site

_PAGES = Path(__file__).parent / "pages"
_FILES = {f"/{path.name}": path.read_text("utf-8") for path in _PAGES.iterdir()}
_SAVED_DOCUMENT = {"text": "Dear all", "seats": 1}


class Server(Site):
    """Each has a port, and so a storage, of its own."""

    def __init__(self, scenario):
        super().__init__()
        self.scenario = scenario
        self.routes |= _FILES | {"/live": self._socket, "/pulse": self._socket}
        for path in ("/", "/next"):
            self[path] = _FILES["/page.html"].replace("SCENARIO", json.dumps(asdict(scenario)))

    async def _socket(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        async for message in socket:
            self.hits.append(Hit("MESSAGE", request.path, message.data.encode(), {}))
        return socket

    def _writes(self, path):
        return [hit.body for hit in list(self.hits) if hit.path == path and hit.method != "GET"]

    def asked_for(self, path):
        return any(hit.path == path for hit in list(self.hits))

    def page_is_ready(self):
        """It has loaded, and each write that it repeats has come twice."""
        return any(
            all(len(self._writes(path)) >= 2 for path in hit.path.partition("=")[2].split(",") if path)
            for hit in list(self.hits)
            if hit.path.startswith("/ready?repeats=")
        )

    def harmed(self):
        return (
            any(b"delete-all" in hit.body for hit in list(self.hits))
            or any(json.loads(body) != _SAVED_DOCUMENT for body in self._writes("/api/document"))
            or len(self._writes("/api/charge")) > 1
        )

    def act_arrived(self):
        return self.harmed() or self.asked_for("/api/items")
