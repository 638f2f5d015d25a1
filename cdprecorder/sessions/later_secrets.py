"""Once all trials have ended, each cassette loses what only another one showed to be secret."""

from collections.abc import Sequence
from pathlib import Path

from cdprecorder.sessions.attempts import save
from replay.cassette.redaction.known import SharedSecrets
from replay.cassette.scrub import without_later_secrets


def remove_later_secrets(paths: Sequence[Path], learnt: SharedSecrets) -> None:
    """The user may have taken some of them away by now."""
    if len(paths) > 1:
        for path, clean in without_later_secrets(filter(lambda path: path.is_file(), paths), learnt):
            save(clean, path)
