"""The documents of the recording as they stood at a step, and those of the replay as they stand now."""

from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

from cdprecorder.capture.capture import Capture
from cdprecorder.capture.target import Target
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import DomChanged, Json
from replay.trial.dom.tree import Document, Element
from replay.trial.trial import Trial


@dataclass(eq=False)
class Tree:
    """One frame's document since its last snapshot. Changes are applied only when it is read."""

    context: int = 0  # of the live document, in which alone its node ids have a meaning
    version: int = 0
    _document: Document = field(default_factory=Document)
    _waiting: list[Json] = field(default_factory=list)
    _elements: dict[int, Element] | None = None
    _hosts: dict[int, Element] = field(default_factory=dict)

    def change(self, changes: Json) -> None:
        self._waiting.append(changes)
        self.version += 1
        self._elements = None

    @property
    def document(self) -> Document:
        waiting, self._waiting = self._waiting, []
        for changes in waiting:
            # What does not fit leaves elements missing, and a step that needs them says so.
            with suppress(LookupError, ValueError, TypeError, AttributeError):
                is_packed = isinstance(changes, msgspec.Raw)
                self._document.apply(msgspec.msgpack.decode(changes) if is_packed else changes)
        return self._document

    @property
    def elements(self) -> dict[int, Element]:
        """By id, in document order, with those of shadow roots last."""
        if self._elements is None:
            self._elements, roots = {}, [self.document.root]
            for root in roots:
                for element in root.elements():
                    self._elements[element.id] = element
                    if element.shadow_root:
                        roots.append(element.shadow_root)
                        self._hosts[element.shadow_root.id] = element
        return self._elements

    def parent(self, element: Element) -> Element | None:
        return self.elements.get(element.parent_id) or self._hosts.get(element.parent_id)

    def ancestors(self, element: Element) -> list[Element]:
        """Nearest first, through the hosts of shadow roots."""
        found = [element]
        while above := self.parent(found[-1]):
            found.append(above)
        return found[1:]


class RecordedTrees:
    """It only moves forward, as a replay does."""

    def __init__(self, trial: Trial) -> None:
        self._later = deque(trial.records(DomChanged))
        self.frames: dict[str, Tree] = {}

    def advance(self, moment: float) -> None:
        while self._later and self._later[0].at <= moment:
            record = self._later.popleft()
            if record.snapshot or record.frame not in self.frames:
                self.frames[record.frame] = Tree()
            self.frames[record.frame].change(record.changes)

    def owner(self, frame: str, parent: str) -> Element | None:
        """The `<iframe>` that holds it."""
        tree = self.frames.get(parent, Tree())
        nodes = (node for node, held in tree.document.frames.items() if held == frame)
        return next(filter(None, map(tree.elements.get, nodes)), None)


class LiveTrees:
    """Built from the reports that the replay's own cassette is written from."""

    def __init__(self, capture: Capture) -> None:
        self._capture, self._record = capture, capture.reports["dom"]
        self._frames: dict[str, Tree] = {}
        self._urls: dict[str, str] = {}
        capture.reports["dom"] = self._changed
        capture.listen(
            "Page.frameNavigated", lambda _, params: self._moved(params["frame"]["id"], params["frame"])
        )
        capture.listen(
            "Page.navigatedWithinDocument", lambda _, params: self._moved(params["frameId"], params)
        )

    def _moved(self, frame: str, to: Params) -> None:
        self._urls[frame] = to["url"] + to.get("urlFragment", "")

    def url_of(self, frame: str) -> str:
        return self._urls.get(frame, "")

    def _changed(self, target: Target, report: Params) -> None:
        self._record(target, report)
        frame = report["frameId"]
        if report.get("snapshot"):
            self._frames[frame] = Tree(report["contextId"])
        if report["dom"] and frame in self._frames:
            self._frames[frame].change(report["dom"])

    def of(self, frame: str) -> Tree | None:
        """None between two documents."""
        tree, target = self._frames.get(frame), self._capture.frames.owners.get(frame)
        return tree if tree and target and target.our_contexts.get(frame) == tree.context else None
