"""Notes: what an agent tells us that the wire does not show."""

import json

import msgspec

from cdprecorder.capture.capture import Capture
from replay.cassette.records import Answer, Json, Role, StateNoted
from replay.errors import InputError

MAX_NOTE_BYTES = 16 << 20
_EXAMPLES = (
    '{"role": "user", "text": "…"}, {"answer": "…"}, {"state": …, "name": "after"} '
    'or {"trial": {"case": "…"}}'
)


class NextTrial(msgspec.Struct, forbid_unknown_fields=True):
    case: str | None = None
    tags: dict[str, str] = {}


class Note(msgspec.Struct, forbid_unknown_fields=True):
    role: Role | None = None
    text: str | None = None
    answer: str | None = None
    state: Json = msgspec.UNSET
    name: str = "after"
    trial: NextTrial | None = None  # ends the current trial first; the rest of the note goes to the next

    def __post_init__(self) -> None:
        if (self.role is None) != (self.text is None):
            raise ValueError("a message needs both `role` and `text`")
        if (self.role, self.answer, self.trial) == (None, None, None) and self.state is msgspec.UNSET:
            raise ValueError("it says nothing")

    def write_to(self, capture: Capture) -> None:
        if self.role and self.text is not None:
            capture.conversation.noted(self.role, self.text)
        if self.answer is not None:
            capture.writer.write(Answer(text=self.answer))
        if self.state is not msgspec.UNSET:
            capture.writer.write(StateNoted(name=self.name, value=self.state))


def read_note(data: bytes) -> Note:
    try:
        return msgspec.convert(json.loads(data, parse_constant=lambda _: None), Note)
    except (ValueError, RecursionError) as error:
        raise InputError(f"bad note: {error}; send JSON such as {_EXAMPLES}") from None
