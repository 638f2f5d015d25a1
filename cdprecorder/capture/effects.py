"""Effects other than requests: storage, cookies, forms, history, popups, downloads, the clipboard."""

from collections import Counter, OrderedDict
from dataclasses import dataclass, field
from typing import get_args

from cdprecorder.capture.sink import Blocker, Sink
from cdprecorder.capture.sockets import SocketTracker
from cdprecorder.capture.stacks import Stacks
from cdprecorder.capture.target import Handler, Handlers, Target
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import EffectKind, EffectSeen, Json, Stack

# Chrome tells of a storage write after the page's hook has, and once for each page of that origin.
_ECHO_SECONDS = 2.0


@dataclass
class _Write:
    """One key set to one value, perhaps several times."""

    at: float = 0.0
    recorded: int = 0
    told: Counter[str] = field(default_factory=Counter)  # how often Chrome has told of it, by target


class EffectTracker:
    def __init__(self, writer: Sink, stacks: Stacks, sockets: SocketTracker, guard: Blocker | None) -> None:
        self._writer, self._stacks, self._sockets, self._guard = writer, stacks, sockets, guard
        self._recent_writes: OrderedDict[int, _Write] = OrderedDict()
        self.events: Handlers = {
            "DOMStorage.domStorageItemAdded": self._storage_handler("setItem"),
            "DOMStorage.domStorageItemUpdated": self._storage_handler("setItem"),
            "DOMStorage.domStorageItemRemoved": self._storage_handler("removeItem"),
            "DOMStorage.domStorageItemsCleared": self._storage_handler("clear"),
            "Page.windowOpen": lambda target, params: self._write(
                target, "navigation", "popup.open", params["url"]
            ),
            "Page.downloadWillBegin": self._download,
            "Page.navigatedWithinDocument": self._moved,
        }
        self.reports: Handlers = {"effect": self._reported}

    def _write(
        self,
        target: Target,
        kind: EffectKind,
        operation: str,
        what: str,
        value: Json = None,
        method: str | None = None,
        stack: Stack | None = None,
    ) -> None:
        self._writer.write(
            EffectSeen(
                number=self._writer.next_number(EffectSeen),
                kind=kind,
                operation=operation,
                target=what,
                tab=target.tab,
                value=value,
                method=method,
                blocked=self._guard is not None and self._guard.stops_effect(kind, operation, method),
                stack=stack,
            )
        )

    def _reported(self, target: Target, report: Params) -> None:
        if report["kind"] not in get_args(EffectKind):
            return
        operation, what, value = str(report["operation"]), str(report["target"]), report.get("value")
        if report["kind"] == "storage":
            self._recent(operation, what, value).recorded += 1
        method = str(report["method"]) if "method" in report else None
        stack = self._stacks.read(report["stackTrace"], report["time"])
        self._write(target, report["kind"], operation, what, value, method, stack)
        if operation == "websocket.send":
            self._sockets.page_sent(target, report)

    def _storage_handler(self, verb: str) -> Handler:
        """These catch what no hook can, such as `localStorage.key = value`."""

        def handle(target: Target, params: Params) -> None:
            operation = f"{'local' if params['storageId']['isLocalStorage'] else 'session'}Storage.{verb}"
            key, value = params.get("key", "*"), params.get("newValue")
            write = self._recent(operation, key, value)
            write.told[target.id] += 1
            if write.told[target.id] > write.recorded:
                write.recorded += 1
                self._write(target, "storage", operation, key, value)

        return handle

    def _recent(self, operation: str, key: str, value: Json) -> _Write:
        now, identity = self._writer.now(), hash((operation, key, str(value)))
        while self._recent_writes and next(iter(self._recent_writes.values())).at < now - _ECHO_SECONDS:
            self._recent_writes.popitem(last=False)
        write = self._recent_writes[identity] = self._recent_writes.pop(identity, _Write())
        write.at = now
        return write

    def _download(self, target: Target, params: Params) -> None:
        self._write(target, "download", "download.start", params["url"], params.get("suggestedFilename"))

    def _moved(self, target: Target, params: Params) -> None:
        if params.get("navigationType") != "historyApi":
            self._write(target, "navigation", "page.navigate", params["url"])
