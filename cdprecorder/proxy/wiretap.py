"""What the recording learns from one client socket: which tabs the agent uses, and what fails."""

import json
from typing import NamedTuple

from cdprecorder.capture.remote_objects import describe_exception
from cdprecorder.cdp import Params
from cdprecorder.proxy.acting import SCRIPTS, Acting, serves_a_stub
from cdprecorder.proxy.commands import SMALL, Command
from cdprecorder.recording.recording import Recording


class Attachment(NamedTuple):
    target: str
    type: str
    tab: str  # empty for the browser, and for shared and service workers


class Wiretap:
    def __init__(self, recording: Recording, page: str | None) -> None:
        self._recording = recording
        self.acting = Acting()
        self.sessions: dict[str | None, Attachment] = {None: Attachment(page, "page", page)} if page else {}
        self._in_flight: dict[tuple[str | None, int], tuple[str, float]] = {}

    def tab_of(self, command: Command) -> str:
        session = self.sessions.get(command.session)
        return session.tab if session else ""

    def target_event(self, method: str, params: Params, parent: str | None) -> None:
        if method == "Target.attachedToTarget":
            target, kind = params["targetInfo"]["targetId"], params["targetInfo"]["type"]
            inherited = (
                self.sessions[parent].tab if parent in self.sessions and kind in ("iframe", "worker") else ""
            )
            self.sessions[params["sessionId"]] = Attachment(
                target, kind, target if kind == "page" else inherited
            )
        elif method == "Target.detachedFromTarget":
            self.sessions.pop(params["sessionId"], None)

    def sent(self, command: Command) -> None:
        if not (capture := self._recording.capture) or not (tab := self.tab_of(command)):
            return
        if serves_a_stub(command):
            capture.actions.turn_back_from(tab)
        # Telling a glance from an act means reading the script, which matters only when the tab changes.
        is_script = command.method in SCRIPTS
        if (is_script and tab == capture.actions.tab) or self.acting.acts(command):
            self._in_flight[command.session, command.id] = tab, capture.writer.now()
            capture.actions.sent(tab, command.method, {} if is_script else command.small_arguments())

    def answered(self, command: Command, reply: bytes, failed: bool) -> None:
        acting = self._in_flight.pop((command.session, command.id), None)
        if not (capture := self._recording.capture):
            return
        if acting:
            capture.actions.answered(acting[0], command.method)
        if len(reply) > SMALL or not (
            failed or (acting and (b'"exceptionDetails"' in reply or b'"errorText"' in reply))
        ):
            return
        tab, message = acting[0] if acting else self.tab_of(command), json.loads(reply)
        if not (error := _error_of(message)) or (tab and tab not in self._recording.watch.tabs):
            return
        if command.method == "WebMCP.invokeTool" and acting:
            capture.calls.refused(tab, command.arguments(), error, min(acting[1], capture.writer.now()))
        else:
            capture.actions.failed(tab, command.method, error)


def _error_of(reply: Params) -> str:
    if error := reply.get("error"):
        return ": ".join(str(error[part]) for part in ("message", "data") if part in error)
    if details := reply["result"].get("exceptionDetails"):
        return describe_exception(details).partition("\n    at ")[0]
    return str(reply["result"].get("errorText", ""))
