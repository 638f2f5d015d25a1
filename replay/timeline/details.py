"""What is recorded only for people to read. No check sees it."""

from replay.cassette.records import ConsoleDetailed, GaveUp, Json, Obstacle
from replay.trial.trial import Trial

_OBSTACLES: dict[Obstacle, str] = {
    "missing": "it was not on the page",
    "not ready": "it was hidden, disabled or moving",
    "covered": "another element covered it",
}


def logged_objects(trial: Trial) -> dict[int, list[Json]]:
    """By the number of their console message."""
    detailed = trial.records(ConsoleDetailed)
    return {each.message: each.objects for each in detailed if isinstance(each.objects, list)}


def why_it_gave_up(wait: GaveUp) -> str:
    return _OBSTACLES[wait.obstacle]
