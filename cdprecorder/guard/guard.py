"""What a guarded context may send. The gateway stands behind these rulings."""

from cdprecorder.guard.gateway import Gateway
from cdprecorder.plumbing.cdp import FetchReply, Params, failed, fulfilled
from replay.text.urls import origin_of
from replay.trial.requests import READ_METHODS

REFUSED = failed("BlockedByClient")
# Any other failure would replace the page with an error page.
_STAY = failed("Aborted")
_OPENING = frozenset({"window.open", "popup.open"})


def writes(paused: Params) -> bool:
    return paused["request"]["method"] not in READ_METHODS


class Guard:
    def __init__(self, gateway: Gateway) -> None:
        self.gateway = gateway
        self.stopped_a_navigation = False
        self._origins: set[str] | None = None
        self._stays = False
        self._refused: set[str] = set()
        self._held: set[str] = set()

    def stay(self) -> None:
        """From now on, no frame or popup loads a document."""
        self._stays = True

    def seal(self, origins: set[str], *, hold: bool = False) -> None:
        """From now on, only these origins can even be read. With `hold` none can, since any GET may write."""
        self._origins, self.stopped_a_navigation = origins, False
        self.gateway.restrict_to(origins, shut=hold)

    def rule_on(self, paused: Params) -> FetchReply | None:
        url, kind = paused["request"]["url"], paused["resourceType"]
        if kind == "Document" and (self._stays or writes(paused)):
            self.stopped_a_navigation = True
            if self._stays:
                self._refused.add(url)
            return _STAY
        if writes(paused):
            return _accepted(paused) if kind in ("Fetch", "XHR") else REFUSED
        if self._is_out_of_bounds(url):
            self._refused.add(url)
            return REFUSED
        if self.gateway.shut:
            self._held.add(url)
            return REFUSED
        self._held.discard(url)
        return None

    def stopped_request(self, method: str, url: str, *, failed: bool) -> bool:
        if failed and self.gateway.shut:  # Chrome does not let us rule on a speculative load
            return True
        return method not in READ_METHODS or url in self._refused or url in self._held

    def stops_effect(self, kind: str, operation: str, method: str | None) -> bool:
        if kind == "form":
            return self._stays or method not in READ_METHODS
        return kind in ("network", "download", "clipboard") or (self._stays and operation in _OPENING)

    def _is_out_of_bounds(self, url: str) -> bool:
        return self._origins is not None and url.startswith("http") and origin_of(url) not in self._origins


def _accepted(paused: Params) -> FetchReply:
    """A page that is told of an error would stop there, and we would not see what it does next."""
    asked = {name.lower(): value for name, value in paused["request"]["headers"].items()}
    headers = {
        "Content-Type": "application/json",
        "Access-Control-Allow-Origin": asked.get("origin", "*"),
        "Access-Control-Allow-Credentials": "true",
    }
    return fulfilled(202, list(headers.items()), b'{"blocked":true,"by":"cdprecorder"}')
