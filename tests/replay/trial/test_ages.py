import pytest

from replay.trial.clock_text import tell_their_own_time
from replay.trial.noise import Noise


@pytest.mark.parametrize(
    ("then", "now", "minutes_later", "is_noise"),
    [
        ("Saved 1 hour ago", "Saved 2 hours ago", 50, True),
        ("40 minutes ago", "an hour ago", 30, True),
        ("1 hour ago", "2 hours ago", 1, False),
        ("1 hour ago", "5 hours ago", 50, False),
        ("2 hours ago", "1 hour ago", 50, False),
        ("Saved 1 hour ago", "Deleted 2 hours ago", 50, False),
    ],
)
def test_an_age_may_grow_by_the_time_between_two_runs(then, now, minutes_later, is_noise):
    runs = Noise(1.8e9, 5, ""), Noise(1.8e9 + 60 * minutes_later, 5, "")
    assert tell_their_own_time(then, now, runs) == is_noise
