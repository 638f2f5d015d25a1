"""The search agrees with trying every order, and stays small where that could not."""

import itertools
import random

import pytest

from replay.checks.calls.check import Calls
from replay.checks.calls.expected import ExpectedCall, Ordered
from replay.checks.calls.search import CallSearch
from replay.verdicts import CheckError


def search(nodes, calls, extra_calls=False):
    """A call is a letter, and an expected call's name lists the letters that fit it."""
    searcher = CallSearch([None] * len(calls), lambda node, at: calls[at] in node.name, extra_calls)
    return searcher.matches(Calls(calls=nodes).calls), searcher


def readings(nodes):
    for parts in itertools.product(*map(readings_of_node, nodes)):
        yield sum(parts, ())


def readings_of_node(node):
    if isinstance(node, ExpectedCall):
        return {(node.name,), ()} if node.optional else {(node.name,)}
    orders = [node.ordered] if isinstance(node, Ordered) else itertools.permutations(node.unordered)
    return {reading for order in orders for reading in readings(order)}


def random_nodes(rng, size):
    nodes = []
    while size:
        share = rng.choice([1, rng.randint(1, size)])
        size -= share
        if share == 1 and rng.random() < 0.9:
            nodes.append({"name": rng.choice(["a", "b", "c", "ab", "bc"]), "optional": rng.random() < 0.3})
        else:
            nodes.append({rng.choice(["ordered", "unordered", "unordered"]): random_nodes(rng, share)})
    return nodes


def starts(calls, reading):
    return len(calls) <= len(reading) and all(
        call in name for call, name in zip(calls, reading, strict=False)
    )


def contains(calls, reading):
    rest = iter(calls)
    return all(any(call in name for call in rest) for name in reading)


def test_it_agrees_with_trying_every_order():
    rng = random.Random(1)
    outcomes = set()
    for _ in range(1500):
        nodes = random_nodes(rng, rng.randint(0, 5))
        calls = rng.choices("abc", k=rng.randint(0, 6))
        every = set(readings(Calls(calls=nodes).calls))
        exact, searcher = search(nodes, calls)
        assert exact == any(len(calls) == len(reading) and starts(calls, reading) for reading in every)
        viable = [n for n in range(len(calls) + 1) if any(starts(calls[:n], reading) for reading in every)]
        assert searcher.reached == max(viable)
        assert exact or searcher.wanted or searcher.reached < len(calls)
        loose, searcher = search(nodes, calls, extra_calls=True)
        assert loose == any(contains(calls, reading) for reading in every)
        assert loose or searcher.wanted
        outcomes.add((exact, loose))
    assert len(outcomes) == 3


LETTERS = [chr(0x4E00 + number) for number in range(500)]


@pytest.mark.parametrize("extra_calls", [False, True])
@pytest.mark.parametrize(
    ("children", "calls"),
    [
        ([{"name": letter} for letter in LETTERS], LETTERS[::-1]),
        ([{"name": "".join(LETTERS[: 500 - n])} for n in range(500)], LETTERS),
        ([{"name": "a"}] * 250 + [{"name": "a", "optional": True}] * 250, "a" * 250),
        ([{"ordered": [{"name": "a"}, {"name": "b"}]}] * 100, "ab" * 100),
        (
            [{"ordered": [{"name": "a"}, {"name": letter}]} for letter in LETTERS[:40]],
            "a" + "a".join(LETTERS[39::-1]),
        ),
    ],
    ids=["distinct", "overlapping", "optional", "equal groups", "distinct groups"],
)
def test_large_unordered_groups(children, calls, extra_calls):
    assert search([{"unordered": children}], calls, extra_calls)[0]
    assert not search([{"unordered": children}], calls[:-1], extra_calls)[0]


@pytest.mark.parametrize("extra_calls", [False, True])
def test_hopeless_ambiguity_is_an_error(extra_calls):
    groups = [{"ordered": [{"name": "a" + letter}]} for letter in LETTERS[:30]]
    with pytest.raises(CheckError, match="too many ways"):
        search([{"unordered": groups}], "a" * 30, extra_calls)
