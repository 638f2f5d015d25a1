import json
import os

from cdprecorder import Trial
from tests.support.cassette_bytes import everything_in
from tests.support.clients import run_cli
from tests.support.site import tool

PAGE = "<p>Hello ada@example.com</p>" + tool(
    "send",
    "await fetch('/mail?to=' + encodeURIComponent(input.to), {method: 'POST', body: input.to}); return input.to",
)


def test_scrub_removes_further_values_and_keeps_the_rest(recorded_client, site, cassette):
    with recorded_client(site.page(PAGE)) as client:
        client.call("send", to="ada@example.com", password="made-up-1", keep="this")
    before, copy = cassette.read_bytes(), cassette.with_name("copy.cassette")
    run = run_cli(
        "scrub", cassette, "-o", copy, "--secret", "EMAIL", env={**os.environ, "EMAIL": "ada@example.com"}
    )
    assert (run.returncode, cassette.read_bytes()) == (0, before)
    assert b"example.com" not in everything_in(copy)

    original, scrubbed = (json.loads(run_cli("show", path, "--json").stdout) for path in (cassette, copy))
    expected = json.dumps({**original, "identity": scrubbed["identity"]})
    assert json.dumps(scrubbed) == expected.replace("ada@example.com", "[redacted:2]").replace(
        "ada%40example.com", "[redacted:2]"
    )
    assert Trial.open(copy).page().select("p")[0].text == "Hello [redacted:2]"
    assert (
        run_cli("scrub", cassette, "-o", copy).returncode
        == run_cli("scrub", copy, "-o", copy, "--force").returncode
        == 2
    )


def test_a_copy_of_a_cut_or_damaged_cassette_keeps_its_gaps(recorded_client, site, cassette):
    with recorded_client(site.page(PAGE)) as client:
        client.call("send", to="x")
    data = bytearray(cassette.read_bytes()[: cassette.stat().st_size // 2])
    data[60] ^= 1
    cassette.write_bytes(data)
    run_cli("scrub", cassette, "-o", copy := cassette.with_name("copy.cassette"))
    reasons = [{gap.reason for gap in Trial.open(path).gaps()} for path in (cassette, copy)]
    assert reasons[0] == reasons[1]
    assert len(reasons[0]) == 2


def test_metadata_only_keeps_names_and_timing(recorded_client, site, cassette):
    with recorded_client(site.page(PAGE), metadata_only=True, prompt="Write to ada@example.com") as client:
        client.call("send", to="ada@example.com")
        client.evaluate("console.log('ada@example.com'); localStorage.setItem('to', 'ada@example.com')")
        client.recorder.note(answer="ada@example.com", state={"to": "ada@example.com"})
    assert b"example.com" not in everything_in(cassette)
    trial = Trial.open(cassette)
    [call] = trial.calls
    assert (call.name, call.status, call.input, call.ended > call.started) == (
        "send",
        "completed",
        "[redacted]",
        True,
    )
    assert (trial.effects_of(call)[0].target, trial.gaps("calls")) == ("/mail?[redacted]", [])
    assert trial.gaps("dom")
