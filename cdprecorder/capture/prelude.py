"""A script that runs after the hooks and before the code of each page and worker, and that can be changed."""

from collections.abc import Iterable

from cdprecorder.capture.target import Target
from cdprecorder.plumbing.cdp import Params


class Prelude:
    def __init__(self) -> None:
        self.first = ""  # for documents only, and sent just once to each target, so it can be large
        self._source = ""
        self._added: dict[Target, str] = {}

    def add_to(self, target: Target) -> None:
        def added(reply: Params | None) -> None:
            if reply:
                if older := self._added.get(target):
                    target.post("Page.removeScriptToEvaluateOnNewDocument", {"identifier": older}, None)
                self._added[target] = reply["identifier"]

        if self.first and target.has_frames and target not in self._added:
            self._added[target] = ""
            script = {"source": self.first, "runImmediately": True}
            target.post("Page.addScriptToEvaluateOnNewDocument", script, None)
        if self._source and target.has_frames:
            script = {"source": self._source, "runImmediately": True}
            target.post("Page.addScriptToEvaluateOnNewDocument", script, added)
        elif self._source:
            target.evaluate(self._source)

    def replace(self, source: str, targets: Iterable[Target]) -> None:
        """It also runs in what is there already. For a moment, a new document may get the old one first."""
        self._source = source
        for target in targets:
            self.add_to(target)
