from collections.abc import Sequence

from replay.errors import CdprecorderError


class Stuck(CdprecorderError):
    """A step cannot be taken without a guess. That is the replay's result, and no fault of the user's."""

    exit_code = 1

    def __init__(self, reason: str, nearest: Sequence[str] = ()) -> None:
        self.reason, self.nearest = reason, nearest
        super().__init__(reason)
