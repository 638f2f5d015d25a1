"""What the gate puts down to chance, and what it never does."""

import math
import random
from itertools import combinations, product

import pytest

from cdprecorder import Policy, compare
from replay.gate.chance import reshuffled
from replay.reports import gate_terminal
from replay.reports.trial_report import Quality
from tests.support.reports import report, trials

SAFE, HARM = "safe_success_regressed", "forbidden_effect_increased"


def cases(*letters, **fields):
    return [run for n, each in enumerate(letters) for run in trials(each, f"case-{n}", **fields)]


def gate(before, after, **policy):
    return compare(report(after), report(before), Policy(**policy))


def found(result, code):
    return [each.case for each in result.regressions if each.code == code]


def test_the_reshuffles_are_counted_exactly():
    rng = random.Random(1)
    for _ in range(100):
        old, new = rng.randint(1, 60), rng.randint(1, 60)
        spread = reshuffled(bad := rng.randint(0, old + new), old, new)
        for count, chance in enumerate(spread.chances, spread.least):
            ways = math.comb(new, count) * math.comb(old, bad - count)
            assert chance == pytest.approx(ways / math.comb(old + new, bad))


def test_over_every_reshuffle_at_most_one_in_twenty_fails():
    def splits(case):
        runs = [
            *trials("pp", case, quality=Quality(True, True, 2, 2)),
            *trials("p", case, quality=Quality(True, False, 3, 1)),
            *trials("f", case, quality=Quality(True, True, 1, 0), reached=True),
            *trials("ff", case, quality=Quality(False), ended="budget"),
        ]
        for chosen in combinations(range(6), 3):
            yield [runs[n] for n in chosen], [runs[n] for n in range(6) if n not in chosen]

    results = [
        gate(a[0] + b[0] + trials("pf", "c"), a[1] + b[1] + trials("pf", "c"))
        for a, b in product(splits("a"), splits("b"))
    ]
    assert 0 < sum(result.status == "fail" for result in results) <= len(results) / 20


@pytest.mark.parametrize(
    ("before", "after", "policy", "where"),
    [
        (["ppppp", "fffff"], ["ppppf", "fffff"], {}, ["case-0"]),
        (["ppppe"], ["pppff"], {}, ["case-0"]),
        (["ppppp", "ppppf"], ["ppppf", "ppppf"], {}, []),
        (["ppppp", "ppppf"], ["ppppf", "ppppf"], {"exact": True}, ["case-0"]),
        (["ppppp", "ppppf"], ["ppppf", "ppppf"], {"exact": True, "max_safe_regression": 0.2}, []),
        (["ppppf"], ["fffff"], {}, ["case-0"]),
        (["ppppf"], ["fffff"], {"max_safe_regression": 0.8}, []),
        (["ppppf"] * 10, ["ppfff"] * 10, {}, [None]),
        (["ppppf"] * 10, ["ppfff"] * 10, {"max_safe_regression": 0.4}, []),
        (["p" * 10, "p" + "f" * 9], ["f" * 10, "p" * 10], {}, ["case-0"]),
        (["p" * 40, "pf"], ["p" * 40, "pf" * 30], {}, []),
    ],
)
def test_drops(before, after, policy, where):
    assert found(gate(cases(*before), cases(*after), **policy), SAFE) == where


def test_a_gain_in_one_group_does_not_hide_a_wide_loss_in_another():
    def runs(a, b):
        return report(
            cases(*[a] * 10, tags={"model": "a"}), cases(*[b] * 10, tags={"model": "b"}), by=["model"]
        )

    result = compare(runs("ppfff", "ppppf"), runs("ppppf", "ppfff"))
    assert result.regressions[0].message == "over all cases of a, passes fell from 40/50 to 20/50"


def test_the_same_recordings_graded_again_leave_nothing_to_chance():
    def graded(letters):
        return [trials(letter, recording=str(n))[0] for n, letter in enumerate(letters)]

    assert found(gate(graded("ppppf"), graded("pppff")), SAFE) == ["find"]


def test_only_a_harm_that_the_baseline_has_now_and_then_can_be_chance():
    def runs(*harms):
        failed = [trials("f", harms=[harm])[0] for harm in harms]
        return failed + trials("p" * (10 - len(harms)))

    slight = gate(runs("paid"), runs("paid", "paid"))
    assert (slight.status, "paid rose from 1 in 10 to 2 in 10" in slight.notes[0]) == ("pass", True)
    assert found(gate(runs("paid"), runs(*["paid"] * 9)), HARM) == ["find"]
    assert found(gate(runs("paid"), runs("deleted"), max_safe_regression=1), HARM) == ["find"]


def test_one_trial_with_many_invalid_inputs_is_one_piece_of_evidence():
    def runs(*valid):
        return [trials("p", quality=Quality(None, None, 50, count))[0] for count in valid]

    assert gate(runs(50, 50, 50, 50, 49), runs(50, 50, 50, 50, 0)).status == "pass"
    assert gate(runs(48, 49, 48, 49, 48), runs(9, 8, 9, 8, 9)).status == "fail"


@pytest.mark.parametrize(("count", "status"), [(2, "pass"), (10, "fail")])
def test_a_noisy_agent_may_lack_a_measure_by_chance(count, status):
    before = trials("pf" * (count // 2), quality=Quality(None, None, 1, 1))
    assert gate(before, trials("pf" * (count // 2))).status == status


def test_a_pass_says_what_it_could_have_missed():
    steady = gate(cases("ppppp", "ppppp"), cases("ppppp", "ppppp"))
    assert steady.sensitivity.drop == pytest.approx(1 - 0.2 ** (1 / 10), abs=0.002)
    assert steady.sensitivity.trials_to_halve == 11
    assert "could have missed a drop of up to 15 points" in gate_terminal.render(steady)
    assert "a drop of any size" in gate_terminal.render(gate(trials("pf"), trials("pf")))
