"""A pack gives back exactly what went in, and nothing is deleted that it does not hold."""

import shutil

import fsspec
import pytest

from cdprecorder import (
    Cassette,
    CassetteError,
    InputError,
    Judging,
    RecordingError,
    Trial,
    grade,
    load_suite,
    pack,
    unpack,
    verify_pack,
)
from replay.cassette.records import Blob
from replay.cassette.scrub import scrub
from replay.files.writing import claimed
from replay.judge.store import replies_beside
from replay.pack_file.writer import PackWriter
from replay.packing import packing
from tests.support.cassette_bytes import everything_in
from tests.support.cassettes import CassetteBuilder
from tests.support.clients import run_cli
from tests.support.model_server import ModelServer
from tests.support.paths import ROOT


def held(path):
    cassette = Cassette.open(path)
    records = list(cassette.records())
    return (
        records,
        cassette.gaps(),
        [cassette.blob(each.number) for each in records if isinstance(each, Blob)],
    )


def names(packed, target):
    return [path.relative_to(target).as_posix() for path in packed.members]


def test_members_have_the_same_records_inside_and_taken_out(runs, tmp_path):
    shutil.copy(ROOT / "cassettes/formats/1.cassette", runs / "old.cassette")
    CassetteBuilder(runs / "deep/cut.cassette").call("x").cut_off()
    (runs / "empty.cassette").touch()
    packed = pack(runs, target := tmp_path / "all.cassettes")
    unpack(target, tmp_path / "out")
    assert (len(packed.members), verify_pack(target)) == (7, [])
    for name in names(packed, target):
        assert held(target / name) == held(tmp_path / "out" / name) == held(runs / name)
    assert (tmp_path / "out/old.cassette").read_bytes()[8] == 1
    assert unpack(target / "2.cassette", tmp_path / "one.cassette") == [tmp_path / "one.cassette"]
    assert held(tmp_path / "one.cassette") == held(runs / "2.cassette")


def test_what_is_equal_or_nearly_so_is_stored_once(runs, tmp_path):
    one, four = pack(runs / "0.cassette", tmp_path / "1.cassettes"), pack(runs, tmp_path / "4.cassettes")
    assert four.size - one.size < 4000  # the reply and the page take over 6,000 bytes each, in each run


def test_a_member_gets_no_secret_from_its_neighbour(runs, tmp_path):
    secret = Cassette.open(runs / "0.cassette").blob(2)[800:823]
    scrub(runs / "0.cassette", runs / "public.cassette", [secret.decode()])
    pack(runs, target := tmp_path / "all.cassettes")
    [public] = unpack(target / "public.cassette", tmp_path / "public.cassette")
    assert secret in everything_in(runs / "0.cassette") and secret not in everything_in(public)
    assert [each.redacted for each in Cassette.open(public).of_kind(Blob)] == [False, True, False]


def test_names_that_clash_keep_their_folders_and_a_pack_can_grow(runs, tmp_path):
    CassetteBuilder(tmp_path / "more/0.cassette").call("x").end()
    target = tmp_path / "all.cassettes"
    assert names(pack([runs / "0.cassette", tmp_path / "more"], target), target) == [
        "runs/0.cassette",
        "more/0.cassette",
    ]
    grown = pack([target, runs / "1.cassette"], target, force=True, delete=True)
    assert names(grown, target) == ["runs/0.cassette", "more/0.cassette", "1.cassette"]
    assert grown.deleted == [runs / "1.cassette"]
    assert len(grade(load_suite(tmp_path / "suite.yaml"), target / "more").trials) == 1
    for _ in range(2):  # the second time, the folder holds the pack as well
        assert len(pack(runs, runs / "own.cassettes", force=True).members) == 3


@pytest.mark.parametrize("name", ["0.cassette", "new.cassette"])
@pytest.mark.parametrize("place", ["{}/all.cassettes", "memory://{}/all.cassettes"])
def test_a_pack_is_never_replaced_by_one_that_lacks_a_recording_of_its(runs, tmp_path, name, place):
    new, target = tmp_path / "next" / name, place.format(tmp_path)
    CassetteBuilder(new).call("x").end()
    before = pack(runs, target, delete=True).members
    with pytest.raises(InputError, match="holds 4 recordings that would be lost"):
        pack(new.parent, target, force=True, delete=True)
    with pytest.raises(InputError, match="holds 3 recordings that would be lost"):
        pack(before[0], target, force=True)
    assert len(pack([target, new], target, force=True).members) == 5


