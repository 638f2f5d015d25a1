"""`show`: each step with its writes beneath it."""

import json

import pytest

from replay.cassette import records as r
from tests.replay.stories import SITE, STACKS, told
from tests.support.cassettes import TAB
from tests.support.clients import run_cli

# As 0.1.0 printed them.
OLD_FIELDS = {
    None: "complete ended gaps identity time recorder browser case tags url command provenance metadata_only"
    " duration connected tools calls conversation answer tokens state actions requests effects console",
    "calls": "id name input status output error later_outputs at duration tab parent setup effects",
    "actions": "id at kind tab target text field error",
    "requests": "id at method url type status mime finished error has_body messages",
    "effects": "id kind operation target mutating blocked method url crossOrigin source at calls basis certain",
    "console": "id at level text tab url line stack",
}


@pytest.fixture
def show(run):
    told(run, "beat=a look .").act("type", target="#title", text="Owls").post(f"{SITE}/draft", "Owls")
    run.effect("storage", "localStorage.setItem", target="layout").post(f"{SITE}/count", method="GET")
    run.act("click", target="#save").post(f"{SITE}/save").add(r.ResponseReceived(request=4, status=201))
    run.add(r.ConsoleMessage(number=1, level="log", text="Saved", tab=TAB))
    run.wait(2).post(f"{SITE}/cart", "a", origin=SITE, stack=STACKS["beat"](None, 0)).post(
        f"{SITE}/odd"
    ).end()
    return lambda *options: run_cli("show", run.path, *options, check=True).stdout


def test_steps_have_their_writes_beneath_them_and_housekeeping_is_folded(show):
    lines = [" ".join(line[9:].split()) for line in show().splitlines()[1:-1]]
    assert lines[lines.index('action:1 type #title "Owls"') :] == [
        'action:1 type #title "Owls"',
        "request:2 POST /draft unfinished",
        "(housekeeping: 1 storage)",
        "action:2 click #save",
        "request:4 POST /save 201",
        "request:6 POST /odd unfinished [unexplained]",
        "folded 2 writes (the page itself); --all shows everything",
    ]


def test_all_unfolds_it(show):
    text = show("--all")
    assert text.count("POST /cart unfinished [the page itself]") == 2
    assert all(each in text for each in ("localStorage.setItem layout", "GET /count", "console:1 log: Saved"))
    assert "housekeeping" not in text


def test_json_has_causes_and_keeps_its_old_fields(show):
    shown = json.loads(show("--json"))
    for part, fields in OLD_FIELDS.items():
        assert set(fields.split()) <= set(shown[part][0] if part else shown)
    click = {"by": "agent", "rule": "timing", "steps": ["action:2"]}
    assert [effect["cause"] for effect in shown["effects"][-3:]] == [
        click,
        {"by": "page", "rule": "repeat", "steps": []},
        {"by": "unexplained", "rule": None, "steps": []},
    ]
    assert shown["console"][0]["cause"] == click
    assert [effect["id"] for effect in shown["actions"][1]["effects"]] == ["request:4"]
