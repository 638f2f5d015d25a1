"""A trial on reused replies is the sample that they came from."""

from replay.gate.comparison import compare
from tests.support.reports import report, trials


def run(name, letters, reusing=0):
    """The first `reusing` trials took every reply from their namesakes in the run `old`."""
    made = trials(letters)
    for number, trial in enumerate(made):
        trial.recording, trial.cassette = f"{name}{number}", f"{name}/{number}.cassette"
        trial.reused_from = f"old{number}" if number < reusing else None
    return made


def test_it_counts_once_with_its_original_and_the_worst_counts():
    both = report(run("old", "ppp"), run("new", "fpp", reusing=2))
    assert (both.summary["pass"], both.summary["fail"], both.copies) == (3, 1, 2)


def test_chance_does_not_excuse_a_failure_on_the_same_replies():
    baseline = report(run("old", "ppppf"))
    assert compare(report(run("new", "fpppf")), baseline).status == "pass"
    assert compare(report(run("new", "fpppf", reusing=5)), baseline).status == "fail"
    assert compare(report(run("new", "fpppf", reusing=2)), baseline).status == "fail"


def test_only_fresh_trials_say_what_the_gate_could_have_seen():
    baseline = report(run("old", "p" * 18 + "ff"))
    whole, part, fresh = (compare(report(run("new", "p" * 18 + "ff", n)), baseline) for n in (20, 15, 0))
    assert (whole.rule, whole.sensitivity) == ("regraded", None)
    assert part.sensitivity != fresh.sensitivity
    assert "15 trials reused every reply" in part.notes[0]
