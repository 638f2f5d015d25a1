"""One tab at one moment."""

import copy
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import msgspec

from replay.cassette.reader import Cassette
from replay.cassette.records import DomChanged, Gap, RequestEnded, RequestSent, Stream
from replay.trial.dom.matching import Scope
from replay.trial.dom.selectors import compile_selector
from replay.trial.dom.tree import Document, Element, collector_paused
from replay.trial.dom.visible_text import visible_text
from replay.trial.reach import error_status
from replay.trial.tabs import Tab

_DECLARES_A_CLOSED_ROOT = re.compile(rb"""(?i)\sshadowrootmode\s*=\s*["']?closed""")


@dataclass(slots=True)
class _Rebuilt:
    document: Document
    records: list[DomChanged]  # from its snapshot on
    fault: str | None = None
    scope: Scope | None = None


class Page:
    """The top document is rebuilt when first needed, and those of frames only for `pierce` and `text`."""

    def __init__(self, cassette: Cassette, tab: Tab, moment: float) -> None:
        self.tab = tab.id
        self.url = tab.url
        self.failed = bool(tab.arrival and tab.arrival.failed)  # it is the browser's own error page
        self.rival_url = tab.rival.url if tab.rival else None  # of a closed tab that may as well be the page
        self.moment = moment
        self.pierced = False  # whether frames and shadow roots have been read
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

    @cached_property
    def closed_root_gaps(self) -> list[Gap]:
        """What may hide from `pierce` and `text`. It takes nothing from what they do find."""
        hosts = (element for scope in self._all_scopes for element in scope.elements)
        if any("closed" in element.state for element in hosts) or self._declares_a_closed_root():
            reason = "the page has a closed shadow root, which is not recorded"
            return [
                Gap(at=self._tab.loaded.get(self.tab, 0.0), subjects=["dom"], reason=reason, tab=self.tab)
            ]
        return []

    def view(self) -> Self:
        """It shares the rebuilt documents, and has not been `pierced` yet."""
        view = copy.copy(self)
        view.pierced = False
        return view

    @cached_property
    def error_status(self) -> int | None:
        """If the server sent this document as an error."""
        return error_status(self._tab.arrival, self._cassette) if self._tab.arrival else None

    def _declares_a_closed_root(self) -> bool:
        """No script can see one that the parser made, but the HTML shows it."""
        loads = {
            sent.frame: sent.number
            for sent in self._cassette.of_kind(RequestSent)
            if sent.type == "Document" and sent.at <= self._tab.loaded.get(sent.frame, -1)
        }
        return any(
            _DECLARES_A_CLOSED_ROOT.search(self._cassette.blob(ended.body) or b"")
            for ended in self._cassette.of_kind(RequestEnded)
            if ended.body and ended.request in loads.values()
        )

    def document(self, frame: str | None = None) -> Document:
        """The document of a frame, by default the top one. Empty if it was not recorded."""
        return self._rebuild(frame or self.tab).document

    def select(self, css: str, pierce: bool = False) -> list[Element]:
        """As `querySelectorAll`. With `pierce`, it is run in each shadow root and frame as well."""
        keep = compile_selector(css)
        self.pierced |= pierce
        scopes = self._all_scopes if pierce else [self._top_scope]
        return [element for scope in scopes for element in keep(scope.elements, scope)]

    def text(self) -> str:
        """The visible text, with frames and shadow roots, and the values of fields in brackets."""
        self.pierced = True
        return visible_text(self.document().root, self._frame_roots)

    @property
    def _top_scope(self) -> Scope:
        top = self._rebuild(self.tab)
        top.scope = top.scope or Scope(top.document.root.elements(), top.document)
        return top.scope

    @property
    def _all_scopes(self) -> list[Scope]:
        return self._trees[0]

    @property
    def _frame_roots(self) -> dict[Element, Element]:
        return self._trees[1] if self.document().frames else {}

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
