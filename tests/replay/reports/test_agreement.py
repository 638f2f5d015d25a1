import pytest

from replay.reports.agreement import Agreement, figures


def test_each_rate_is_of_the_decided_trials_of_one_truth():
    found = Agreement.of(on_faulty=["pass"] * 2 + ["fail"] * 8 + ["unknown", "error"], on_good=["pass"] * 5)

    assert found.missed_faults.interval == pytest.approx((0.0567, 0.5098), abs=1e-4)
    assert figures([found]) == {
        "missed faults (95%)": ["2/10, 20% (6%–51%)"],
        "false alarms (95%)": ["0/5, 0% (0%–43%)"],
        "undecided": ["2 faulty"],
    }


def test_doubting_everything_earns_no_rate():
    found = Agreement.of(on_faulty=["unknown"], on_good=["unknown"])

    assert (found.missed_faults.rate, found.false_alarms.interval) == (None, None)
    assert figures([found])["undecided"] == ["1 faulty, 1 good"]
