"""Once all trials have ended, each cassette loses what only another one showed to be secret."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from cdprecorder.sessions.attempts import save
from replay.cassette.redaction.by_value import scrub_json
from replay.cassette.redaction.known import SharedSecrets, UnnumberedSecrets
from replay.cassette.scrub import without_later_secrets
from replay.judge.store import Rulings


def remove_later_secrets(
    paths: Sequence[Path], learnt: SharedSecrets, tell: Callable[[str], None], pack: Path | None = None
) -> None:
    """The user may have taken some of them away by now. They came out of `pack`, and have rulings beside it."""
    if len(paths) < 2:
        return
    known, rulings = UnnumberedSecrets(shared=learnt), Rulings()
    known.settle(last=True)
    for path, clean in without_later_secrets(filter(lambda path: path.is_file(), paths), learnt):
        for place in filter(None, (path, pack)):
            rulings.edit(path, partial(scrub_json, search=known.search), beside=place)
        save(clean, path)
        tell(f"Removed from {path} a value that another trial showed to be secret")
