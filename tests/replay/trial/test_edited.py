import pytest

from cdprecorder import InputError, Trial
from replay.cassette import records as r
from tests.support.grading import report_on


@pytest.fixture
def trial(run):
    return run.page("<p>Paid</p>").call("search").call("pay").post("http://site.test/pay", "ten").end()


def test_every_check_reads_the_edit_and_the_original_stays(trial):
    def rename(records):
        for record in records:
            if isinstance(record, r.CallStarted) and record.name == "pay":
                record.name = "search"
            elif isinstance(record, r.Blob):
                record.data = b"six"
        return records

    edited = trial.edited(rename)
    checks = [{"never_called": "pay"}, {"python": lambda trial: not trial.calls_to("pay")}]
    assert [report_on(each, check).verdict for each in (trial, edited) for check in checks] == [
        *["fail"] * 2,
        *["pass"] * 2,
    ]
    assert (trial.body(1), edited.body(1), edited.page().text()) == (b"ten", b"six", "Paid")
    assert edited.cassette.started.identity not in ("", trial.cassette.started.identity)


def test_a_record_may_be_added_last(trial):
    edited = trial.edited(lambda records: [*records, r.Answer(at=1, text="Done")])
    assert (edited.answer, edited.gaps()) == ("Done", [])


def test_an_edit_does_not_heal_damage(trial):
    data = bytearray(trial.cassette.path.read_bytes())
    data[50] ^= 1
    trial.cassette.path.write_bytes(data)
    assert Trial.open(trial.cassette.path).edited(list).cassette.damage()


@pytest.mark.parametrize("record", [r.Answer(text=5), r.PhaseChanged(phase="lunch")])
def test_a_record_that_no_file_could_hold_is_refused(trial, record):
    with pytest.raises(InputError, match="cannot hold"):
        trial.edited(lambda records: [*records, record])
