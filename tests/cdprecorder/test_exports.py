"""The package's public names."""

import cdprecorder
from replay.checks.kinds import KINDS


def test_every_check_is_public():
    assert [getattr(cdprecorder, kind.__name__) for kind in KINDS] == list(KINDS)
