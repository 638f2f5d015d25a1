"""The conversation, from notes."""

from replay.cassette.records import Message, Role
from replay.cassette.writer import CassetteWriter


class Conversation:
    def __init__(self, writer: CassetteWriter) -> None:
        self._writer = writer

    def noted(self, role: Role, text: str) -> None:
        self._writer.write(Message(number=self._writer.next_number(Message), role=role, text=text))
