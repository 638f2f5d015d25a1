import json
import os
import textwrap

import pytest

from cdprecorder import Trial
from tests.support.clients import run_cli
from tests.support.paths import ROOT


class Runner:
    """`run` in a scratch folder, on a warm browser and a scripted model server."""

    def __init__(self, folder, model, browser):
        self.folder, self._browser = folder, browser
        self.env = {**os.environ, **model.environment, "PYTHONPATH": str(ROOT)}

    def write(self, name, content):
        (self.folder / name).write_text(
            textwrap.dedent(content) if isinstance(content, str) else json.dumps(content)
        )
        return name

    def arguments(self, suite, *more):
        suite = self.write("suite.json", suite) if isinstance(suite, dict | list) else suite
        return ["run", suite, "--cassettes", "runs", "--attach", self._browser.url, *more]

    def __call__(self, suite, *more, **variables):
        report = [] if {"--capture", "--list", "--dry-run"} & set(more) else ["-o", "report.json"]
        self.done = run_cli(*self.arguments(suite, *report, *more), cwd=self.folder, env=self.env | variables)
        assert "Traceback" not in self.done.stderr, self.done.stderr
        return self.done

    @property
    def report(self):
        return json.loads((self.folder / "report.json").read_text())

    @property
    def verdicts(self):
        return [trial["verdict"] for trial in self.report["trials"]]

    @property
    def trials(self):
        return [Trial.open(path) for path in sorted((self.folder / "runs").glob("*.cassette"))]


@pytest.fixture
def run(tmp_path, model, shared_browser):
    return Runner(tmp_path, model, shared_browser)
