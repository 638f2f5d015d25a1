"""A capture with no browser, fed with events and commands at the times that a test gives."""

import json
from collections import Counter
from copy import deepcopy
from pathlib import Path
from types import SimpleNamespace

from cdprecorder.capture.capture import HOOK_MARK, Capture
from cdprecorder.capture.target import Target
from cdprecorder.proxy.commands import encode, read_command
from cdprecorder.proxy.wiretap import Wiretap
from cdprecorder.recording.client_scope import ClientScope
from replay.cassette.memory_source import MemorySource
from replay.cassette.reader import Cassette
from replay.cassette.records import Blob, ClientConnected, Ended, Gap, Stream
from replay.cassette.writer import new_start
from replay.trial.trial import Trial

TAB, SITE = "tab", "http://shop.test"
_BROWSER_ZERO = 1_800_000_000
_TICK = 0.1


class ListSink:
    behind = False

    def __init__(self):
        self.time, self.records, self._numbers = 0.0, [new_start()], Counter()

    def now(self):
        return self.time

    def next_number(self, kind):
        self._numbers[kind] += 1
        return self._numbers[kind]

    def write(self, record):
        if not (record.at or isinstance(record, Gap)):
            record.at = self.time
        self.records.append(deepcopy(record))

    def store(self, data, mime="", *, outgoing=False):
        self.write(blob := Blob(number=self.next_number(Blob), data=data, mime=mime, outgoing=outgoing))
        return blob.number

    def learn(self, value):
        """Nothing is redacted here, so a test sees all that the capture would hand over."""

    def missed(self, subjects, reason, tab=None, request=None, *, in_response=False):
        where = {"tab": tab, "request": request, "in_response": in_response}
        self.write(Gap(at=self.time, until=self.time, subjects=list(subjects), reason=reason, **where))


class FedCapture:
    """One tab with a loaded page. `play` takes `(time, happening)` pairs, made by the functions below."""

    def __init__(self):
        self.sink, self.posted, self.unanswered = ListSink(), [], []
        self.capture = Capture(self.sink, warn=_fail)
        self.target = Target(TAB, "page", TAB, "", lambda *command: self.posted.append(command))
        recording = SimpleNamespace(capture=self.capture, scope=ClientScope(tabs={TAB}))
        self.wiretap, self.commands = Wiretap(recording, TAB), 0
        self.capture.arm(self.target)
        self.target.answering = True
        self.capture.stacks.clock.heard(browser_time(0))
        self.sink.write(ClientConnected())
        event("Page.frameNavigated", frame={"id": TAB, "url": f"{SITE}/"})(self)

    def play(self, *happenings):
        for time, *happen in happenings:
            assert time >= self.sink.time
            while self.sink.time + _TICK < time:
                self.sink.time += _TICK
                self.capture.tick()
            self.sink.time = time
            for each in happen:
                each(self)
        return self

    def end(self):
        self.capture.network.wrap_up(None)
        self.capture.wrap_up()
        self.sink.write(Ended(reason="finished"))
        return Trial(
            Cassette(Path("fed.cassette"), MemorySource(self.sink.records, dict.fromkeys(Stream, ())))
        )


def _fail(warning):
    raise AssertionError(warning)


def browser_time(time):
    return (_BROWSER_ZERO + time) * 1000


def send(method, **params):
    def happen(fed):
        fed.commands += 1
        command = read_command(encode({"id": fed.commands, "method": method, "params": params}))
        fed.unanswered.append(command)
        fed.wiretap.sent(command, fed.wiretap.read(command))

    return happen


def replies(fed):
    """The browser answers every command so far."""
    while fed.unanswered:
        fed.wiretap.answered(fed.unanswered.pop(0), b'{"result":{}}', False)


def click(x=5, y=5):
    steps = ("mousePressed", "mouseReleased")
    return together(*(send("Input.dispatchMouseEvent", type=each, x=x, y=y, button="left") for each in steps))


def keys(*pressed):
    return together(
        *(
            send("Input.dispatchKeyEvent", type=kind, key=key, text=key if len(key) == 1 else "")
            for key in pressed
            for kind in ("keyDown", "keyUp")
        )
    )


def together(*happenings):
    return lambda fed: [each(fed) for each in happenings]


def event(method, **params):
    return lambda fed: fed.capture.handle(fed.target, method, deepcopy(params))


def page_saw(kind, target, time, **more):
    """The page's report of the input that reached `target` at `time`."""
    report = {"event": kind, "trusted": True, "time": browser_time(time), "target": target, "name": ""}
    report |= {"viewport": [800, 600], "reached": {"node": 1}, **more}
    return event(
        "Runtime.bindingCalled", name="cdprecorderReport", payload=json.dumps(report), executionContextId=1
    )


def key_reached(target, time, type="text"):
    return page_saw("keydown", target, time, field={"type": type}, editable=True, stroke=True)


def stack(function="handler", *, timer_set=None, parent=None):
    """Of a function in the page's script, which runs on a timer if `timer_set` says when that was set."""
    place = {"scriptId": "1", "lineNumber": 0, "columnNumber": len(function)}
    frames = [{"functionName": function, "url": f"{SITE}/app.js", **place}]
    if timer_set is not None:
        mark = f"cdprecorder_timer_{browser_time(timer_set)}"
        frames.append({"functionName": mark, "url": "cdprecorder://hooks.js", **place})
        parent = {"description": "setTimeout", **stack()}
    return {"callFrames": frames} | ({"parent": parent} if parent else {})


def _request(path):
    return {"method": "POST", "url": SITE + path, "headers": {}}


def announced(path, time, trace):
    about = {"requestId": path, "request": _request(path), "type": "Ping", "frameId": TAB}
    return event(
        "Network.requestWillBeSent", **about, wallTime=browser_time(time) / 1000, initiator={"stack": trace}
    )


def seen_leaving(path):
    paused = {"networkId": path, "request": _request(path), "resourceType": "Ping", "frameId": TAB}
    return lambda fed: fed.capture.saw_leaving(paused)


def hook_said(report, time, trace, **more):
    text = HOOK_MARK + json.dumps([{"report": report, "time": browser_time(time), **more}])
    return event("Runtime.consoleAPICalled", args=[{"value": text}], stackTrace=trace, executionContextId=1)


def timer_pending(set_at, due, function="handler"):
    def happen(fed):
        now = fed.sink.time
        times = {"set": browser_time(set_at), "loaded": browser_time(0), "left": (due - now) * 1000}
        hook_said("pending", now, {"callFrames": [], "parent": stack(function)}, **times)(fed)

    return happen
