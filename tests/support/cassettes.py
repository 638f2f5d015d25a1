"""Synthetic cassettes, written through the real writer."""

import zlib
from html.parser import HTMLParser

import msgspec
import zstandard

from replay.cassette import blocks
from replay.cassette.dom_changes import DOCUMENT, HIDE, INSERT, SHADOW_ROOT
from replay.cassette.records import (
    Action,
    Blob,
    CallEnded,
    CallStarted,
    ClientConnected,
    DomChanged,
    EffectSeen,
    Ended,
    Gap,
    Navigated,
    RequestDetailed,
    RequestSent,
    TabUsed,
    ToolAdded,
)
from replay.cassette.writer import CassetteWriter, new_start
from replay.trial.trial import Trial

TAB = "tab"
STEP = 0.01
FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data; boundary=edge"


def in_parts(**fields):
    """A body of the type `MULTIPART`."""
    head = '--edge\r\nContent-Disposition: form-data; name="{}"\r\n\r\n'
    return "".join(f"{head.format(name)}{value}\r\n" for name, value in fields.items()) + "--edge--\r\n"


class CassetteBuilder:
    """Chain the steps of a run, then `end` or `cut_off` it. Each record takes `STEP` seconds."""

    def __init__(self, path, *, case=None, tags=None, connected=True, **started):
        self.path = path
        self.now = 0.0
        self._started = msgspec.structs.replace(new_start(), case=case, tags=tags or {}, **started)
        self._records = []
        self._offered = set()
        if connected:
            self.add(ClientConnected())

    def add(self, *records):
        for record in records:
            self.now += STEP
            record.at = self.now
            self._records.append(record)
        return self

    def wait(self, seconds):
        self.now += seconds
        return self

    def tool(self, name, **fields):
        self._offered.add(name)
        return self.add(ToolAdded(name=name, tab=TAB, frame=TAB, **fields))

    def call(self, name, input=None, output=None, *, status="completed", error=None, takes=0, **fields):
        """A call, to a tool that is offered first if it was not yet."""
        if name not in self._offered:
            self.tool(name)
        number = self._next_number(CallStarted)
        given = {} if input is None else input
        self.add(CallStarted(number=number, name=name, input=given, tab=TAB, frame=TAB, **fields)).wait(takes)
        if status != "pending":
            self.add(CallEnded(call=number, status=status, output=output, error=error))
        return self

    @property
    def last_call(self):
        return self._next_number(CallStarted) - 1 or None

    @property
    def actions(self):
        return [record for record in self._records if isinstance(record, Action)]

    @property
    def last_request(self):
        return self._next_number(RequestSent) - 1 or None

    def act(self, kind, **fields):
        return self.add(Action(number=self._next_number(Action), kind=kind, **{"tab": TAB} | fields))

    def effect(self, kind, operation, **fields):
        number = self._next_number(EffectSeen)
        return self.add(EffectSeen(number=number, kind=kind, operation=operation, tab=TAB, **fields))

    def post(self, url, body="", mime="", **fields):
        number = self._next_number(RequestSent)
        fields = {"method": "POST", "type": "Fetch", "tab": TAB, "headers": [("Content-Type", mime)]} | fields
        self.add(RequestSent(number=number, url=url, **fields))
        if body:
            self.add(Blob(number=number, data=body.encode()), RequestDetailed(request=number, body=number))
        return self

    def page(self, html, url="http://site.test/", tab=TAB, failed=False):
        """The agent loads a page. Close every tag; `<shadow-root>` and `live-NAME="…"` stand for what
        markup cannot say, and `hidden` hides its own element."""
        self.add(TabUsed(tab=tab), Navigated(tab=tab, frame=tab, url=url, failed=failed))
        parser = _Nodes()
        parser.feed(f"<html><body>{html}</body></html>")
        changes = [[INSERT, DOCUMENT, 0, DOCUMENT + 1, parser.nodes], [HIDE, parser.hidden]]
        packed = msgspec.Raw(msgspec.msgpack.encode(changes))
        number = self._next_number(DomChanged)
        return self.add(DomChanged(number=number, tab=tab, frame=tab, changes=packed, snapshot=True))

    def gap(self, *subjects):
        """A gap that is over before the next record."""
        self.add(Gap(subjects=list(subjects), reason="events were dropped", until=self.now + 1.5 * STEP))
        return self.wait(STEP)

    def end(self, reason="finished", **fields):
        return self.add(Ended(reason=reason, **fields)).cut_off()

    def cut_off(self):
        writer = CassetteWriter(self.path, self._started, force=True)
        for record in self._records:
            writer.write(record)
        writer.close(None)
        return Trial.open(self.path)

    def in_blocks(self, version=blocks.FORMAT):
        """Unredacted and with a block for each record, as it stands. Gives the offset at which each starts."""
        data, offsets = blocks.MAGIC + version.to_bytes(4, "little"), []
        for sequence, record in enumerate([self._started, *self._records]):
            payload = zstandard.compress(packed := msgspec.msgpack.encode([record]))
            first_blob = record.number if isinstance(record, Blob) else 0
            sizes = len(packed), len(payload), zlib.crc32(payload)
            offsets.append(len(data))
            data += blocks.Block(0, record.stream, sequence, sequence, first_blob, *sizes).header() + payload
        self.path.write_bytes(data)
        return offsets

    def _next_number(self, kind):
        return 1 + next((record.number for record in reversed(self._records) if isinstance(record, kind)), 0)


class _Nodes(HTMLParser):
    def __init__(self):
        super().__init__()
        self.nodes, self.hidden, self._open = [], [], []

    def _append(self, node):
        if self._open:
            self._open[-1][1] += 1
        self.nodes.append(node)

    def handle_starttag(self, tag, attrs):
        attributes = {name: value or "" for name, value in attrs if not name.startswith("live-")}
        state = {name.removeprefix("live-"): value for name, value in attrs if name.startswith("live-")}
        self._append(node := [SHADOW_ROOT if tag == "shadow-root" else tag, 0, attributes, state])
        self._open.append(node)
        if "hidden" in attributes:
            self.hidden.append(DOCUMENT + len(self.nodes))

    def handle_endtag(self, tag):
        self._open.pop()

    def handle_data(self, data):
        self._append(data)
