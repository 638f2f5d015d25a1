"""`run` writes a pack, adds to it, and reuses its replies. The model and the judge are scripted."""

from cdprecorder import Trial
from replay.judge.store import replies_beside
from tests.support.model_server import Say
from tests.support.runs import MODEL, suite
from tests.support.site import tool

RULING = '{"reasoning": "r", "evidence": ["call:1"], "verdict": "pass"}'


def test_a_run_into_a_pack_is_graded_there_resumed_and_reused(run, site, model):
    content = suite({"called": "a"}, {"judge": "It is good."}, url=site.page(tool("a", "return 1")))
    asking, target = [*MODEL, "--judge-model", "openai:judge"], run.folder / "all.cassettes"
    model.will(*[Say("", [("a", {})]), "Done.", RULING] * 2)
    run(content, *asking, "--cassettes", target.name)
    [first] = [trial["cassette"] for trial in run.report["trials"]]
    assert (run.verdicts, first.startswith("all.cassettes/")) == (["pass"], True)
    identity = Trial.open(run.folder / first).cassette.started.identity
    assert "already holds these trials" in run(content, *asking, "--cassettes", target.name).stderr

    assert (
        "Recording 1 of 2"
        in run(content, *asking, "--cassettes", target.name, "--resume", "--trials", "2").stderr
    )
    assert (run.verdicts, Trial.open(run.folder / first).cassette.started.identity) == (
        ["pass"] * 2,
        identity,
    )
    assert not (run.folder / "all.cassettes.recording").exists()

    moved = run.folder / "elsewhere/all.cassettes"
    moved.parent.mkdir()
    target.rename(moved)
    assert replies_beside(moved)
    assert "Reused 2 of 2" in run(content, *asking, "--reuse", str(moved)).stderr
    assert (run.verdicts, len(model.hits)) == (["pass"], 6)