def test_nothing_is_written_inside_a_pack(runs, tmp_path):
    pack(runs, target := tmp_path / "all.cassettes")
    with pytest.raises(InputError, match="it is inside a pack"):
        scrub(runs / "0.cassette", target / "new.cassette", [])


def test_rulings_go_in_and_come_out_and_new_ones_go_beside(runs, tmp_path):
    (tmp_path / "suite.yaml").write_text("cases: [{id: a, checks: [{judge: It is good.}]}]")
    suite, target = load_suite(tmp_path / "suite.yaml"), tmp_path / "packs/all.cassettes"
    with ModelServer(default='{"reasoning": "r", "evidence": ["call:1"], "verdict": "pass"}') as judge:
        judging = Judging("openai:a", base_url=judge.url)
        grade(suite, runs, judging=judging)
        assert pack(runs / "0.cassette", tmp_path / "one.cassettes", delete=True).rulings == 1
        assert len(replies_beside(runs)) == 4  # cassettes remain there
        assert pack([runs, tmp_path / "one.cassettes"], target, delete=True).rulings == 4
        assert len(replies_beside(target)) == 4
        assert grade(suite, target).verdict == grade(suite, target, judging=judging).verdict == "pass"
        assert (len(judge.hits), list(target.parent.iterdir())) == (4, [target])
        judge.default = judge.default.replace("pass", "fail")
        grade(suite, target / "1.cassette", judging=Judging("openai:b", base_url=judge.url))
    unpack(target, tmp_path / "out")
    for place in target, tmp_path / "out":
        verdicts = {each.cassette[-10]: each.verdict for each in grade(suite, place).trials}
        assert verdicts == {"0": "pass", "1": "fail", "2": "pass", "3": "pass"}


def test_only_what_is_whole_idle_and_unchanged_is_deleted(runs, tmp_path, monkeypatch):
    assert pack(runs, tmp_path / "first.cassettes").deleted == [] and len(list(runs.iterdir())) == 4
    data = bytearray((runs / "0.cassette").read_bytes())
    data[100] ^= 1
    (runs / "0.cassette").write_bytes(data)
    delete = packing.delete_sources

    def change_one_first(*arguments):
        CassetteBuilder(runs / "2.cassette").call("new").end()
        return delete(*arguments)

    monkeypatch.setattr(packing, "delete_sources", change_one_first)
    with claimed(runs / "1.cassette"):
        packed = pack(runs, target := tmp_path / "all.cassettes", delete=True)
    assert (packed.deleted, packed.damaged) == ([runs / "3.cassette"], [runs / "0.cassette"])
    assert sorted(packed.kept) == sorted(runs.iterdir()) == [runs / f"{n}.cassette" for n in range(3)]
    [out] = unpack(target / "0.cassette", tmp_path / "out")
    assert held(out) == held(target / "0.cassette") == held(runs / "0.cassette")
    assert pack(target / "3.cassette", tmp_path / "part.cassettes", delete=True).kept == {
        target: "it has other members"
    }


def test_a_pack_that_reads_back_otherwise_is_not_written(runs, tmp_path, monkeypatch):
    store = PackWriter.store
    monkeypatch.setattr(
        PackWriter, "store", lambda self, data, *kind: store(self, data.replace(b"run 2", b"run 1"), *kind)
    )
    with pytest.raises(RecordingError, match=r"2\.cassette differs"):
        pack(runs, tmp_path / "out/all.cassettes", delete=True)
    assert (len(list(runs.iterdir())), list((tmp_path / "out").iterdir())) == (4, [])


