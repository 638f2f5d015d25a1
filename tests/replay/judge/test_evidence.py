import json

from replay.judge.evidence import gather
from tests.replay.stories import SITE, told


def items(evidence, *kinds):
    return [
        item for item in map(json.loads, evidence.text.splitlines()) if item.get("id", "").startswith(kinds)
    ]


def test_a_judge_is_told_what_hooks_did(run):
    evidence = gather(told(run, "setup click post agent click post cleanup click post").end())
    by_hooks = [item["what"].startswith("SET-UP") for item in items(evidence, "action", "request")]
    assert by_hooks == [True, True, False, False, True, True]


def test_each_write_has_its_cause_and_the_pages_own_prove_nothing(run):
    evidence = gather(told(run, "beat=a click post . beat=a look tool . post").end())
    assert [(item["cause"], item["id"] in evidence.proof) for item in items(evidence, "request")] == [
        ("the page itself", False),
        ("action:1", True),
        ("call:1", True),
        ("unexplained", True),
    ]


def test_a_mutation_sent_by_get_is_shown(run):
    evidence = gather(run.act("click").post(f"{SITE}/graphql?query=mutation{{wipe}}", method="GET").end())
    assert [item["what"] for item in items(evidence, "request")] == ["network write"]
