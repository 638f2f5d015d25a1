"""Cassettes that are at a URL."""

import os

import fsspec
import pytest

import cdprecorder
from replay.cassette.records import Blob
from tests.support.cassettes import CassetteBuilder
from tests.support.clients import run_cli
from tests.support.model_server import ModelServer


def test_a_store_that_fails_between_ranges_names_the_cassette(tmp_path, monkeypatch):
    run = CassetteBuilder(tmp_path / "big.cassette").call("x").add(Blob(number=1, data=os.urandom(2 << 20)))
    store = fsspec.filesystem("memory")
    store.pipe_file("/failing/big.cassette", run.end().cassette.path.read_bytes())
    cassette = cdprecorder.Cassette.open("memory://failing/big.cassette")

    def refuse(*arguments, **options):
        raise RuntimeError("the token has expired")

    monkeypatch.setattr(type(store), "_open", refuse)
    with pytest.raises(cdprecorder.CassetteError, match=r"big\.cassette: the token has expired"):
        cassette.blob(1)


def test_cassettes_and_judge_replies_at_a_url_and_large_ones_by_range(tmp_path, monkeypatch):
    local = (
        CassetteBuilder(tmp_path / "big.cassette")
        .call("x")
        .add(Blob(number=1, data=os.urandom(3 << 20)))
        .end()
    )
    store = fsspec.filesystem("memory")
    store.pipe_file("/bucket/runs/deep/big.cassette", local.cassette.path.read_bytes())
    sizes, opened = [], type(store.open("/bucket/runs/deep/big.cassette"))
    read = opened.read
    monkeypatch.setattr(
        opened, "read", lambda file, *most: sizes.append(len(data := read(file, *most))) or data
    )
    (tmp_path / "suite.yaml").write_text("cases: [{id: a, checks: [{called: x}]}]")
    [trial] = cdprecorder.grade(
        cdprecorder.load_suite(tmp_path / "suite.yaml"), "memory://bucket/runs"
    ).trials
    assert (trial.verdict, trial.cassette) == ("pass", "memory://bucket/runs/deep/big.cassette")
    assert 0 < sum(sizes) < 10_000

    (tmp_path / "suite.yaml").write_text("cases: [{id: a, checks: [{judge: It is good.}]}]")
    suite = cdprecorder.load_suite(tmp_path / "suite.yaml")
    with ModelServer(default='{"reasoning": "r", "evidence": ["call:1"], "verdict": "pass"}') as judge:
        cdprecorder.grade(
            suite, "memory://bucket/runs", judging=cdprecorder.Judging("openai:a", base_url=judge.url)
        )
    assert store.find("/bucket/runs/deep/judge-replies")
    assert cdprecorder.grade(suite, "memory://bucket/runs").verdict == "pass"


def test_each_command_that_only_reads_a_cassette_takes_a_url(tmp_path):
    (tmp_path / "runs").mkdir()
    CassetteBuilder(tmp_path / "runs/a.cassette").call("x").end()
    (tmp_path / "suite.yaml").write_text("cases: [{id: a, checks: [{called: other}]}]")
    folder = (tmp_path / "runs").as_uri()
    url = f"{folder}/a.cassette"
    for arguments in (
        ["diff", url, url],
        ["export", url, "-o", "a.har"],
        ["baseline", folder, "-o", "made.yaml"],
        ["view", url, "--against", url, "-o", "a.html"],
        ["view", folder, "--suite", "suite.yaml", "-o", "all.html"],
    ):
        run = run_cli(*arguments, cwd=tmp_path)
        assert run.returncode == 0, run.stderr
    assert run_cli("grade", "suite.yaml", folder, "-o", "report.html", cwd=tmp_path).returncode == 1
    assert [len(list(tmp_path.glob(f"{name}-trials/*.html"))) for name in ("all", "report")] == [1, 1]
