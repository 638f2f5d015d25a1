"""An output is written whole, or stays as it was."""

import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from replay.errors import InputError
from replay.files.writing import claimed, write_pieces, write_text
from tests.support.clients import CLI
from tests.support.paths import ROOT

FLIGHTS = ROOT / "cassettes" / "flights"
RECORDED = min(FLIGHTS.glob("*.cassette"))


def run(*arguments, shell='"$@"', **options):
    command = ["sh", "-c", shell, "sh", *CLI, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, **options)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("out.har", ["export", RECORDED]),
        ("out.html", ["view", RECORDED]),
        ("out.json", ["grade", FLIGHTS / "suite.yaml", FLIGHTS]),
        ("out.cassette", ["scrub", RECORDED, "--force"]),
    ],
)
def test_a_disk_that_fills_leaves_the_old_file(tmp_path, name, arguments):
    (output := tmp_path / name).write_text("good")
    done = run(*arguments, "-o", output, shell='ulimit -f 1; "$@"')
    assert done.stderr.splitlines()[-1] == f"error: cannot write {output}: File too large"
    assert (output.read_text(), list(tmp_path.iterdir())) == ("good", [output])


def test_an_error_half_way_leaves_the_old_file(tmp_path):
    (output := tmp_path / "out").write_text("good")
    with pytest.raises(ZeroDivisionError):
        write_pieces(output, (str(1 / number) for number in (1, 0)))
    assert (output.read_text(), list(tmp_path.iterdir())) == ("good", [output])


def test_links_modes_and_pipes_stay_what_they_are(tmp_path):
    real, link, pipe, new, plain = (tmp_path / name for name in ("real", "link", "pipe", "new", "plain"))
    real.touch(0o640)
    link.symlink_to("real")
    write_text(link, "text")
    assert (link.is_symlink(), real.read_text(), stat.S_IMODE(real.stat().st_mode)) == (True, "text", 0o640)
    write_text(new, "")
    plain.touch()
    assert new.stat().st_mode == plain.stat().st_mode
    os.mkfifo(pipe)
    with ThreadPoolExecutor() as pool:
        read = pool.submit(pipe.read_text)
        write_text(pipe, "piped")
        assert (read.result(), pipe.is_fifo()) == ("piped", True)


def test_standard_output_may_be_a_file_that_the_shell_opened(tmp_path):
    (tmp_path / "out.jsonl").symlink_to("/dev/stdout")
    (log := tmp_path / "log").write_text("before\n")
    run("export", RECORDED, "-o", "out.jsonl", shell='"$@" >> log', cwd=tmp_path)
    assert log.read_text().startswith("before\n{")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("redirection", ["> /dev/full", ">&-"])
@pytest.mark.parametrize(
    "arguments", [["--help"], ["show", RECORDED], ["grade", FLIGHTS / "suite.yaml", FLIGHTS]]
)
def test_a_full_or_closed_standard_output_is_one_error(arguments, redirection):
    done = run(*arguments, shell=f'"$@" {redirection}')
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert done.stderr.startswith("error: cannot write to standard output")


def test_a_claim_holds_under_every_name_and_leaves_nothing(tmp_path):
    (link := tmp_path / "link").symlink_to("real")
    with claimed(tmp_path / "real"), pytest.raises(InputError, match="another recorder"), claimed(link):
        pass
    assert list(tmp_path.iterdir()) == [link]
