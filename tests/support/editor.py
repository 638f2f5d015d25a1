"""A made-up recording of an editor that autosaves, moves its form's address, and pings."""

import json
import zlib
from urllib.parse import urlencode

from replay.cassette.records import (
    Blob,
    RequestDetailed,
    RequestEnded,
    RequestSent,
    ResponseReceived,
    SocketMessage,
    Stack,
)
from tests.support.cassettes import FORM, TAB, CassetteBuilder

SITE = "http://site.test"


class Editor:
    def __init__(self, path):
        self.run = CassetteBuilder(path).page("<p>New page</p>", f"{SITE}/pages/add")
        self._fields, self._address, self._drafted = (
            {"title": "", "price": "", "text": ""},
            "/pages/add",
            False,
        )
        self._requests = self._blobs = 0
        self._key = "".join(chr(97 + int(digit)) for digit in str(zlib.crc32(path.name.encode())))

    def _blob(self, data):
        self._blobs += 1
        self.run.add(Blob(number=self._blobs, data=data))
        return self._blobs

    def _form(self, **more):
        fields = dict(self._fields)
        body = json.dumps({"blocks": [{"key": self._key, "text": fields.pop("text")}]})
        return urlencode(fields | {"body": body} | ({"revision": "31"} if self._drafted else {}) | more)

    def send(
        self,
        method,
        path,
        body="",
        *,
        mime="",
        status=200,
        answer="",
        timer=False,
        kind="Fetch",
        host=SITE,
        error=None,
    ):
        self._requests = number = self._requests + 1
        stack = Stack(timer=True, deferred=True, began=self.run.actions[-1].at) if timer else None
        where = {"url": host + path, "origin": SITE, "tab": TAB, "frame": TAB, "stack": stack}
        self.run.add(
            RequestSent(number=number, method=method, type=kind, headers=[("Content-Type", mime)], **where)
        )
        if body:
            self.run.add(RequestDetailed(request=number, body=self._blob(body.encode())))
        if error:
            self.run.add(RequestEnded(request=number, error=error))
            return self
        self.run.add(ResponseReceived(request=number, status=status))
        self.run.add(RequestEnded(request=number, body=self._blob(answer.encode())))
        return self

    def type(self, name, text):
        self._fields[name] = text
        self.run.wait(2).act("type", target=f"#{name}", text=text)
        return self

    def press(self):
        self.run.wait(2).act("press", target="#cell", text="Enter")
        return self

    def click(self, method, path, **how):
        self.run.wait(2).act("click", target="a", text="More")
        return self.send(method, path, **how)

    def autosave(self):
        answer = json.dumps(
            {"revision": 31, "url": "/pages/6/edit", "ping": "/ping/1", "undo": "/pages/6/unpublish"}
        )
        self.send("POST", self._address, self._form(), mime=FORM, answer=answer, timer=True)
        self._address, self._drafted = "/pages/6/edit", True
        return self.send("POST", "/ping/1")

    def publish(self, status):
        self.run.wait(2).act("click", target="button", text="Publish")
        self.send("POST", self._address, self._form(action="publish"), mime=FORM, status=status)
        self.run.page(f"<p>{self._fields['title']}</p>", f"{SITE}/pages")
        return self

    def connect(self):
        self.run.act("click", target="button", text="Connect")
        self._requests = self._socket = self._requests + 1
        self.run.add(
            RequestSent(
                number=self._socket,
                method="WEBSOCKET",
                url="ws://site.test/run",
                origin=SITE,
                type="WebSocket",
                tab=TAB,
            )
        )
        return self

    def say(self, data):
        self.run.effect("network", "websocket.send", target="ws://site.test/run", method="WEBSOCKET")
        self.run.add(SocketMessage(request=self._socket, sent=True, body=self._blob(data)))
        return self

    def end(self):
        self.run.wait(2).end()
        return self.run.path
