"""One tab at one moment."""

from dataclasses import dataclass
from functools import cached_property

import msgspec

from replay.cassette.reader import Cassette
from replay.cassette.records import DomChanged, Gap, Stream
from replay.trial.dom.matching import Scope
from replay.trial.dom.selectors import compile_selector
from replay.trial.dom.tree import Document, Element, collector_paused
from replay.trial.dom.visible_text import visible_text
from replay.trial.tabs import Tab


@dataclass(slots=True)
class _Rebuilt:
    document: Document
    records: list[DomChanged]  # from its snapshot on
    fault: str | None = None


class Page:
    """The top document is rebuilt when first needed, and those of frames only for `pierce` and `text`."""

    def __init__(self, cassette: Cassette, tab: Tab, moment: float) -> None:
        self.tab = tab.id
        self.url = tab.url
        self.failed = tab.failed
        self.moment = moment
        self._cassette = cassette
        self._tab = tab
        self._rebuilt: dict[str, _Rebuilt] = {}

    @property
    def id(self) -> str:
        """The evidence id of the latest change; empty if the document was not recorded."""
        records = self._rebuild(self.tab).records
        return records[-1].id if records else ""

    @cached_property
    def gaps(self) -> list[Gap]:
        """What makes this state doubtful. A snapshot makes up for the gaps that ended before it."""
        top = self._rebuild(self.tab)
        since = top.records[0].at if top.records else self._tab.loaded.get(self.tab, 0.0)
        gaps = [
            gap
            for gap in self._cassette.gaps(["dom"])
            if gap.tab in (None, self.tab)
            and gap.at <= self.moment
            and (gap.until is None or gap.until >= since)
        ]
        if top.fault:
            gaps.append(Gap(at=since, subjects=["dom"], reason=top.fault, tab=self.tab))
        return gaps

    @cached_property
    def frame_gaps(self) -> list[Gap]:
        """What else makes a search with `pierce` doubtful."""
        faults = (self._rebuild(frame).fault for frame in self._tab.loaded if frame != self.tab)
        return [
            Gap(subjects=["dom"], reason=f"in a frame, {fault}", tab=self.tab) for fault in faults if fault
        ]

    def document(self, frame: str | None = None) -> Document:
        """The document of a frame, by default the top one. Empty if it was not recorded."""
        return self._rebuild(frame or self.tab).document

    def select(self, css: str, pierce: bool = False) -> list[Element]:
        """As `querySelectorAll`. With `pierce`, it is run in each shadow root and frame as well."""
        keep = compile_selector(css)
        scopes = self._all_scopes if pierce else [self._top_scope]
        return [element for scope in scopes for element in keep(scope.elements, scope)]

    def text(self) -> str:
        """The visible text, with frames and shadow roots, and the values of fields in brackets."""
        return visible_text(self.document().root, self._frame_roots.get)

    @cached_property
    def _top_scope(self) -> Scope:
        return Scope(self.document().root.elements(), self.document())

    @property
    def _all_scopes(self) -> list[Scope]:
        return self._trees[0]

    @property
    def _frame_roots(self) -> dict[Element, Element]:
        return self._trees[1]

    @cached_property
    def _trees(self) -> tuple[list[Scope], dict[Element, Element]]:
        scopes: list[Scope] = []
        frame_roots: dict[Element, Element] = {}
        claimed: set[str] = set()
        # Parents come before their frames. One that no element claims, such as a frame in a closed
        # shadow root, is searched all the same.
        for frame in dict.fromkeys([self.tab, *self._tab.loaded]):
            if frame in claimed:
                continue
            trees = [(self.document(frame), self.document(frame).root, True)]
            for document, root, shown in trees:
                scopes.append(scope := Scope(root.elements(), document))
                for element in scope.elements:
                    element.visible &= shown
                    if element.shadow_root:
                        trees.append((document, element.shadow_root, shown))
                    if (held := document.frames.get(element.id)) and held not in claimed:
                        claimed.add(held)
                        inner = self.document(held)
                        frame_roots[element] = inner.root
                        trees.append((inner, inner.root, element.visible))
            for document, _, _ in trees:
                claimed.update(held for node, held in document.frames.items() if node in document)
        return scopes, frame_roots

    def _rebuild(self, frame: str) -> _Rebuilt:
        if frame not in self._rebuilt:
            rebuilt = self._rebuilt[frame] = _Rebuilt(Document(), self._since_snapshot(frame))
            if not rebuilt.records:
                rebuilt.fault = "the page's document was not recorded"
            try:
                with collector_paused():
                    for record in rebuilt.records:
                        rebuilt.document.apply(msgspec.msgpack.decode(record.changes))
            except (LookupError, ValueError, TypeError, AttributeError):
                rebuilt.fault = "a change to the page does not fit its recorded document"
        return self._rebuilt[frame]

    def _since_snapshot(self, frame: str) -> list[DomChanged]:
        loaded = self._tab.loaded.get(frame, 0.0)
        records = []
        for record in self._cassette.backwards(Stream.DOM):
            if isinstance(record, DomChanged) and record.frame == frame and record.at <= self.moment:
                if record.at < loaded:
                    break
                records.append(record)
                if record.snapshot:
                    return records[::-1]
        return []
