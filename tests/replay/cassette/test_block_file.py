import shutil

from cdprecorder import Trial
from replay.cassette.records import Answer, Ended
from replay.cassette.writer import CassetteWriter


def test_a_recording_outlives_the_removal_of_its_folder(tmp_path):
    writer = CassetteWriter(path := tmp_path / "results" / "run.cassette")
    shutil.rmtree(path.parent)
    writer.write(Answer(text="Done"))
    writer.close(Ended(reason="finished"))
    trial = Trial.open(path)
    assert (trial.answer, trial.gaps()) == ("Done", [])


def test_one_that_was_moved_is_not_written_twice(cassette):
    writer = CassetteWriter(cassette)
    moved = cassette.rename(cassette.with_name("moved.cassette"))
    writer.close(Ended(reason="finished"))
    assert (Trial.open(moved).finished, cassette.exists()) == (True, False)
