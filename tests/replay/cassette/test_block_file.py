import random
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


def test_what_was_sent_is_read_without_the_scripts_around_it(cassette):
    rng = random.Random(1)
    with CassetteWriter(cassette) as writer:
        script = writer.store(rng.randbytes(50_000), "text/javascript")
        sent = writer.store(b'{"stock": 3}', "application/json", outgoing=True)
        writer.store(rng.randbytes(50_000), "text/javascript")
    data = bytearray(cassette.read_bytes())
    data[25_000] ^= 1
    cassette.write_bytes(data)
    trial = Trial.open(cassette)
    assert (trial.body(script), trial.body(sent)) == (None, b'{"stock": 3}')
