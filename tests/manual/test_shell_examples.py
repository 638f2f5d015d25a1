"""The manual's commands run, in the order given."""

import importlib
import re
import shlex
import shutil

import click
import pytest
from click.testing import CliRunner

from cdprecorder.cli import COMMANDS
from tests.manual.commands import assert_serves, run_line
from tests.manual.examples import blocks, examples
from tests.support.clients import free_port

# These install something or need another service. They are parsed here, and have tests of their own.
NEEDS_MORE = re.compile(r"^(make|pip|npx|dask|curl) |s3://|--cluster")
SERVES = re.compile(r"^cdprecorder (serve|view(?!.* -o )) ")


def command_of(name):
    return importlib.import_module(f"cdprecorder.cli.{name}").command


def assert_parses(text):
    """Each `cdprecorder` command in the text names only options that exist, with their values."""
    lines = re.findall(r"^\s*(?:\w+=\S+ )?(?:\$ )?cdprecorder (.+)", text.replace("\\\n", " "), re.MULTILINE)
    for name, *arguments in (shlex.split(line, comments=True) for line in lines):
        own = arguments[: arguments.index("--")] if "--" in arguments else arguments
        command = command_of(name)
        command.make_parser(click.Context(command)).parse_args(own)
    return len(lines)


def runnable(text):
    return [line for line in text.splitlines() if not NEEDS_MORE.search(line)]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_commands_help_has_an_example(name):
    assert assert_parses(command_of(name).help.partition("Example")[2]) > 0


@pytest.mark.parametrize("name", ["run", "grade", "audit"])
def test_a_long_help_lists_every_option_under_a_heading(name):
    sections = CliRunner().invoke(command_of(name), ["--help"]).output.split("\n\n")
    [gate] = (section for section in sections if section.startswith("Regression gate:"))
    assert "--allow-errors" in gate and "--pass-rule" not in gate
    options = [each for each in command_of(name).params if isinstance(each, click.Option)]
    assert [each.name for each in options if each.opts[-1] not in "".join(sections)] == []


def test_commands_that_need_a_service_parse():
    assert sum(assert_parses(each.values[1]) for each in examples("sh", NEEDS_MORE.search)) >= 3


@pytest.mark.parametrize(("page", "text"), examples("sh", runnable))
def test_commands_succeed(page, text, project, flight_site, model):
    if "--judge-model" in text:
        (project / "suite.yaml").write_text(blocks(page, "yaml")[0], "utf-8")
    if page.name == "README.md":  # its reader has recorded nothing yet
        shutil.rmtree(project / "runs")
    written = [project / name for name in re.findall(r" -o (\S+\.\w+)", text)]
    for path in written:
        path.unlink(missing_ok=True)
    ours = {"http://localhost:3000": flight_site, "http://localhost:11434": model.url, "9333": free_port()}
    for line in runnable(text):
        line = re.sub("|".join(ours), lambda theirs: str(ours[theirs[0]]), line)
        if SERVES.match(line):
            assert_serves(line)
        else:
            ran = run_line(line)
            finds_a_miss = line.startswith("cdprecorder mutate") and ran.stdout.startswith("MISSED")
            assert ran.returncode == finds_a_miss, f"{line}\n{ran.stdout}{ran.stderr}"
    assert [path for path in written if not path.exists()] == []
