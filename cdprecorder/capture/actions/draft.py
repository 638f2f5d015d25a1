"""An action that may still go on: which further moves belong to it, and what the page says of it."""

import math
from copy import copy
from dataclasses import dataclass, field

import msgspec

from cdprecorder.capture.actions.moves import Move
from cdprecorder.capture.actions.strokes import Strokes
from cdprecorder.plumbing.cdp import Params
from replay.cassette.records import Action, Reached
from replay.cassette.redaction.names import UNSEEN_FIELD, field_secrecy

_LEAD_SECONDS = 1.0  # how long before its input a lead-in may come
_DRAG_PIXELS = 4
_MOST_POINTS = 200
# The actions that each event in the page can be part of.
_KINDS = {
    "pointermove": ("hover", "click", "drag"),
    "pointerdown": ("click", "drag"),
    "pointerup": ("click", "drag"),
    "drop": ("drag",),
    "wheel": ("scroll",),
    "focusin": ("focus", "type", "press"),
    "keydown": ("type", "press"),
    "beforeinput": ("type",),
    "input": ("type", "upload"),
}
_BY_SCRIPT = {"click": ("script",), "input": ("script", "focus", "select", "upload")}


def _reached(report: Params) -> Reached:
    return msgspec.convert({"frame": report["frameId"], **report["reached"]}, Reached)