def test_a_remote_pack_is_read_by_range_and_only_as_far_as_the_checks_need(runs, tmp_path, monkeypatch):
    store, url = fsspec.filesystem("memory"), "memory://packs/all.cassettes"
    original = held(runs / "3.cassette")
    assert len(pack(runs, url, force=True, delete=True).deleted) == 4
    sizes, fetch = [], type(store).cat_file
    monkeypatch.setattr(
        type(store),
        "cat_file",
        lambda *which, **span: sizes.append(len(data := fetch(*which, **span))) or data,
    )
    report = grade(load_suite(tmp_path / "suite.yaml"), "memory://packs")
    assert [(each.cassette, each.verdict) for each in report.trials][2:] == [
        (f"{url}/2.cassette", "pass"),
        (f"{url}/3.cassette", "fail"),
    ]
    assert 0 < sum(sizes) < 5000
    assert Trial.open(f"{url}/1.cassette").page().select("h1")[0].text == "Run 1"
    assert sum(sizes) < 15_000  # the script alone takes 25,000
    unpack(url, "memory://taken-out", force=True)
    assert held("memory://taken-out/3.cassette") == original


def test_an_audit_finds_its_other_cassettes_in_the_pack(tmp_path):
    folder = ROOT / "cassettes/audit"
    pack(folder, target := tmp_path / "audit.cassettes")
    loose, packed = (
        [
            (check.verdict, check.message)
            for trial in grade(load_suite(folder / "contract.json"), place).trials
            for check in trial.checks
        ]
        for place in (folder, target)
    )
    assert packed == loose


def test_commands_take_a_pack_for_a_folder_and_a_member_for_a_cassette(runs, tmp_path):
    first, second = "all.cassettes/0.cassette", "all.cassettes/1.cassette"
    for code, line in (
        (0, "pack runs -o all.cassettes --delete"),
        (0, "pack all.cassettes --verify"),
        (1, "grade suite.yaml all.cassettes -o report.html"),
        (0, "view all.cassettes --suite suite.yaml -o all.html"),
        (0, f"baseline {first} {second} -o made.yaml"),
        (0, f"diff {first} {first} --noise all.cassettes"),
        (0, "export all.cassettes -o steps.csv"),
        (0, f"scrub {first} -o suite.cassette"),
        (0, f"unpack {second} -o runs"),
    ):
        run = run_cli(*line.split(), cwd=tmp_path)
        assert (run.returncode, "Traceback" in run.stderr) == (code, False), (line, run.stderr)
    assert [path.name for path in runs.iterdir()] == ["1.cassette"]
    assert len(list(tmp_path.glob("all-trials/*.html"))) == 4 and list(tmp_path.glob("report-trials/*.html"))


def test_bad_input_names_its_cause(runs, tmp_path):
    pack(runs, target := tmp_path / "all.cassettes")
    (runs / "text.cassettes").write_text("not one")
    for cause, attempt in {
        "must end in .cassettes": lambda: pack(runs, tmp_path / "all.zip"),
        "exists": lambda: pack(target, target),
        "is not a pack of cassettes": lambda: pack(runs, tmp_path / "new.cassettes", delete=True),
        "inside a pack": lambda: pack(runs, target / "new.cassettes"),
        "no such member": lambda: Trial.open(target / "9.cassette"),
        "is a pack; name one": lambda: Trial.open(target),
        "can hold one cassette": lambda: unpack(target, tmp_path / "one.cassette"),
        "0.cassette exists": lambda: unpack(target, runs),
        "is not in a pack": lambda: unpack(runs / "0.cassette", tmp_path / "out"),
        "is not a pack; name the whole": lambda: verify_pack(target / "0.cassette"),
        "No such file": lambda: verify_pack(tmp_path / "absent.cassettes"),
    }.items():
        with pytest.raises(InputError, match=cause):
            attempt()
    assert grade(load_suite(tmp_path / "suite.yaml"), runs).trials[-1].verdict == "error"


@pytest.mark.parametrize(
    "name", ["../up.cassette", "/root.cassette", "a\\..\\..\\up.cassette", "C:up.cassette"]
)
def test_a_name_that_leaves_its_folder_is_refused(tmp_path, name):
    with (tmp_path / "spool").open("w+b") as spool, (target := tmp_path / "odd.cassettes").open("wb") as file:
        writer = PackWriter(spool)
        writer.entries[name] = writer.store(b"")
        writer.finish(file)
    with pytest.raises(CassetteError, match="index"):
        unpack(target, tmp_path / "out")
