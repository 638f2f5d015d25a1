"""A raw CDP client, the command line, and waiting on conditions."""

import json
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import contextmanager

from websockets.sync.client import connect

CLI = [sys.executable, "-m", "cdprecorder"]


def run_cli(*arguments, **options):
    return subprocess.run(
        [*CLI, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )


def until(condition, seconds=60):
    """The first truthy value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value


def assert_never(condition, seconds):
    """For what must not happen, where no event says that its chance is over."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        assert not (value := condition()), value
        time.sleep(0.01)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def http(url, method="GET", body=None, headers=()):
    """The status and the text of the response."""
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(
            urllib.request.Request(url, data, dict(headers), method=method), timeout=30
        ) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        with error:
            return error.code, error.read().decode()


class RawClient:
    def __init__(self, socket):
        self.socket, self.session, self.events, self._replies, self._id = socket, None, [], {}, 0

    def post(self, method, *, browser=False, **params):
        self._id += 1
        session = {"sessionId": self.session} if self.session and not browser else {}
        self.socket.send(json.dumps({"id": self._id, "method": method, "params": params, **session}))
        return self._id

    def _receive(self):
        message = json.loads(self.socket.recv(timeout=60))
        if "id" in message:
            self._replies[message["id"]] = message
        else:
            self.events.append(message)

    def reply(self, number):
        while number not in self._replies:
            self._receive()
        return self._replies.pop(number)

    def send(self, method, **params):
        reply = self.reply(self.post(method, **params))
        assert "result" in reply, reply
        return reply["result"]

    def event(self, method, where=lambda params: True):
        while not (found := [e for e in self.events if e.get("method") == method and where(e["params"])]):
            self._receive()
        self.events.remove(found[0])
        return found[0]["params"]

    def attach(self, tab):
        self.tab = tab
        self.session = self.send("Target.attachToTarget", browser=True, targetId=tab, flatten=True)[
            "sessionId"
        ]

    def open(self, url=None, **where):
        self.attach(self.send("Target.createTarget", browser=True, url="about:blank", **where)["targetId"])
        self.send("Page.enable")
        self.send("WebMCP.enable")
        if url:
            self.goto(url)

    def goto(self, url):
        self.events.clear()
        self.send("Page.navigate", url=url)
        self.event("Page.loadEventFired")

    def evaluate(self, expression):
        reply = self.send("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def invoke(self, name, **given):
        return self.send("WebMCP.invokeTool", frameId=self.tab, toolName=name, input=given)["invocationId"]

    def response(self, invocation):
        return self.event("WebMCP.toolResponded", lambda params: params["invocationId"] == invocation)

    def call(self, name, **given):
        return self.response(self.invoke(name, **given))


@contextmanager
def raw_client(url, **options):
    with connect(url, max_size=None, compression=None, proxy=None, ping_interval=None, **options) as socket:
        yield RawClient(socket)
