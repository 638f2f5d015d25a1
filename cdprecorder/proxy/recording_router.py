"""What the endpoint asks of the command behind it: whose recording a request belongs to."""

from typing import Protocol

from cdprecorder.proxy.notes import Note
from cdprecorder.recording.recording import Recording


class RecordingRouter(Protocol):
    """`name` is the client's, if it gave one in its URL. Refusals are `InputError`s."""

    async def preview(self, name: str | None) -> Recording:
        """The recording whose tabs a client is shown before it connects."""

    async def admit(self, name: str | None, page: str | None) -> Recording:
        """The recording of a client that connects, to the browser or to one page."""

    def left(self, recording: Recording) -> None:
        """One of the client's sockets has closed."""

    async def note(self, name: str | None, note: Note) -> None: ...

    async def speakers(self, name: str | None) -> list[Recording]:
        """The recordings that a model call could belong to. It is recorded only if there is exactly one."""
