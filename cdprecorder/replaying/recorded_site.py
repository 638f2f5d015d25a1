"""Answering a page's requests from a recording, so that it works when its site is gone."""

from collections import defaultdict
from itertools import chain

from cdprecorder.cdp import FetchReply, Params, failed, fulfilled
from replay.cassette.placeholders import is_redacted
from replay.cassette.records import AssetKept, Headers
from replay.trial.noise import Noise, fits_redacted
from replay.trial.requests import Request
from replay.trial.trial import Trial

# A proxy that cannot exist. What interception does not see, such as a WebSocket, fails there.
NO_NETWORK = (
    "--proxy-server=http://no-network.invalid:9",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
)


class RecordedSite:
    def __init__(self, trial: Trial, now: Noise) -> None:
        self.emptied: list[Request] = []  # served without the body that the recording lacks
        self._trial, self._then, self._now = trial, Noise.of(trial), now
        self._assets = {asset.url: asset for asset in trial.records(AssetKept)}
        self._used: set[Request] = set()
        self._requests: dict[tuple[str, str], list[Request]] = defaultdict(list)
        for request in trial.requests:
            url = request.url.partition("#")[0]
            for spelling in {url, self._then.skeleton(url)}:
                self._requests[request.method, spelling].append(request)
        self._redacted = [key for key in self._requests if is_redacted(key[1])]

    def answer(self, paused: Params) -> FetchReply:
        asked = paused["request"]
        if request := self._find(asked):
            body, status = self._trial.response_body(request), request.status
            if not status:  # it failed then too
                return failed("Failed")
            if body is None and request.ended and not 300 <= status < 400:
                self.emptied.append(request)
            return _fulfil(status, request.decoded_response_headers, body or b"")
        if (asset := self._assets.get(asked["url"])) and (body := self._trial.body(asset.body)):
            return _fulfil(200, [("Content-Type", asset.mime)], body)
        return failed("BlockedByClient")

    def _find(self, asked: Params) -> Request | None:
        """The first one not yet used, with the same body if there is one; else the last again."""
        method, url = asked["method"], asked["url"]
        spellings = url, self._now.skeleton(url)
        keys = chain(
            ((method, each) for each in spellings),
            (
                key
                for key in self._redacted
                for each in spellings
                if key[0] == method and fits_redacted(key[1], each)
            ),
        )
        recorded = next(filter(None, map(self._requests.get, keys)), None)
        if not recorded:
            return None
        if body := asked.get("postData"):
            sent = self._now.skeleton(body)
            texts = (
                (each, (self._trial.body(each.body) or b"").decode(errors="replace")) for each in recorded
            )
            recorded = [each for each, text in texts if self._then.skeleton(text) == sent] or recorded
        request = next((each for each in recorded if each not in self._used), recorded[-1])
        self._used.add(request)
        return request


def never_recorded(replayed: Trial) -> list[str]:
    """Read from the replay's cassette, where their secrets have been removed."""
    # A request of the type `Other` is the tab's icon.
    refused = (each for each in replayed.requests if each.blocked and each.sent.type != "Other")
    return list(dict.fromkeys(f"never recorded: {each.method} {each.url}" for each in refused))


def _fulfil(status: int, headers: Headers, body: bytes) -> FetchReply:
    sendable = [(name, value) for name, value in headers if not name.startswith(":")]
    return fulfilled(status, sendable, body, responsePhrase="Recorded")
