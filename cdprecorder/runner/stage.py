"""Where a trial takes place: its tools and its cassette, with or without a browser."""

from abc import ABC, abstractmethod

from cdprecorder.capture.conversation import Conversation
from cdprecorder.recording.driver import CallResult
from replay.cassette.records import Ended, Json, Phase, PhaseChanged
from replay.cassette.writer import CassetteWriter
from replay.models.tools import Tool


class Stage(ABC):
    def __init__(self, writer: CassetteWriter, conversation: Conversation) -> None:
        self.writer, self.conversation = writer, conversation
        self.ended = Ended(reason="finished")

    @abstractmethod
    async def open(self, url: str | None) -> None:
        """Get to where the tools are."""

    @abstractmethod
    async def catch_up(self) -> None:
        """Wait until the tools are those that the calls so far have led to."""

    @abstractmethod
    def tools(self) -> list[Tool]:
        """Those on offer to a model now."""

    @abstractmethod
    async def call(
        self, name: str, given: Json, seconds: float | None, *, setup: bool = False
    ) -> CallResult: ...

    @abstractmethod
    def refuse(self, name: str, given: Json, error: str) -> CallResult:
        """Record a call that cannot be made."""

    async def wait_for_tool(self, name: str) -> None:  # noqa: B027
        """Give a tool that is not there yet a moment to appear."""

    async def settle(self) -> None:  # noqa: B027
        """Wait for what the last call set going."""

    async def change_phase(self, phase: Phase) -> None:
        """Once all that has happened so far has been recorded."""
        self.writer.write(PhaseChanged(phase=phase))
