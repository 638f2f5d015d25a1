"""A secret that is sent a few characters to a message."""

import json
import time

import pytest

from cdprecorder import Trial
from replay.cassette.records import Ended
from replay.cassette.redaction.known import KnownSecrets, SharedSecrets
from replay.cassette.redaction.redactor import Redactor
from replay.cassette.scrub import without_later_secrets
from replay.cassette.writer import CassetteWriter, new_start
from tests.support.redaction import field_value

SECRET = 'Zq8"é2mN7/L4'
FORMS = {
    "bare": lambda n, text: text.encode(),
    "after a channel": lambda n, text: b"\0" + text.encode(),
    "list": lambda n, text: json.dumps(["stdin", text]).encode(),
    "object": lambda n, text: json.dumps({"seq": n, "id": f"m{n}", "data": text}).encode(),
    "event": lambda n, text: b"event: message\ndata: %s\n\n" % json.dumps({"delta": text}).encode(),
}


def cut(text, size):
    return [text[at : at + size] for at in range(0, len(text), size)]


def written(writer, form, pieces):
    return [writer.store(FORMS[form](n, each), "text/plain", outgoing=True) for n, each in enumerate(pieces)]


def flushed(writer):
    written_before = len(writer._file.blocks)
    writer._wake.set()
    while len(writer._file.blocks) == written_before:
        time.sleep(0.005)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("known", ["from the start", "later"])
def test_its_pieces_go_and_the_messages_around_them_stay(cassette, form, size, known):
    around = cut("Zap 8 Lines\r", size)
    with CassetteWriter(cassette, redactor=Redactor([SECRET] * (known != "later"))) as writer:
        before = written(writer, form, around)
        secret = written(writer, form, cut(SECRET, size)[:2])
        flushed(writer)
        secret += written(writer, form, cut(SECRET, size)[2:])
        after = written(writer, form, around)
        flushed(writer)
        writer.write(field_value(1, SECRET, type="password"))
    trial = Trial.open(cassette)
    for numbers in before, after:
        assert list(map(trial.body, numbers)) == [FORMS[form](n, each) for n, each in enumerate(around)]
    left = ["[redacted:1]"] + ["[redacted]"] * (len(secret) - 1)
    places = [0, 1, *range(len(secret) - 2)]
    assert list(map(trial.body, secret)) == list(map(FORMS[form], places, left))
    assert len(set(secret) - {*before, *after}) == len(secret)


@pytest.mark.parametrize("form", FORMS)
def test_pieces_go_also_when_only_a_later_trial_shows_the_secret(cassette, form):
    writer, learnt = CassetteWriter(cassette, new_start()), SharedSecrets()
    numbers = written(writer, form, cut(SECRET, 3))
    writer.close(Ended(reason="finished"))
    KnownSecrets(shared=learnt).seek("Another-value7", typeable=True)
    assert list(without_later_secrets([cassette], learnt)) == []
    KnownSecrets(shared=learnt).seek(SECRET, typeable=True)
    [(_, clean)] = without_later_secrets([cassette], learnt)
    cassette.write_bytes(clean)
    assert all(b"[redacted" in Trial.open(cassette).body(number) for number in numbers)
