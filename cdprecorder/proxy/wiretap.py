"""What the recording learns from one client socket: which tabs the agent uses, its moves, and what fails."""

import json
from collections import defaultdict
from typing import NamedTuple

from cdprecorder.capture.actions.draft import Draft
from cdprecorder.capture.actions.moves import move
from cdprecorder.capture.capture import Capture
from cdprecorder.capture.remote_objects import describe_exception
from cdprecorder.plumbing.cdp import Params
from cdprecorder.proxy.acting import Acting, Meaning, serves_a_stub
from cdprecorder.proxy.commands import SMALL, Command, read_command
from cdprecorder.proxy.routing import Routing
from cdprecorder.recording.recording import Recording


class Attachment(NamedTuple):
    target: str
    type: str
    tab: str  # empty for the browser, and for shared and service workers
    is_extension: bool = False


class _InFlight(NamedTuple):
    capture: Capture
    tab: str
    at: float
    draft: Draft | None


class Wiretap:
    def __init__(self, recording: Recording, page: str | None) -> None:
        self._recording = recording
        self.acting, self.routing = Acting(), Routing()
        self.sessions: dict[str | None, Attachment] = {None: Attachment(page, "page", page)} if page else {}
        self._in_flight: dict[tuple[str | None, int], _InFlight] = {}
        self._settings: defaultdict[tuple[str, str], list[int]] = defaultdict(list)  # by tab and method

    def tab_of(self, command: Command) -> str:
        session = self.sessions.get(command.session)
        return session.tab if session else ""

    def target_event(self, method: str, params: Params, parent: str | None) -> None:
        if method == "Target.attachedToTarget":
            target, kind = params["targetInfo"]["targetId"], params["targetInfo"]["type"]
            inherited = (
                self.sessions[parent].tab if parent in self.sessions and kind in ("iframe", "worker") else ""
            )
            is_extension = params["targetInfo"].get("url", "").startswith("chrome-extension:")
            self.sessions[params["sessionId"]] = Attachment(
                target, kind, target if kind == "page" else inherited, is_extension and kind != "page"
            )
        elif method == "Target.detachedFromTarget":
            self.sessions.pop(params["sessionId"], None)

    def dialog_opened(self, event: Params) -> None:
        """The client may answer it before our own connection has heard of it."""
        if (capture := self._recording.capture) and (session := self.sessions.get(event.get("sessionId"))):
            capture.dialogs.opened(session.tab, event["params"])

    def client_left(self) -> None:
        if capture := self._recording.capture:
            capture.dom.unattended.update(session.tab for session in self.sessions.values())

    def read(self, command: Command) -> Meaning:
        # A client that lives partly in an extension talks to itself there. Its moves come by another socket.
        if (session := self.sessions.get(command.session)) and session.is_extension:
            return Meaning(None, False)
        try:
            if command.method == "Target.sendMessageToTarget":
                command = (
                    read_command(str(command.arguments().get("message")).encode(errors="replace")) or command
                )
            meaning = self.acting.read(command)
            return Meaning(None, False) if self._repeats_a_setting(command, meaning) else meaning
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            return Meaning(move("whole", "setting", target=command.method), False)

    def _repeats_a_setting(self, command: Command, meaning: Meaning) -> bool:
        """A client gives each new frame and worker its tab's settings, and sets switches again after a screenshot."""
        session = self.sessions.get(command.session)
        if not (session and meaning.move) or meaning.uses_tab:
            return False
        given, value = self._settings[session.tab, command.method], hash(bytes(command.params))
        if session.type != "page":
            return value in given
        is_switch = command.method.startswith("Emulation.") and command.method.endswith("Enabled")
        given.append(value)
        return is_switch and given[-2:] == [value, value]

    def sent(self, command: Command, meaning: Meaning) -> None:
        if not (capture := self._recording.capture):
            return
        tab, key = self._subject_of(command), (command.session, command.id)
        if command.method.startswith("Fetch."):
            self.routing.ruled(command, capture, tab)
            if serves_a_stub(command):
                capture.actions.turn_back_from(tab)
        if tab and tab not in self._recording.scope.tabs:
            return
        capture.dom.unattended.discard(tab)
        made, uses_tab, at = meaning.move, meaning.uses_tab, capture.writer.now()
        if uses_tab and tab and command.method not in ("Target.closeTarget", "Target.activateTarget"):
            capture.actions.use(tab)
        if command.method == "Runtime.callFunctionOn" and not (made and made.action.script):
            capture.actions.waits.sent(tab, key, memoryview(command.params), at)
        if not made:
            capture.actions.looked()
        elif made.action.script and (session := self.sessions.get(command.session)) and session.tab:
            target = capture.targets.get(session.target)
            frame = (target and target.frame_of_context.get(made.context or 0)) or session.target
            made.action.frame = "" if frame == tab else frame
        arguments = command.small_arguments() if made and made.action.kind == "dialog" else None
        draft = capture.actions.moved(tab, command.method, made, at, arguments) if made else None
        if draft or uses_tab:
            self._in_flight[key] = _InFlight(capture, tab, at, draft)

    def _subject_of(self, command: Command) -> str:
        if not command.method.startswith("Target."):
            return self.tab_of(command)
        arguments = command.small_arguments()
        session = self.sessions.get(arguments.get("sessionId", ""))
        return session.tab if session else str(arguments.get("targetId", ""))

    def answered(self, command: Command, reply: bytes, failed: bool) -> None:
        acting = self._in_flight.pop((command.session, command.id), None)
        capture = self._recording.capture
        if not capture or (acting and acting.capture is not capture):
            return
        capture.actions.waits.answered((command.session, command.id), reply)
        may_have_failed = failed or (acting and (b'"exceptionDetails"' in reply or b'"errorText"' in reply))
        error = _error_of(json.loads(reply)) if may_have_failed and len(reply) <= SMALL else ""
        tab = acting.tab if acting else self.tab_of(command)
        if acting and acting.draft:
            capture.actions.answered(acting.draft, error or None)
        elif not error or (tab and tab not in self._recording.scope.tabs):
            return
        elif command.method == "WebMCP.invokeTool" and acting:
            capture.calls.refused(tab, command.arguments(), error, acting.at)
        else:
            capture.actions.failed(tab, command.method, error)


def _error_of(reply: Params) -> str:
    if error := reply.get("error"):
        return ": ".join(str(error[part]) for part in ("message", "data") if part in error)
    if details := reply["result"].get("exceptionDetails"):
        return describe_exception(details).partition("\n    at ")[0]
    return str(reply["result"].get("errorText", ""))
