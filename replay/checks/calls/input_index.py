"""The expected inputs that a call's input could match, so that a large unordered group stays quick."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from replay.cassette.placeholders import is_redacted
from replay.cassette.records import Json
from replay.checks.matcher import is_object

_Field = tuple[str, str | int | float]


class InputIndex:
    """Each is listed under the rarest of its plain fields."""

    def __init__(self, expected: Sequence[Json]) -> None:
        fields = [_plain_fields(each) if is_object(each) else [] for each in expected]
        counts = Counter(field for each in fields for field in each)
        self._size = len(expected)
        self._with_field: dict[_Field | None, list[int]] = defaultdict(list)
        for position, each in enumerate(fields):
            self._with_field[min(each, key=counts.__getitem__, default=None)].append(position)

    def near(self, actual: Json) -> Sequence[int]:
        """Their positions, in order. What was redacted could have been anything."""
        if not isinstance(actual, dict) or any(map(is_redacted, [*actual, *actual.values()])):
            return range(self._size)
        return sorted(
            at for field in (None, *_plain_fields(actual)) for at in self._with_field.get(field, ())
        )


def _plain_fields(value: dict[str, Json]) -> list[_Field]:
    return [(name, item) for name, item in value.items() if isinstance(item, str | int | float)]