@dataclass(eq=False)
class Draft:
    action: Action
    leads_in: bool = False
    pressed: bool = False
    unanswered: int = 0
    last_sent: float = 0.0
    changed: float | None = None  # since when the cassette lacks some of it
    written: Action | None = None
    strokes: Strokes = field(default_factory=Strokes)
    _placed: bool = False  # its element is known, and not just what the pointer passed over
    _focused: Reached | None = None  # where it moved the focus, which is already a change
    _editable: bool = False
    _hidden: bool = False
    _may_have_emptied: bool = False

    @classmethod
    def of(cls, move: Move) -> "Draft":
        draft = cls(move.action)
        draft._start(move)
        return draft

    def _start(self, move: Move) -> None:
        self.leads_in, self.pressed = move.part in ("lead-in", "point", "modifier"), move.part == "down"
        self._may_have_emptied |= move.may_empty
        if move.part in ("text", "erase", "key"):
            self.strokes.add(move)

    @property
    def over(self) -> float:
        return math.inf if self.unanswered else self.action.until or self.action.at

    def takes(self, move: Move, *, looked: bool) -> bool:
        """Make `move` part of this action if it is. `looked` says that the agent has looked since the last."""
        action, new = self.action, move.action
        recent, typing = new.at - self.over < _LEAD_SECONDS, self.strokes.is_typing
        match move.part:
            case "point" | "up" if self.pressed:
                self._drag(move)
            case "lead-in" if self.pressed and new.kind == "scroll":
                pass  # to where it will be dropped
            case "point" if action.kind == "hover" and recent and not looked:
                action.path = [*action.path[-_MOST_POINTS:], *new.path]
            case "down" if (
                action.kind == "click" and new.count > action.count and new.button == action.button
            ):
                action.count, self.pressed = new.count, True
            case "point" if action.kind == "click" and recent and not looked and new.path == action.path:
                pass  # as between the clicks of a double click
            case "wheel" if action.distance and new.distance and recent and action.path == new.path:
                action.distance = action.distance[0] + new.distance[0], action.distance[1] + new.distance[1]
            case "text" if typing:
                self.strokes.add(move)
            case "erase" if typing and self.strokes.text:
                self.strokes.add(move)
            case "modifier" if self.pressed or (typing and new.text == "Shift"):
                pass
            case "release" if recent or action.kind in ("press", "type"):
                self.leads_in = False
            case _ if self.leads_in and recent and self._leads_to(move):
                kept = "at", "number", *(("target", "name", "reached", "viewport") if action.reached else ())
                self.action = msgspec.structs.replace(new, **{name: getattr(action, name) for name in kept})
                self._placed = False
                self._start(move)
            case _:
                return False
        return True

    def _leads_to(self, move: Move) -> bool:
        kind = self.action.kind
        if kind == "hover":
            return move.part in ("down", "wheel") and self.action.path[-1:] == move.action.path
        if kind == "focus":
            return move.part in ("text", "erase", "key", "modifier") or move.action.kind == "focus"
        return move.part != "whole" and (kind == "scroll" or move.part != "lead-in")

    def _drag(self, move: Move) -> None:
        action = self.action
        self.pressed = move.part != "up"
        for point in move.action.path:
            if action.kind == "drag" or (action.path and math.dist(point, action.path[0]) > _DRAG_PIXELS):
                action.kind = "drag"
                action.path = [*action.path[:_MOST_POINTS], *[point] * (point != action.path[-1])]

    def fits(self, report: Params) -> bool:
        action, event = self.action, report["event"]
        if report["trusted"]:
            return action.kind in _KINDS.get(event, ())
        # What the page clicks or fills in by itself, while a script waits, is not the script's doing.
        names_it = not action.script or event in action.script.lower() or "dispatchEvent" in action.script
        return action.kind in _BY_SCRIPT.get(event, ()) and names_it and not self._placed

    @property
    def is_placed(self) -> bool:
        return self._placed

    def told(self, report: Params, at: float, now: float) -> None:
        action, event = self.action, report["event"]
        if event in ("pointerup", "drop"):
            action.text = report["target"]
            action.dropped = _reached(report) if action.kind == "drag" else None
            return
        if event != "focusin" and "field" in report:
            self.strokes.reported(at, now, is_stroke=report.get("stroke", False))
            self._editable |= report["editable"]
            self._hidden |= report.get("hidden", False)
            if field_secrecy(report["field"]) or not field_secrecy(action.field):
                action.field = report["field"]
        if not self._placed:
            self._place(report)
        if event == "input" and action.kind != "type":
            self._fill(report)

    def _place(self, report: Params) -> None:
        action = self.action
        self._placed = report["event"] not in ("pointermove", "focusin")
        action.target, action.name, action.viewport = (
            report["target"],
            report["name"],
            tuple(report["viewport"]),
        )
        action.reached = _reached(report)
        if self._focused and self._focused.node == action.reached.node:
            action.reached.at = self._focused.at
        elif report["event"] == "focusin":
            self._focused = action.reached
        emptied = self._may_have_emptied and report.get("empty", False)
        edits = action.kind == "type" or action.text in ("Delete", "Backspace")
        action.replaces = edits and (emptied or report.get("replaces", False))
        if report["event"] == "click":
            action.kind = "click"

    def _fill(self, report: Params) -> None:
        """A script, or the browser itself, has set the field."""
        action, self.leads_in = self.action, False
        if "files" in report:
            action.kind, action.files = "upload", report["files"]
        elif "value" in report:
            action.kind, action.text = "select" if report.get("chosen") else "type", report["value"]
            action.replaces = action.kind == "type"
        if field_secrecy(action.field):
            action.script, action.arguments = "", None

    def only_announces(self, typing: "Draft", report: Params) -> bool:
        """A client may follow its keys with a script that sends `input` again, for frameworks to hear."""
        here, there = _reached(report), typing.action.reached
        return (
            self.action.kind == "script"
            and bool(there and (here.frame, here.node) == (there.frame, there.node))
            and self.action.at - typing.over < _LEAD_SECONDS
            and typing.strokes.is_typing
            and not field_secrecy(report.get("field", {}))  # else `_fill` must drop the script
            and typing.strokes.text == report.get("value")
        )

    def as_written(self, now: float) -> Action:
        """`now` is infinite once the page has said all that it will."""
        action = copy(self.action)
        if action.kind == "click":
            action.text, action.name = action.name, ""
        if not action.target and action.path:
            action.target = "({:g}, {:g})".format(*action.path[0 if action.kind == "drag" else -1])
        if self.strokes.is_typing:
            action.text, action.inserted = self.strokes.confirmed(now), not self.strokes.has_keys
            if self._hidden:  # the redactor takes it for a password
                action.text, action.field = self.strokes.text, {"type": UNSEEN_FIELD}
            elif len(action.text) == 1 and not self._editable:
                action.kind = "press"
        return action
