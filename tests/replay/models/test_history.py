import pytest

from replay.models.history import History, fingerprint
from replay.models.wire_format import Turn

ROLES = {"s": "system", "u": "user", "a": "assistant"}


def turns(text):
    return [fingerprint(Turn(ROLES[word[0]], word[1:])) for word in text.split()]


# Each step is "request > reply = what is new". A word is a message, and its first letter is the role.
@pytest.mark.parametrize(
    "steps",
    [
        pytest.param(["s u1 > a1 = s u1", "s u1 a1 u2 > a2 = u2"], id="growing"),
        pytest.param(["u1 > a1 = u1", "u1 a1 u1 > a1 = u1", "u1 a1 u1 a1 u1 > a1 = u1"], id="said again"),
        pytest.param(["u1 > a1 = u1", "a1 u2 > a2 = u2", "a2 u1 > a3 = u1"], id="sliding window"),
        pytest.param(["u1 > = u1", "u1 > a1 =", "u1 a1 u2 > = u2", "u1 a1 u2 > a2 ="], id="retries"),
        pytest.param(["u1 > a1 = u1", "u1 a1 u2 > a2 = u2", "u1 a1 u2 > a3 ="], id="regenerated"),
        pytest.param(["s u1 > a1 = s u1", "s u1 > = u1", "s u1 > a1 ="], id="fresh conversation"),
        pytest.param(["s u0 u1 > a1 = s u0 u1", "s u0 u2 > a2 = u2"], id="task and latest state"),
        pytest.param(
            ["s1 u1 > a1 = s1 u1", "s2 u1 a1 u2 > a2 = s2 u2", "s2 u1 a1 u2 a2 u3 > = u3"], id="new system"
        ),
        pytest.param(
            ["u1 > a1 = u1", "u8 > a8 = u8", "u1 a1 u2 > a2 = u2", "u8 a8 u2 > = u2"], id="two threads"
        ),
        pytest.param(["u1 a1 u2 > a2 = u1 a1 u2", "u1 a1 u2 a2 u3 > = u3"], id="earlier context"),
    ],
)
def test_what_is_new(steps):
    history = History()
    for step in steps:
        request, reply, expected = map(turns, step.replace("=", ">").split(">"))
        assert [request[position] for position in history.requested(request)] == expected, step
        history.replied(request[-1] if reply else None, reply)


def test_input_that_continues_a_response_is_new_unless_it_is_a_retry():
    history, yes = History(), turns("uyes")
    assert [history.requested(yes, previous) for previous in (None, "r1", "r1", "r2")] == [[0], [0], [], [0]]
