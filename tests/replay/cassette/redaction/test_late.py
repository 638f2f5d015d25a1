"""A secret that is learnt late goes from the blocks that hold it, wherever the writing stops."""

import errno
import random

import pytest

from cdprecorder import Trial
from replay.cassette.block_file import BlockFile
from replay.cassette.records import Blob, Stream
from replay.cassette.redaction.late import LateSecrets
from replay.cassette.redaction.redactor import Redactor
from replay.cassette.redaction.search import _Tier
from replay.cassette.writer import CassetteWriter, new_start
from tests.support.cassette_bytes import everything_in
from tests.support.redaction import S, field_value, said

BODIES = [f"body {n} {S * (n % 2)} {'and so on ' * n}".encode() for n in range(1, 7)]


def file_with_a_secret(path):
    """Its bodies are blocks of one frame, each of which needs those before it."""
    file, redactor = BlockFile(path, force=True), Redactor()
    file.append(Stream.MAIN, [new_start(), said(f"use {S}")])
    for number, data in enumerate(BODIES, 1):
        file.append(Stream.BLOBS, [Blob(number=number, data=data)])
    redactor.redact([field_value(1, S, type="password")], last=True)
    return file, LateSecrets(file, redactor)


def bodies_in(path):
    trial = Trial.open(path)
    return [trial.body(number) for number in range(1, 7)]


def test_after_each_write_the_file_opens_whole(cassette, monkeypatch):
    file, late = file_with_a_secret(cassette)
    write, states = file._write, []

    def watched(offset, data):
        for part in data[: len(data) * 3 // 4], data:  # a kill can cut a write short
            write(offset, part)
            trial = Trial.open(cassette)
            assert trial.conversation[0].text.startswith("use ")
            states.append([body.replace(S.encode(), b"[redacted:1]") for body in bodies_in(cassette)])

    monkeypatch.setattr(file, "_write", watched)
    late.remove(to_the_end=True)
    clean = [body.replace(S.encode(), b"[redacted:1]") for body in BODIES]
    assert len(states) > 6 and all(state == clean for state in states)
    assert S.encode() not in cassette.read_bytes() and bodies_in(cassette) == clean
    file.append(Stream.BLOBS, [Blob(number=7, data=BODIES[1])])
    file.finish()
    file.close()
    trial = Trial.open(cassette)
    assert (bodies_in(cassette), trial.body(7), trial.cassette.damage()) == (clean, BODIES[1], [])
    assert S.encode() not in everything_in(cassette)


def test_with_no_room_left_the_secret_still_goes(cassette, monkeypatch):
    file, late = file_with_a_secret(cassette)
    write, size = file._write, cassette.stat().st_size

    def full(offset, data):
        if offset + len(data) > size:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(offset, data)

    monkeypatch.setattr(file, "_write", full)
    late.remove(to_the_end=True)
    file.close()
    assert S.encode() not in cassette.read_bytes() + b"".join(filter(None, bodies_in(cassette)))
    assert [gap.cause for gap in Trial.open(cassette).cassette.damage()] == ["damage"]


def test_only_the_block_that_holds_it_is_written_again(cassette, monkeypatch):
    file, late = file_with_a_secret(cassette)
    for number in range(7, 12):
        file.append(Stream.BLOBS, [Blob(number=number, data=random.Random(number).randbytes(1 << 20))])
    write, written = file._write, []
    monkeypatch.setattr(file, "_write", lambda offset, data: (written.append(len(data)), write(offset, data)))
    late.remove(to_the_end=True)
    file.close()
    assert 0 < sum(written) < 10_000


@pytest.mark.parametrize("rounds", [50, 400])
def test_each_secret_enters_few_automata_however_many_there_are(rounds, monkeypatch):
    built, made = [], _Tier.__init__
    monkeypatch.setattr(
        _Tier, "__init__", lambda self, by_anchor: (built.append(len(by_anchor)), made(self, by_anchor))[1]
    )
    redactor, chance = Redactor(), random.Random(0)
    for _ in range(rounds):
        redactor.learn(headers=[("Set-Cookie", f"sid={chance.randbytes(30).hex()}") for _ in range(10)])
        redactor.redact([])
    assert sum(built) < 12 * rounds * built[0]


def test_the_same_bytes_are_redacted_by_the_role_that_they_have(cassette):
    body = b'{"password":"Correct horse battery"}'
    with CassetteWriter(cassette) as writer:
        writer.store(body, "application/json")
        sent = writer.store(body, "application/json", outgoing=True)
    assert Trial.open(cassette).body(sent) == b'{"password":"[redacted:1]"}'
    assert b"Correct horse" not in everything_in(cassette)
