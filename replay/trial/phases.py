"""When the agent worked, between a suite's set-up and its clean-up."""

import math
from collections.abc import Sequence

from replay.cassette.records import Phase, PhaseChanged


def agent_began(changes: Sequence[PhaseChanged]) -> float:
    """Never, if the run was cut off in its set-up."""
    if not changes or changes[0].phase != "setup":
        return 0.0
    return first_change_to(changes, "agent", "waiting", "cleanup")


def first_change_to(changes: Sequence[PhaseChanged], *phases: Phase) -> float:
    return next((change.at for change in changes if change.phase in phases), math.inf)
