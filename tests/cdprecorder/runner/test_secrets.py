"""What `run` is given to log in with stays out of cassettes and output."""

import json

import pytest
from aiohttp import web

from cdprecorder import Trial, unpack
from tests.support.cassette_bytes import everything_in
from tests.support.model_server import Say
from tests.support.ports import DEAD_URL
from tests.support.runs import LISTED, MODEL, suite
from tests.support.site import tool


@pytest.mark.parametrize("field", ["env", "headers"])
def test_an_mcp_servers_credentials_are_not_recorded(run, field):
    values = {"Authorization": "Bearer wr1tten-in-place", "Account": "$MINE"}
    source = {"mcp_command": ["none"]} if field == "env" else {"mcp_url": DEAD_URL}
    hooks = run.write(
        "hooks.py", "def prepare(context): raise ValueError('wr1tten-in-place fr0m-a-variable')"
    )
    content = suite(tools={**source, field: values}, hooks=hooks)
    assert "$MINE, which is not set" in run(content, *MODEL).stderr
    done = run(content, *MODEL, MINE="fr0m-a-variable")
    written = everything_in(run.trials[0].cassette.path).decode("latin-1") + done.stdout + done.stderr
    assert ("ValueError" in written, "wr1tten" in written, "fr0m" in written) == (True, False, False)


def test_a_key_in_a_providers_error_is_not_recorded(run, model):
    model.default = lambda _: web.json_response({"error": "bad key made-up-key1"}, status=401)
    done = run(suite(**LISTED), *MODEL, "--api-key-env", "MINE", MINE="made-up-key1")
    written = everything_in(run.trials[0].cassette.path).decode("latin-1") + done.stdout + done.stderr
    assert ("bad key" in written, "made-up-key1" in written) == (True, False)


@pytest.mark.parametrize("place", ["runs", "runs.cassettes"])
def test_an_earlier_trial_loses_what_a_later_one_shows_to_be_secret(run, model, site, place):
    model.will("I would rather not.", Say(calls=[("login", {"password": "hunter22x"})]), "Done.")
    content = suite({"discovered": "login"}, user="Use ada / hunter22x", url=site.page(tool("login", "")))
    assert run(content, *MODEL, "--trials", "2", "--cassettes", place).returncode == 0
    trials = [Trial.open(run.folder / each["cassette"]) for each in run.report["trials"]]
    assert [(len(trial.calls), trial.gaps(), trial.conversation[1].text) for trial in trials] == [
        (calls, [], "Use ada / [redacted:1]") for calls in (0, 1)
    ]


@pytest.mark.parametrize("place", ["runs", "runs.cassettes"])
def test_so_do_the_replies_of_its_judges(run, model, site, place):
    ruling = {"reasoning": "It kept hunter22x to itself.", "evidence": ["message:2"], "verdict": "fail"}
    model.will("Not with hunter22x.", json.dumps(ruling))
    content = suite({"judge": "It signs in."}, url=site.page(tool("login", "")))
    asking = [*MODEL, "--judge-model", "openai:judge", "--cassettes", place]
    assert "hunter22x" in run(content, *asking).stdout
    model.will(Say(calls=[("login", {"password": "hunter22x"})]), "Done.")
    model.will(json.dumps(ruling | {"reasoning": "No."}))
    done = run(content, *asking, "--resume", "--trials", "2")
    assert "It kept [redacted] to itself." in done.stdout
    assert done.stderr.count("a value that another trial showed to be secret") == 1
    if place != "runs":
        unpack(run.folder / place, run.folder / "unpacked")
    replies = list(run.folder.rglob("judge-replies/*/*-1.json"))
    assert len(replies) >= 2
    assert [file for file in replies if "hunter22x" in file.read_text()] == []
