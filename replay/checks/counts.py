"""What a count shows when some of the things counted may have been missed."""

from replay.cassette.records import Json
from replay.checks.matcher import is_constraint, matches


def settled_by(expected: Json, count: int) -> bool:
    """Whether every higher count would compare as this one does."""
    if not is_constraint(expected):
        return bool(count > expected)
    if matches(expected, count):
        return bool(expected.keys() <= {"$gt", "$gte"})
    return any(not matches({name: expected[name]}, count) for name in ("$lt", "$lte") if name in expected)
