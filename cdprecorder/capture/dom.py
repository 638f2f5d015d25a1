"""The DOM, as `scripts/dom/` reports it."""

import base64
from functools import partial

import msgspec

from cdprecorder.capture.sink import Sink
from cdprecorder.capture.target import Handlers, Target
from cdprecorder.plumbing.cdp import Params
from replay.cassette.dom_changes import FRAME
from replay.cassette.records import DomChanged, EffectSeen, Json, PageShown


class DomTracker:
    def __init__(self, writer: Sink) -> None:
        self._writer = writer
        self._snapshots: dict[str, int] = {}
        # Chrome takes a client's viewport and colour scheme back when it leaves, and no agent sees the result.
        self.unattended: set[str] = set()  # tabs
        self._emulated: dict[str, Params] = {}  # by frame
        self.reports: Handlers = {"dom": self._changed}

    def _changed(self, target: Target, report: Params) -> None:
        frame = report["frameId"]
        if report["dom"] or report.get("snapshot"):
            self._write(target, frame, report["dom"], bool(report.get("snapshot")))
        if "view" in report:
            self._shown(target, frame, report)
        for label, counts in report.get("targets", {}).items():
            number = self._writer.next_number(EffectSeen)
            self._writer.write(
                EffectSeen(
                    number=number,
                    kind="dom",
                    operation="dom.mutate",
                    target=label,
                    tab=target.tab,
                    counts=counts,
                )
            )
        for node in report.get("owners", ()):
            found = partial(self._found, target, frame, self._snapshots.get(frame), node)
            target.evaluate(f"cdprecorderNode({int(node)})", report["contextId"], found)

    def _shown(self, target: Target, frame: str, report: Params) -> None:
        canvases = [
            (node, self._writer.store(base64.b64decode(png), "image/png")) for node, png in report["canvases"]
        ]
        view = report["view"]
        if target.tab not in self.unattended:
            self._emulated[frame] = {name: view[name] for name in ("size", "dark", "thin_scrollbars")}
        fields = (
            view | self._emulated.get(frame, {}) | {"tab": target.tab, "frame": frame, "canvases": canvases}
        )
        self._writer.write(msgspec.convert(fields, PageShown))

    def _write(self, target: Target, frame: str, changes: Json, snapshot: bool) -> None:
        number = self._writer.next_number(DomChanged)
        if snapshot:
            self._snapshots[frame] = number
        packed = msgspec.Raw(msgspec.msgpack.encode(changes))
        self._writer.write(
            DomChanged(number=number, tab=target.tab, frame=frame, changes=packed, snapshot=snapshot)
        )

    def _found(
        self, target: Target, frame: str, snapshot: int | None, node: int, found: Params | None
    ) -> None:
        """A page script cannot tell which frame an `<iframe>` holds, so Chrome is asked."""

        def described(reply: Params | None) -> None:
            # After a newer snapshot, the id means another node.
            if reply and "frameId" in reply["node"] and self._snapshots.get(frame) == snapshot:
                self._write(target, frame, [[FRAME, node, reply["node"]["frameId"]]], False)

        if found and (handle := found["result"].get("objectId")):
            target.post("DOM.describeNode", {"objectId": handle}, described)
            target.post("Runtime.releaseObject", {"objectId": handle}, None)
