"""What goes wrong before an agent has connected, in each command that records."""

import signal
import socket
import subprocess
import sys

import pytest

from cdprecorder import record
from replay.errors import InputError, RecordingError
from tests.support.cassettes import CassetteBuilder
from tests.support.clients import CLI, run_cli
from tests.support.ports import DEAD_ADDRESS
from tests.support.processes import started

AGENT = ["--", sys.executable, "-c", ""]


@pytest.mark.parametrize("name", ["second", "runs/", "suite.yaml", "._a.cassette"])
def test_a_cassette_needs_a_name_that_grade_finds(tmp_path, cassette, name):
    CassetteBuilder(cassette).call("search").end()
    (suite := tmp_path / "suite.yaml").write_text("precious")
    for command, *rest in (
        ["record", *AGENT],
        ["scrub", cassette],
        ["replay", cassette, "--url", f"http://{DEAD_ADDRESS}"],
    ):
        run = run_cli(command, "-o", name, "--force", *rest, cwd=tmp_path)
        assert (run.returncode, "a cassette's name must" in run.stderr) == (2, True), run.stderr
    with pytest.raises(InputError, match="a cassette's name must"), record(tmp_path / name, force=True):
        pass
    assert (suite.read_text(), set(tmp_path.iterdir())) == ("precious", {suite, cassette})


def test_python_keeps_the_old_cassette_and_raises_if_no_client_connected(cassette):
    cassette.write_bytes(b"precious")
    with pytest.raises(RecordingError, match="kept the old"), record(cassette, force=True):
        pass
    with pytest.raises(KeyError), record(cassette, force=True):
        raise KeyError
    assert cassette.read_bytes() == b"precious"


@pytest.mark.parametrize(
    "arguments",
    [
        "record -o a.cassette --url http://{} AGENT",
        "record -o a.cassette --url {} AGENT",
        "record -o a.cassette --attach {} AGENT",
        "record -o a.cassette --attach ws://{} AGENT",
        "record -o s3://{} AGENT",
        "audit http://{}",
        "audit ftp://{}",
        "doctor --attach http://{}",
    ],
)
def test_no_message_shows_the_secrets_of_a_url(tmp_path, arguments):
    given, agent, _ = arguments.format(f"bob:SECRET@{DEAD_ADDRESS}/?token=SECRET#SECRET").partition("AGENT")
    run = run_cli(*given.split(), *(AGENT if agent else []), cwd=tmp_path)
    assert DEAD_ADDRESS in run.stdout + run.stderr
    assert "SECRET" not in run.stdout + run.stderr


@pytest.mark.parametrize(
    ("command", "option", "how"),
    [
        ("record", "--url", signal.SIGTERM),
        ("record", "--attach", signal.SIGINT),
        ("serve", "--attach", signal.SIGTERM),
    ],
)
def test_a_signal_ends_a_start_that_is_stuck(cassette, command, option, how):
    cassette.write_bytes(b"precious")
    rest = ["-o", cassette, "--force", *AGENT] if command == "record" else ["-o", cassette.parent, "--port=0"]
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        arguments = [*CLI, command, option, f"http://127.0.0.1:{silent.getsockname()[1]}", *rest]
        with started(arguments, stderr=subprocess.PIPE, text=True) as process, silent.accept()[0]:
            process.send_signal(how)
            assert process.communicate(timeout=60)[1] == f"error: stopped by {how.name} while starting\n"
    assert (process.returncode, cassette.read_bytes()) == (128 + how, b"precious")
