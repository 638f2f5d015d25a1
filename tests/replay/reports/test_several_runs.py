"""Statistics, groups and pass rules."""

import itertools

import pytest
from pytest import approx

from replay.errors import InputError
from replay.reports import terminal
from replay.reports.estimates import wilson, within_noise
from replay.reports.pass_rules import PASS_RULES
from replay.reports.trial_report import Thresholds
from tests.support.reports import report, trials


def scored(scores, rubric):
    runs = []
    for score in scores:
        (run,) = trials("p" if score >= rubric.passing else "f", score=score, rubric=rubric)
        run.checks[0].warning = rubric.close <= score < rubric.passing
        runs.append(run)
    return runs


@pytest.mark.parametrize(
    ("scores", "rubric", "mean", "deviation", "last_mean_majority"),
    [
        ([1, 1, 0.5], Thresholds(), 0.833333, 0.235702, "fail pass pass"),
        ([0, 0, 1], Thresholds(), 0.333333, 0.471405, "pass fail fail"),
        ([1, 0.75], Thresholds(), 0.875, 0.125, "fail pass fail"),
        ([1, 1, 0.5, 0.5], Thresholds(), 0.75, 0.25, "fail fail fail"),
        ([1, 0.75, 0.5], Thresholds(0.9, 0.7), 0.75, 0.204124, "fail warn warn"),
    ],
)
def test_arcades_examples(scores, rubric, mean, deviation, last_mean_majority):
    cells = [report(scored(scores, rubric), pass_rule=rule).cases[0] for rule in ("last", "mean", "majority")]
    assert " ".join("warn" if cell.warning else cell.verdict for cell in cells) == last_mean_majority
    score = cells[0].stats.score
    assert (score.mean, score.deviation) == approx((mean, deviation), abs=1e-6)


@pytest.mark.parametrize(
    ("letters", "rule", "code"),
    [
        ("ppf", "all", 1),
        ("ppu", "all", 3),
        ("ppf", "majority", 0),
        ("ppe", "majority", 0),
        ("pfu", "majority", 3),
        ("ffu", "majority", 1),
        ("ppppf", "mean", 0),
        ("ppu", "mean", 3),
        ("pfu", "mean", 1),
        ("ffp", "last", 0),
        ("ppe", "last", 3),
        *(("", rule, 3) for rule in PASS_RULES),
    ],
)
def test_the_exit_code_follows_the_rule(letters, rule, code):
    assert report(trials(letters), pass_rule=rule).exit_code == code


@pytest.mark.parametrize("rule", PASS_RULES)
def test_an_undecided_run_helps_no_more_than_a_failure(rule):
    for letters in map("".join, itertools.product("pfue", repeat=4)):
        as_failures = letters.replace("u", "f").replace("e", "f")
        passed = [report(trials(each), pass_rule=rule).verdict == "pass" for each in (letters, as_failures)]
        assert passed[0] == passed[1], letters


def test_last_is_by_the_time_of_recording():
    runs = trials("p", started="2027-01-02T10:00:00") + trials("f", started="2027-01-02T09:00:00")
    assert report(runs, pass_rule="last").verdict == "pass"
    assert report(trials("e"), runs, pass_rule="last").verdict == "error"


def test_intervals_and_noise():
    assert wilson(5, 5) == approx((0.5655, 1), abs=1e-4)
    assert wilson(4, 5) == approx((0.3755, 0.9638), abs=1e-4)
    assert within_noise(5, 5, 2, 5)  # p = 0.167
    assert not within_noise(5, 5, 1, 5)  # p = 0.048
    assert not within_noise(9000, 10000, 8800, 10000)


def test_pass_hat_k_is_averaged_over_cases():
    made = report(trials("pppf"), trials("ppu", "buy"))
    assert made.cases[1].stats.pass_hat_k == approx([3 / 4, 1 / 2, 1 / 4, 0])
    assert made.stats.pass_hat_k == approx([(3 / 4 + 2 / 3) / 2, (1 / 2 + 1 / 3) / 2, 1 / 8])


def test_time_and_tokens_leave_out_trials_without_them():
    stats = report(*(trials("p", seconds=n, tokens=10 * n) for n in range(1, 11)), trials("e")).stats
    assert (stats.seconds.median, stats.seconds.p90, stats.tokens.total) == (5.5, 9, 550)


def test_a_critic_with_nothing_to_read_scores_zero():
    runs = trials("pf", score=0.5)
    runs[0].checks[0].critics = {"city": 1}
    score = report(runs, trials("p", "other")).stats.critics["city"]
    assert (score.mean, score.deviation) == (0.5, 0.5)


def test_groups_against_a_baseline():
    runs = trials("pppppp", tags={"model": "old"}) + trials("ppppue", tags={"model": "new"})
    made = report(runs, by=["model"], baseline="old")
    old, new = made.groups
    assert (old.name, old.difference) == ("old", None)
    assert (new.difference.pass_rate, new.difference.within_noise) == (approx(-1 / 3), True)
    row = terminal.render(made).splitlines()[-3]
    assert all(part in row for part in ("new", "4/6", "1 unknown, 1 error", "-33.3 points, within noise"))


@pytest.mark.parametrize("grouping", [{"by": ["modle"]}, {"by": ["model"], "baseline": "olde"}])
def test_a_misspelt_tag_or_group_is_refused(grouping):
    with pytest.raises(InputError, match="did you mean"):
        report(trials("p", tags={"model": "old"}), **grouping)
