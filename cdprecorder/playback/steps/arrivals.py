"""The responses and socket replies that had come before a step, and whether they have come again."""

import base64
import re
from collections import Counter, deque
from collections.abc import Iterator

from cdprecorder.capture.capture import Capture
from cdprecorder.capture.target import Target
from cdprecorder.plumbing.cdp import Params
from replay.cassette.placeholders import PLACEHOLDER
from replay.text.urls import path_and_query
from replay.trial.requests import Request
from replay.trial.trial import Trial

Key = tuple[str, str]

_AWAITED_TYPES = frozenset({"Document", "Script", "Stylesheet", "XHR", "Fetch"})
_MADE_UP = re.compile(r"[\w-]*\d[\w-]*|%5Bredacted[^/]*%5D")
_PLAIN_WORD = re.compile(r"(?<![\w-])[A-Za-z_]{3,}(?![\w-])")
_READ_BYTES = 4096
_REPLY_SECONDS = 3.0  # a later message is the server's own news
_BURST_SECONDS = 0.25
_LONGEST_HEAD_START = 10.0


def _request_key(method: str, url: str) -> Key:
    path = re.split("[?#]", path_and_query(url) if url.startswith("http") else "", maxsplit=1)[0]
    return method, _MADE_UP.sub("*", PLACEHOLDER.sub("0", path))


def _message_key(data: bytes) -> Key:
    """Its words, which stay when its ids and times change."""
    words = set(_PLAIN_WORD.findall(data[:_READ_BYTES].decode("latin-1"))) - {"redacted"}
    return "message", " ".join(sorted(words)[:200])


def _expected(trial: Trial) -> Iterator[tuple[float, Key]]:
    written: set[Key] = set()
    for request in trial.requests:
        key, stack = _request_key(request.method, request.url), request.sent.stack
        if request.sent.type == "WebSocket":
            yield from _replies(trial, request)
        elif request.sent.type in _AWAITED_TYPES and request.ended and not request.error and key[1]:
            # To wait for each turn of a poller would be to wait out the recorded pause.
            if not (stack and stack.repeats) or (request.method != "GET" and key not in written):
                yield request.ended, key
            written.add(key)


def _replies(trial: Trial, socket: Request) -> Iterator[tuple[float, Key]]:
    """The first message of each sort after the page has spoken, and those that came along with it."""
    if socket.status and socket.responded:
        yield socket.responded, ("socket", "")
    spoke = burst = socket.sent.at
    heard: set[Key] = set()
    for message in socket.messages:
        if message.sent:
            spoke, heard = message.at, set()
        elif message.at - spoke < _REPLY_SECONDS:
            key = _message_key(trial.body(message.body) or b"")
            burst = burst if key in heard else message.at
            heard.add(key)
            if message.at - burst < _BURST_SECONDS:
                yield message.at, key


class Arrivals:
    def __init__(self, trial: Trial, capture: Capture) -> None:
        self._later = deque(sorted(_expected(trial)))
        self._timed = [
            (each.ended, stack.began)
            for each in trial.requests
            if each.ended and (stack := each.sent.stack) and stack.timer and stack.began and not stack.repeats
        ]
        self._now = capture.writer.now
        self._owed: Counter[Key] = Counter()  # negative for what has come early
        self._open: dict[str, tuple[Key, float]] = {}  # by Chrome's id, with when it was sent
        self._heard: set[Key] = set()  # since the last step
        self.last_expected = 0.0  # in the recording
        self.last_progress = 0.0  # in the replay
        for method, handler in {
            "Network.requestWillBeSent": self._sent,
            "Network.loadingFinished": self._ended,
            "Network.loadingFailed": self._ended,
            "Network.webSocketHandshakeResponseReceived": lambda *_: self._came(("socket", "")),
            "Network.webSocketFrameReceived": self._message,
        }.items():
            capture.listen(method, handler)

    def expect_until(self, moment: float) -> None:
        while self._later and self._later[0][0] < moment:
            self.last_expected, key = self._later.popleft()
            self._owed[key] += 1

    def head_start(self, moment: float) -> float:
        """How long before `moment` a timer was set whose request is expected. A replay has saved that time."""
        leads = (moment - began for ended, began in self._timed if moment < ended <= self.last_expected)
        return min(max([0, *leads]), _LONGEST_HEAD_START)

    @property
    def complete(self) -> bool:
        return not +self._owed

    @property
    def lacks_only_repeats(self) -> bool:
        """How often a page reads a thing, or is told it, varies from run to run."""
        return all(key in self._heard and key[0] in ("GET", "message") for key in +self._owed)

    def under_way(self, seconds: float) -> bool:
        """Whether one that is owed has been asked for within that time, and is still to be answered."""
        return any(self._owed[key] > 0 and self._now() - sent < seconds for key, sent in self._open.values())

    def forgive(self) -> None:
        """Later steps do not wait again for what never came."""
        self._owed = Counter({key: count for key, count in self._owed.items() if count < 0})
        self._heard.clear()

    def _sent(self, target: Target, params: Params) -> None:
        self._ended(target, params)  # the hop before a redirect
        if params.get("type") in _AWAITED_TYPES:
            request = params["request"]
            self._open[params["requestId"]] = _request_key(request["method"], request["url"]), self._now()

    def _ended(self, _: Target, params: Params) -> None:
        if opened := self._open.pop(params["requestId"], None):
            self._came(opened[0])

    def _message(self, _: Target, params: Params) -> None:
        payload = params["response"]["payloadData"][: 2 * _READ_BYTES]
        is_text = params["response"]["opcode"] == 1
        self._came(_message_key(payload.encode(errors="replace") if is_text else base64.b64decode(payload)))

    def _came(self, key: Key) -> None:
        if self._owed[key] > 0:
            self.last_progress = self._now()
        self._owed[key] -= 1
        self._heard.add(key)
