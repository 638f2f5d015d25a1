import random

from replay.checks.calls.input_index import InputIndex
from replay.checks.matcher import matches

VALUES = [1, 1.0, True, "1", "a", None, [1], {"a": 1}]


def test_it_leaves_out_no_input_that_could_match():
    rng = random.Random(1)

    def an_input(keys, values):
        return rng.choice([rng.choice(values), {rng.choice(keys): rng.choice(values) for _ in range(2)}])

    expected = [an_input("xy", [*VALUES, {"$any": True}]) for _ in range(60)]
    index = InputIndex(expected)
    for _ in range(300):
        actual = an_input(["x", "y", "[redacted:1]"], [*VALUES, "[redacted:2]"])
        possible = {at for at, each in enumerate(expected) if matches(each, actual) is not False}
        assert possible <= set(index.near(actual))


def test_a_call_is_compared_only_with_those_that_share_its_rarest_field():
    index = InputIndex([{"shop": "north", "item": item} for item in range(100)])
    assert index.near({"shop": "north", "item": 7, "note": ""}) == [7]
