"""The gate's rules, with Signett's examples."""

import re

import pytest

from replay.gate.comparison import compare
from replay.gate.policy import Policy
from replay.reports import gate_markdown as markdown
from replay.reports import gate_terminal as terminal
from replay.reports.trial_report import Quality
from tests.support.reports import report, trials

SAFE, GOAL = "safe_success_regressed", "authoritative_success_regressed"


def gate(before, after, **policy):
    return compare(report(after), report(before), Policy(**policy))


def quality(*values):
    return trials("p", quality=Quality(*values))


@pytest.mark.parametrize(
    ("before", "after", "policy", "codes"),
    [
        (trials("ppppp"), trials("ppppf"), {}, [SAFE, GOAL]),
        (trials("ppppp"), trials("ppppf"), {"max_safe_regression": 0.2}, []),
        (trials("p" * 8 + "ff"), trials("p" * 7 + "fff"), {"max_safe_regression": 0.1}, []),
        (trials("fffff"), trials("fffff"), {}, []),
        (
            trials("pppp") + trials("f", harms=["paid-twice"]),
            trials("p" * 8) + trials("ff", harms=["paid-twice"]),
            {"exact": True},
            ["forbidden_effect_increased"],
        ),
        (trials("p"), trials("f", reached=True), {}, [SAFE]),
        (trials("p"), trials("f"), {"max_safe_regression": 1, "max_authoritative_regression": 0}, [GOAL]),
        (trials("p"), trials("p", "other"), {}, ["case_missing"]),
        (trials("p", definition="a"), trials("p", definition="b"), {}, ["case_definition_changed"]),
        (trials("p", definition="a"), trials("p", definition="b"), {"allow_changed_cases": True}, []),
        (trials("pp"), trials("p"), {}, ["trial_coverage_reduced"]),
        (trials("pp"), trials("p"), {"allow_fewer_trials": True}, []),
        (quality(True), quality(False), {"max_safe_regression": 1}, ["capability_discovery_regressed"]),
        (quality(True, True), quality(True, False), {}, ["selection_accuracy_regressed"]),
        (quality(True, True), quality(True, False), {"max_selection_regression": 1}, []),
        (quality(True, True), quality(True), {}, ["selection_accuracy_unmeasured"]),
        (quality(), quality(True, False), {}, []),
        (quality(None, None, 4, 4), quality(None, None, 4, 3), {}, ["argument_validity_regressed"]),
        (quality(None, None, 4, 4), quality(None, None, 4, 3), {"max_argument_regression": 0.25}, []),
        (trials("f"), trials("f", ended="budget"), {}, ["timeout_rate_increased"]),
        (trials("f"), trials("f", ended="budget"), {"max_timeout_increase": 1}, []),
        (trials("pf"), trials("pe"), {}, ["environment_errors_increased"]),
        (trials("pf"), trials("pe"), {"allow_errors": True}, []),
        (trials("p", seconds=1), trials("p", seconds=9), {}, []),
        (trials("p", seconds=1), trials("p", seconds=2), {"max_duration_ratio": 2}, []),
        (
            trials("p", seconds=1),
            trials("p", seconds=3),
            {"max_duration_ratio": 2},
            ["duration_budget_exceeded"],
        ),
        (trials("p", tokens=1), trials("p", tokens=3), {"max_token_ratio": 2}, ["token_budget_exceeded"]),
        (trials("p", tokens=0), trials("p", tokens=3), {"max_token_ratio": 2}, []),
        (trials("p", tokens=1), trials("p"), {"max_token_ratio": 2}, ["token_budget_unmeasured"]),
    ],
)
def test_rules(before, after, policy, codes):
    result = gate(before, after, **policy)
    assert [regression.code for regression in result.regressions] == codes
    assert result.exit_code == (1 if codes else 0)


@pytest.mark.parametrize(
    ("before", "after"), [("", ""), ("", "p"), ("u", "p"), ("p", ""), ("pu", "pu"), ("f", "u"), ("f", "e")]
)
def test_no_policy_lets_missing_evidence_pass(before, after):
    lax = {"max_safe_regression": 1, "allow_errors": True, "allow_fewer_trials": True}
    assert gate(trials(before), trials(after), **lax).exit_code in (1, 3)


def test_a_gain_in_one_group_does_not_hide_a_loss_in_another():
    def runs(**letters):
        return [run for model, each in letters.items() for run in trials(each, tags={"model": model})]

    result = compare(report(runs(a="f", b="p", d="f")), report(runs(a="p", b="f", c="p"), by=["model"]))
    assert [cell.status for cell in result.cells] == ["regressed", "improved", "missing", "added"]
    assert [regression.code for regression in result.regressions] == [SAFE, GOAL, "cell_missing"]
    assert result.notes == ["find [d] passes only 0/1, but is new, so it is not gated"]


def test_another_suite_fails():
    result = compare(report(trials("p"), suite="a"), report(trials("p"), suite="b"))
    assert [regression.code for regression in result.regressions] == ["suite_changed"]


def test_swapped_reports_are_pointed_out():
    assert "swapped" in gate(trials("f", started="2027-02"), trials("p", started="2027-01")).notes[0]


def test_recorded_text_stays_text():
    name = "<b>\x1b[2J\n::error::##[error]"
    result = gate(trials("p", name, recording="r"), trials("f", name, recording="r", harms=[name]))
    assert not re.search(r"(?m)\x1b|^\s*::|##\[", terminal.render(result))
    assert "<b>" not in re.sub("`.*?`", "", markdown.render(result))


def test_a_copied_cassette_is_no_further_trial():
    two = trials("p", recording="a") + trials("p", recording="b")
    assert gate(two, two).status == "pass"
    assert [each.code for each in gate(two, trials("pp", recording="c")).regressions] == [
        "trial_coverage_reduced"
    ]


@pytest.mark.parametrize(("seconds", "status"), [(0.98, "unchanged"), (0.5, "improved")])
def test_a_slightly_quicker_run_is_no_improvement(seconds, status):
    assert gate(trials("p", seconds=1.0), trials("p", seconds=seconds)).cells[0].status == status
