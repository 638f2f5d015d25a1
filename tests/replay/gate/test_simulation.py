"""How often the real gate fails made-up agents. Run as a module, it prints the figures of docs/gate.md."""

import random

import pytest

from cdprecorder import compare
from replay.reports.trial_report import Quality
from tests.support.reports import report, trials


def plain(rng, case, rate):
    return trials("p" if rng.random() < rate else "f", case)


def messy(rng, case, rate):
    """Every measure varies, and a trial's invalid inputs come in bursts."""
    found, inputs = rng.random() < 0.95, rng.randrange(12)
    quality = Quality(found, rng.random() < 0.85 if found else None, inputs, inputs * (rng.random() < 0.8))
    if rng.random() < rate:
        return trials("p", case, quality=quality)
    harms, ended = ["paid-twice"] * (rng.random() < 0.4), "budget" if rng.random() < 0.2 else "finished"
    return trials("f", case, quality=quality, harms=harms, reached=bool(harms), ended=ended)


def runs(rng, agent, rates, count):
    return report(*(agent(rng, f"case-{n}", rate) for n, rate in enumerate(rates) for _ in range(count)))


def failing(agent, before, after, gates, count=10):
    rng = random.Random(1)
    results = (compare(runs(rng, agent, after, count), runs(rng, agent, before, count)) for _ in range(gates))
    return sum(result.status != "pass" for result in results) / gates


STEADY = [0.8] * 10
SCENARIOS = {
    "unchanged at 80%": (STEADY, STEADY, 0, 0.05),
    "80% to 60%": (STEADY, [0.6] * 10, 0.85, 1),
    "one case from 90% to 0": ([0.9, *STEADY[1:]], [0, *STEADY[1:]], 0.95, 1),
}


@pytest.mark.parametrize("agent", [plain, messy])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_ten_cases_of_ten_trials(agent, scenario):
    before, after, least, most = SCENARIOS[scenario]
    assert least <= failing(agent, before, after, gates=200) <= most


def test_the_drop_that_a_pass_names_is_caught_and_more_trials_halve_it():
    same = [trials("p" * 8 + "ff", f"case-{n}") for n in range(10)]
    again = [trials("p" * 8 + "ff", f"case-{n}") for n in range(10)]
    said = compare(report(*again), report(*same)).sensitivity
    assert 0.7 < failing(plain, STEADY, [0.8 - said.drop] * 10, 100) < 0.95
    assert 0.7 < failing(plain, STEADY, [0.8 - said.drop / 2] * 10, 100, said.trials_to_halve) < 0.95


if __name__ == "__main__":
    for name, (before, after, _, _) in SCENARIOS.items():
        print(name, *(f"{failing(agent, before, after, 2000):.1%}" for agent in (plain, messy)), flush=True)
